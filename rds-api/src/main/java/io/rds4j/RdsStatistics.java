package io.rds4j;

import java.time.Duration;

/** A snapshot of a node's counters, queues and memory. {@link RdsNode#peers} has what concerns one peer. */
public interface RdsStatistics {
    /** Returns a counter's value. */
    long get(Counter counter);

    /** Returns how many datagrams the node's sockets have sent that have no outcome yet. */
    long pendingDatagrams();

    /** Returns how many datagrams wait to be read from the node's sockets. */
    long unreadDatagrams();

    /** Returns the bytes of memory that hold unacknowledged datagrams. */
    long sendMemory();

    /** Returns the bytes of memory that hold unread datagrams. */
    long receiveMemory();

    /** Returns the {@linkplain RdsNode.Builder#memoryLimit memory limit}, of which each direction has half. */
    long memoryLimit();

    /** Returns how many of the node's own ports are congested. */
    int congestedPorts();

    /** Returns the bytes of the node's {@linkplain Region regions}, on any transport. */
    long regionMemory();

    /** Returns the bytes of the buffers that the node keeps registered with RDMA adapters for its links. */
    long adapterMemory();

    /**
     * Returns how long the latest {@linkplain RdsNode#probe probe} waited for the thread that runs timers and reconnects,
     * or has waited so far. It is zero before the first.
     */
    Duration workQueueLag();
}
