package io.rds4j.core.flow;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * What a link's acks show: whether its peer is moving, and the window that its path needs. One frame at a time is timed, so a
 * send reads no clock. Under the queue's lock.
 */
public final class Progress {
    /** Acks count as evidence for about this long, and a lane is stalled after this long with none. Long paths get more. */
    private static final long LEAST_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A lane counts as moving up to this many times what it has lately had acknowledged. */
    private static final int GROWTH = 4;

    /** A shorter round trip is no reason for a port to raise its limit. */
    private static final long LONG_PATH_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private static final int LONG_WRITE_BYTES = 4 << 10;
    private static final int SHORT_WRITES_PER_TIMING = 16;

    private final LongSupplier clock;
    private int shortWrites;
    private long acked;
    private long lastAckAt;

    // The bytes acknowledged in this period and the one before.
    private long periodStart;
    private long inPeriod;
    private long inLastPeriod;

    /** Whether the lane has been empty since the age of its evidence was checked. */
    private boolean wasIdle;

    // The frame that is being timed, or 0.
    private long timed;
    private long timedAt;
    private long ackedBeforeTimed;

    private long leastRoundTrip;
    private long lastRoundTrip;
    private double bytesPerNano;
    private long pathBytes;

    // The oldest sequence that a check for a stall found, and when it first did.
    private long watched;
    private long watchedSince;

    public Progress(LongSupplier clock) {
        this.clock = clock;
    }

    /** Forgets the last link, since the next may take another path. */
    public void reset() {
        inPeriod = inLastPeriod = timed = leastRoundTrip = lastRoundTrip = pathBytes = watched = 0;
        bytesPerNano = shortWrites = 0;
    }

    /** Takes note of the first frame of a write. Few short writes are timed, since they do not fill a window. */
    public void onTransmitting(long sequence, int bytes) {
        if (timed == 0 && (bytes >= LONG_WRITE_BYTES || shortWrites++ % SHORT_WRITES_PER_TIMING == 0)) {
            timed = sequence;
            timedAt = clock.getAsLong();
            ackedBeforeTimed = acked;
        }
    }

    public void onAck(long through, long bytes, boolean empty, long now) {
        if (now - periodStart > period()) {
            inLastPeriod = now - lastAckAt > period() ? 0 : inPeriod;
            inPeriod = 0;
            periodStart = now;
        }
        acked += bytes;
        inPeriod += bytes;
        lastAckAt = now;
        wasIdle = empty;
        if (timed != 0 && through >= timed) {
            timed = 0;
            lastRoundTrip = Math.max(1, now - timedAt);
            leastRoundTrip = leastRoundTrip == 0 ? lastRoundTrip : Math.min(leastRoundTrip, lastRoundTrip);
            bytesPerNano = Math.max(bytesPerNano * 7 / 8, (double) (acked - ackedBeforeTimed) / lastRoundTrip);
            pathBytes = (long) (2 * bytesPerNano * leastRoundTrip);
        }
    }

    /** Returns twice the path's bandwidth-delay product, so that a window which holds the rate down doubles each round trip. */
    public long pathBytes() {
        return pathBytes;
    }

    /** Returns {@link #pathBytes} for a long path, and otherwise 0. */
    public long longPathBytes() {
        return leastRoundTrip >= LONG_PATH_NANOS ? pathBytes : 0;
    }

    /** Returns whether recent acks are evidence that this much would be acknowledged soon too. */
    public boolean vouchesFor(long bytes) {
        if (wasIdle) {
            wasIdle = false;
            if (clock.getAsLong() - lastAckAt > period()) {
                inPeriod = inLastPeriod = 0;
            }
        }
        return bytes <= GROWTH * (inPeriod + inLastPeriod);
    }

    /** Returns whether earlier calls, for more than a period, have found this same oldest frame. */
    public boolean isStuckAt(long oldestSequence) {
        long now = clock.getAsLong();
        if (oldestSequence != watched) {
            watched = oldestSequence;
            watchedSince = now;
        }
        return now - watchedSince >= period();
    }

    /** Returns how long an answer may take before the peer counts as stalled. */
    public long period() {
        return Math.max(LEAST_PERIOD_NANOS, 4 * Math.min(lastRoundTrip, 2 * leastRoundTrip));
    }
}
