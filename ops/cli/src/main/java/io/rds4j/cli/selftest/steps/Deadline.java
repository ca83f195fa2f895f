package io.rds4j.cli.selftest.steps;

import java.time.Duration;

/** A moment on the monotonic clock. */
public record Deadline(long nanoTime) {
    public static Deadline after(Duration time) {
        return new Deadline(System.nanoTime() + time.toNanos());
    }

    public Duration left() {
        return Duration.ofNanos(Math.max(0, nanoTime - System.nanoTime()));
    }

    public boolean hasPassed() {
        return left().isZero();
    }

    /** Returns the deadline after this fraction of the remaining time, or after the limit if that is sooner. */
    Deadline part(double share, Duration limit) {
        return after(Duration.ofNanos(Math.min(limit.toNanos(), (long) (left().toNanos() * share))));
    }

    public Deadline part(double share) {
        return part(share, left());
    }
}
