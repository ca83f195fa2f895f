package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WaitQueue;
import org.jspecify.annotations.Nullable;

/** A value that one thread sets and another waits for. */
public final class ResultLatch<T> {
    private final WaitQueue waiter = new WaitQueue();
    private volatile @Nullable T value;

    public void set(T known) {
        value = known;
        waiter.wakeAll();
    }

    /** Waits through interrupts, which stay set, and returns null if the time passes first. */
    public @Nullable T await(long nanos) {
        waiter.awaitUninterruptibly(() -> value != null, Deadlines.after(nanos));
        return value;
    }
}
