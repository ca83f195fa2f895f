package io.rds4j.core.testing;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Waits on conditions. A deadline only turns a hang into a failure, so it is far above any real wait. */
public final class Await {
    /** The deadline of every wait that should end. The property {@code test.awaitSeconds} sets it, in seconds. */
    public static final Duration TIMEOUT = Duration.ofSeconds(Long.getLong("test.awaitSeconds", 60));

    /** The timeout of a wait that should time out. */
    public static final Duration BRIEFLY = Duration.ofMillis(20);

    private static final long LONGEST_PAUSE_NANOS = 5_000_000;

    private Await() {}

    /** Returns once the condition holds. */
    public static void until(String what, Callable<Boolean> condition) throws Exception {
        long start = System.nanoTime();
        for (long pause = 50_000; !condition.call(); pause = Math.min(pause * 2, LONGEST_PAUSE_NANOS)) {
            if (System.nanoTime() - start > TIMEOUT.toNanos() || Thread.interrupted()) {
                throw new AssertionError("gave up waiting until " + what);
            }
            LockSupport.parkNanos(pause);
        }
    }

    /** Returns a future's value. */
    public static <T> T result(Future<T> future) throws Exception {
        return future.get(TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
    }
}
