package io.rds4j.core.loop;

import java.util.concurrent.TimeUnit;

/**
 * Tells whether the senders on one loop's lanes are in a burst. No one lane can see that when they take turns among many peers, since the
 * writes to the others make each look quiet. Races are harmless.
 */
public final class Burst {
    /** A send that comes this long after the last write is not part of a burst. It is about the cost of a write. */
    public static final long QUIET_NANOS = TimeUnit.MICROSECONDS.toNanos(10);

    /** So that a request to a few peers reaches each without a thread switch. */
    private static final int UNHURRIED_SENDS = 8;

    private volatile long lastAt;
    private int sends;

    public void onWritten(long now) {
        lastAt = now;
    }

    /** Counts a send to a lane that has been quiet, and returns whether it is part of a burst all the same. */
    public boolean includes(long now) {
        sends = now - lastAt < QUIET_NANOS ? Math.min(sends + 1, UNHURRIED_SENDS) : 0;
        lastAt = now;
        return sends == UNHURRIED_SENDS;
    }
}
