package io.rds4j;

/** A snapshot of a node's counters and memory. */
public interface RdsStatistics {
    /** Returns a counter's value. */
    long get(Counter counter);

    /** Returns the off-heap bytes that hold unacknowledged datagrams. */
    long sendMemory();

    /** Returns the off-heap bytes that hold unread datagrams. */
    long receiveMemory();
}
