package io.rds4j.ib.soft.queue;

import io.rds4j.ib.soft.engine.DeviceEngine;

/**
 * Where each unanswered atomic and each piece of a READ ends. Nothing paces the responses to one request, so a long READ is
 * asked for in pieces. A piece keeps its end, since a repeated READ must lie within the one that it repeats.
 */
final class ReadSegments {
    static final int MAX_PACKETS = 32;

    private final long[] ends = new long[DeviceEngine.MAX_READS];
    private long first;
    private long count;

    void add(long endPsn) {
        ends[slot(count++)] = endPsn;
    }

    /** Returns the end of the piece that has a PSN which has been sent. */
    long endAround(long psn) {
        long index = first;
        while (index + 1 < count && ends[slot(index)] <= psn) {
            index++;
        }
        return ends[slot(index)];
    }

    /** Notes the response for the oldest PSN, and returns whether it is the last of its piece. */
    boolean onAnswered(long psn) {
        boolean last = ends[slot(first)] == psn + 1;
        first += last ? 1 : 0;
        return last;
    }

    private int slot(long index) {
        return (int) (index % ends.length);
    }
}
