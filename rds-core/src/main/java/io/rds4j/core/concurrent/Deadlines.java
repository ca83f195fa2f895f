package io.rds4j.core.concurrent;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Timeouts in nanoseconds, and deadlines on {@link System#nanoTime}, which are compared only by subtraction. */
public final class Deadlines {
    /** Over a century, yet small enough that sums and differences do not overflow. */
    public static final long FOREVER = Long.MAX_VALUE / 2;

    private static final Duration LONGEST = Duration.ofNanos(FOREVER);

    private Deadlines() {}

    /** Converts a user's timeout. Null is no limit, and a negative one has already passed. */
    public static long nanos(@Nullable Duration timeout) {
        if (timeout == null || timeout.compareTo(LONGEST) >= 0) {
            return FOREVER;
        }
        return timeout.isNegative() ? 0 : timeout.toNanos();
    }

    /** Converts a positive time for a call that takes whole milliseconds, so that it never returns early. */
    public static int millisRoundedUp(long nanos) {
        return (int) Math.min(Integer.MAX_VALUE, (nanos - 1) / 1_000_000 + 1);
    }

    public static long after(long nanos) {
        return System.nanoTime() + nanos;
    }

    /** Joins a thread with a timeout. An endless wait sets no timer. */
    static void join(Thread thread, long nanos) throws InterruptedException {
        if (nanos > FOREVER / 2) {
            thread.join();
        } else {
            TimeUnit.NANOSECONDS.timedJoin(thread, nanos);
        }
    }

    /** Parks with a timeout. An endless wait sets no timer. */
    public static void park(Object blocker, long nanos) {
        if (nanos > FOREVER / 2) {
            LockSupport.park(blocker);
        } else {
            LockSupport.parkNanos(blocker, nanos);
        }
    }
}
