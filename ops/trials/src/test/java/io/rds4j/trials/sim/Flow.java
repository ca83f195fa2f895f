package io.rds4j.trials.sim;

import java.util.ArrayDeque;

/** The datagrams from one socket to one destination. */
final class Flow {
    final Socket from;
    final Slot to;

    /** Those that may still be pending, oldest first. */
    final ArrayDeque<Message> unsettled = new ArrayDeque<>();

    int lastArrived = -1;

    /** When its path was last known to work, or else when its node started. */
    long workedAt;

    /** The charge of those that are reported delivered and that nobody has read. */
    long deliveredUnread;

    // Whether a receipt has said that its port is gone, and whether the port monitor has.
    boolean goneByReceipt;
    boolean goneByMonitor;

    Flow(Socket from, Slot to) {
        this.from = from;
        this.to = to;
        workedAt = from.incarnation.startedAt;
    }

    @Override
    public String toString() {
        return from + " to " + to;
    }
}
