package io.rds4j.core.concurrent;

import java.util.concurrent.TimeUnit;

/**
 * Decides whether a wait should spin before it blocks. Waking a blocked thread can cost more than a round trip, but
 * spinning through slow traffic wastes a core. So it spins only if the previous wait was short. Races are harmless.
 */
public final class SpinPolicy {
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    /** Longer than a spin, so that two peers that both block, and so answer slowly, can get back to spinning. */
    private static final long SHORT_WAIT_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    private final boolean endless;
    private boolean lastWasShort;

    /** Makes a policy. An endless one never blocks. */
    public SpinPolicy(boolean endless) {
        this.endless = endless;
    }

    /** Returns how long the next wait may spin. */
    public long budgetNanos() {
        return endless ? Deadlines.FOREVER : lastWasShort ? SPIN_NANOS : 0;
    }

    public void waited(long nanos) {
        lastWasShort = nanos < SHORT_WAIT_NANOS;
    }
}
