package io.rds4j.core.concurrent;

import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;

/** The waits between attempts: none at first, then random ones below a ceiling that doubles. Not thread-safe. */
public final class Backoff {
    private static final long FIRST_CEILING_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    /** Leaves room for the dial stagger, so that a node that starts answering is still found within a second. */
    private static final long LAST_CEILING_NANOS = TimeUnit.MILLISECONDS.toNanos(700);

    private final RandomGenerator random;
    private final long firstCeilingNanos;
    private final long lastCeilingNanos;
    private long ceiling;

    /** Makes one for reconnecting, whose ceiling doubles from 1 ms to 700 ms. */
    public Backoff(RandomGenerator random) {
        this(random, FIRST_CEILING_NANOS, LAST_CEILING_NANOS);
    }

    /** Makes one whose ceiling doubles between two positive bounds. */
    public Backoff(RandomGenerator random, long firstCeilingNanos, long lastCeilingNanos) {
        this.random = random;
        this.firstCeilingNanos = firstCeilingNanos;
        this.lastCeilingNanos = lastCeilingNanos;
    }

    public long nextNanos() {
        long wait = ceiling == 0 ? 0 : random.nextLong(ceiling);
        ceiling = Math.min(lastCeilingNanos, Math.max(firstCeilingNanos, ceiling * 2));
        return wait;
    }

    public void reset() {
        ceiling = 0;
    }
}
