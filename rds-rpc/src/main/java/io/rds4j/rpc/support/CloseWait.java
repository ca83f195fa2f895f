package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.BriefLock;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits at a close for the last messages to be sent. It polls, so that sending a message never has to signal it. */
public final class CloseWait {
    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    private CloseWait() {}

    /** Returns when a condition holds under a lock, the deadline passes or the thread is interrupted. */
    public static void await(BriefLock lock, BooleanSupplier flushed, long deadline) {
        while (deadline - System.nanoTime() > 0
                && !Thread.currentThread().isInterrupted()
                && !lock.get(flushed::getAsBoolean)) {
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }
}
