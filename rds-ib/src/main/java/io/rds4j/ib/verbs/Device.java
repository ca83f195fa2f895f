package io.rds4j.ib.verbs;

import java.io.IOException;

/** One user's handle on a device, for one local address. It has its own stream of events. */
public interface Device extends AutoCloseable {
    /** For {@link #await}: no time limit. */
    int FOREVER = -1;

    Attributes attributes();

    ConnectionManager connectionManager();

    ProtectionDomain createProtectionDomain() throws IOException;

    /** Makes a completion queue, which runs {@code onReady} once for each {@link CompletionQueue#arm}. */
    CompletionQueue createCompletionQueue(int capacity, Runnable onReady) throws IOException;

    /**
     * Runs the callbacks of a bounded number of pending events. Completion events allocate nothing. A fault of the port
     * or the device fails every endpoint.
     *
     * @return whether there were any
     */
    boolean dispatch();

    /**
     * Blocks until an event is pending, {@link #wakeup} is called, or the time passes. It may return early, and may
     * overlap any call but {@link #close}.
     */
    void await(int timeoutMillis);

    /** Makes the current {@link #await}, or else the next, return. Any thread may call it, even after close. */
    void wakeup();

    @Override
    void close();

    /**
     * What a device is and allows.
     *
     * @param maxQueueDepth the most work requests in one queue of a queue pair
     * @param maxCompletions the largest capacity of a completion queue
     */
    record Attributes(String name, int port, int maxQueueDepth, int maxCompletions) {}
}
