package io.rds4j.rpc.client;

import java.util.concurrent.TimeUnit;

/**
 * Decides whether a caller yields before it sleeps. Where callers share a core, a yield lets all the others run at a third of the cost
 * of sleeping. But beside a thread that never blocks it costs a whole time slice, so slow yields suspend it. Races are harmless.
 */
final class YieldPolicy {
    /** On a core with nothing else to run, these take about as long as one wake-up. */
    static final int MAX_YIELDS = 8;

    private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(256);

    /** A slow yield this soon after a pause has the same cause, where a lone one may be the collector's. */
    private static final long RELAPSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private volatile long pausedUntil;
    private long pauseNanos = SLOW_NANOS;

    YieldPolicy(long now) {
        pausedUntil = now;
    }

    boolean allows(long now) {
        return now - pausedUntil >= 0;
    }

    void onYielded(long began, long now) {
        if (now - began > SLOW_NANOS && allows(began)) {
            pauseNanos = began - pausedUntil < RELAPSE_NANOS ? Math.min(2 * pauseNanos, MAX_PAUSE_NANOS) : SLOW_NANOS;
            pausedUntil = now + pauseNanos;
        }
    }
}
