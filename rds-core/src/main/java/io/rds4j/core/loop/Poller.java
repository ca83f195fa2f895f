package io.rds4j.core.loop;

/** A source of I/O events for one loop: a selector, or an RDMA device. One thread at a time polls or awaits it. */
public interface Poller {
    /**
     * Handles a bounded amount of what is ready, under the loop's lock. It allocates nothing in the steady state.
     *
     * @return whether there was anything to do
     */
    boolean poll();

    /** As {@link #poll}, but it may look only where traffic is likely, if that is quicker. Full polls come between. */
    default boolean pollLikely() {
        return poll();
    }

    /**
     * Blocks, with no lock held, until {@link #poll} may have work, {@link #wakeup} is called or the time has passed. It may
     * return early, or up to a millisecond late.
     */
    void await(long nanos);

    /** Makes the current {@link #await}, or else the next, return. Any thread may call it, even after close. */
    void wakeup();

    /** Frees it. No thread polls it any more. */
    default void close() {}
}
