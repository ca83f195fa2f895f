package io.rds4j.ib.verbs;

import java.io.IOException;

/**
 * One user's share of a device, for one local address. It has its own objects and its own stream of events.
 *
 * <p>A software device has no thread. It answers its peers only while some context is in {@link #dispatch} or
 * {@link CompletionQueue#poll}, so a user alternates {@code await} and {@code dispatch} for as long as it is connected.
 */
public interface DeviceContext extends AutoCloseable {
    /** For {@link #await}: no time limit. */
    int FOREVER = -1;

    DeviceAttributes attributes();

    /** Returns the time on the clock that {@link #await} goes by. */
    default long nanoTime() {
        return System.nanoTime();
    }

    CmService connectionManager();

    ProtectionDomain createProtectionDomain() throws IOException;

    /** Makes a completion queue, which runs {@code onReady} once for each {@link CompletionQueue#arm}. */
    CompletionQueue createCompletionQueue(int capacity, Runnable onReady) throws IOException;

    /** Makes an unreliable-datagram queue pair that is ready for use. Both its queues complete on one queue. */
    default DatagramQueuePair createDatagramQueuePair(
            ProtectionDomain domain, CompletionQueue completions, int sendDepth, int receiveDepth, int queueKey)
            throws IOException {
        throw new IOException("only the soft adapter offers unreliable datagrams");
    }

    /**
     * Runs the callbacks of a bounded number of pending events. Completion events allocate nothing.
     *
     * @return whether there were any
     */
    boolean dispatch();

    /**
     * As {@link #dispatch}, but runs only the callbacks of completion queues, and {@code onOtherEvents} if others are pending.
     * It may overlap any other call but {@link #close}.
     *
     * @return whether there was anything to do, besides those other events
     */
    boolean dispatchCompletions(Runnable onOtherEvents);

    /**
     * Blocks until {@link #dispatch} has work, {@link #wakeup} is called, or the time passes. It may return early, as it does
     * while the thread's interrupt status is set. One thread waits at a time, and may overlap any other call but {@link #close}.
     */
    void await(int timeoutMillis);

    /** Makes the current {@link #await}, or else the next, return. Any thread may call it, even after close. */
    void wakeup();

    /** Returns how many of the objects that were made from it, or from those, are still open. */
    int openObjects();

    /** Closes those objects, in a safe order, and then the context. */
    @Override
    void close();
}
