package io.rds4j.core.loop;

/** A source of I/O events. */
public interface Poller {
    /**
     * Handles a bounded amount of what is ready. It allocates nothing in the steady state.
     *
     * @return whether there was anything to do
     */
    boolean poll();

    /** As {@link #poll}, but it may look only where traffic is likely, if that is quicker. Full polls come between. */
    default boolean pollLikely() {
        return poll();
    }

    /**
     * Blocks until {@link #poll} may have work or {@link #wakeup} is called. It may return early. The worker calls it
     * without the lock, while no thread polls; other threads may dial, write and close links meanwhile.
     */
    void await();

    /** Makes the current {@link #await}, or else the next, return. Any thread may call it, even after close. */
    void wakeup();
}
