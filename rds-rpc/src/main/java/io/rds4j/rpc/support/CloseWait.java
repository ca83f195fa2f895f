package io.rds4j.rpc.support;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits at a close for the last messages to be sent. It polls, so that sending a message never has to signal it. */
public final class CloseWait {
    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    private CloseWait() {}

    /** Returns when a condition holds under a lock, the deadline passes or the thread is interrupted. */
    public static void await(Lock lock, BooleanSupplier flushed, long deadline) {
        while (deadline - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
            lock.lock();
            try {
                if (flushed.getAsBoolean()) {
                    return;
                }
            } finally {
                lock.unlock();
            }
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }
}
