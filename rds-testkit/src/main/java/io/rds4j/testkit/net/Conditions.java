package io.rds4j.testkit.net;

/** The window, delay and faults of a network's streams. The network calls it under its lock. */
public interface Conditions {
    Conditions IDEAL = new Conditions() {};

    /** Returns how many unread bytes one direction of a new stream holds. */
    default int window() {
        return 1 << 20;
    }

    /** Returns how many bytes one direction of a new stream carries before it is cut. */
    default long lifetimeBytes() {
        return Long.MAX_VALUE;
    }

    /** Returns how long the next write takes to arrive. */
    default long delayNanos() {
        return 0;
    }

    /** Returns the most that the next read gives. */
    default int readBytes() {
        return Integer.MAX_VALUE;
    }
}
