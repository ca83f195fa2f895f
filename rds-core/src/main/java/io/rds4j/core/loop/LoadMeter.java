package io.rds4j.core.loop;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Measures the part of its time that a loop spends on work, over windows of 100 ms. */
final class LoadMeter {
    private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A loop that shares a core with the application is full well before 100%. */
    private static final int OVERLOAD_PERCENT = 40;

    /** A total that only the loop's first thread writes. */
    private final AtomicLong workNanos = new AtomicLong();

    // Written under the loop's lock.
    private long pollNanos;
    private long totalAtWindowStart;
    private volatile long windowStart;
    private volatile int percent;

    // Under the control lock.
    private int expected;
    private long expectedAt;

    LoadMeter(long now) {
        windowStart = now;
    }

    /** Counts time spent on timers and flushes. */
    void onWork(long nanos) {
        workNanos.setOpaque(workNanos.getPlain() + nanos);
    }

    /** Counts a poll that found work. Returns whether that ends a window in which the loop was overloaded. */
    boolean onPoll(long start, long end) {
        pollNanos += end - start;
        if (end - windowStart < WINDOW_NANOS) {
            return false;
        }
        long total = pollNanos + workNanos.getOpaque();
        percent = (int) (100 * (total - totalAtWindowStart) / (end - windowStart));
        totalAtWindowStart = total;
        windowStart = end;
        return isOverloaded(end);
    }

    /** Assumes a load until a window has measured it, so that a loop which has just been given lanes is not given more. */
    void expect(int more, long now) {
        expected = percent(now) + more;
        expectedAt = now;
    }

    /** Returns the load, to the control thread. */
    int percent(long now) {
        return Math.max(measured(now), now - expectedAt < 2 * WINDOW_NANOS ? expected : 0);
    }

    private int measured(long now) {
        return now - windowStart > 2 * WINDOW_NANOS ? 0 : percent;
    }

    boolean isOverloaded(long now) {
        return measured(now) >= OVERLOAD_PERCENT;
    }
}
