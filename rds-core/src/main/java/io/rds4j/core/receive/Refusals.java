package io.rds4j.core.receive;

import io.rds4j.core.flow.MetadataBudget;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The ranges of sequences that found no socket and that the sender has not confirmed. Under the queue's lock while there is a link. */
public final class Refusals {
    private static final int MAX_RANGES = 1 << 16;

    /** Keeps a frame well short of a congestion map's length. */
    private static final int RANGES_PER_FRAME = 256;

    private static final int FREE_BOUNDS = 128;
    private static final long[] NONE = {};

    private final MetadataBudget metadata;

    /** First and last of each range, oldest first. */
    private long[] bounds = NONE;

    private int count;

    /** How many ranges, from the oldest, the current link has been given as they now stand. */
    private int reported;

    Refusals(MetadataBudget metadata) {
        this.metadata = metadata;
    }

    /** Adds sequences that are above all others. They extend the last range if nothing was accepted since. */
    public void add(long first, long last, long previousSequence) throws ProtocolViolation {
        if (count > 0 && bounds[2 * count - 1] == previousSequence) {
            bounds[2 * count - 1] = last;
            reported = Math.min(reported, count - 1);
            return;
        }
        if (2 * count == bounds.length) {
            int longer = Math.max(8, bounds.length * 2);
            if (count == MAX_RANGES || !metadata.tryTake(cost(longer) - cost(bounds.length))) {
                throw new ProtocolViolation("the peer has left " + count + " refusals unconfirmed");
            }
            bounds = Arrays.copyOf(bounds, longer);
        }
        bounds[2 * count] = first;
        bounds[2 * count++ + 1] = last;
    }

    public boolean hasUnreported() {
        return reported < count;
    }

    public void reportAgain() {
        reported = 0;
    }

    /** Appends one frame of ranges that are not yet reported. */
    public void put(ByteBuffer out) {
        int ranges = Math.min(RANGES_PER_FRAME, count - reported);
        Control.put(out, Control.REFUSED, 1 + 2 * ranges).putLong(ranges);
        for (int i = 0; i < 2 * ranges; i++) {
            out.putLong(bounds[2 * reported + i]);
        }
        reported += ranges;
    }

    /** Drops the ranges that end at or before a sequence. */
    public void confirm(long through) {
        int seen = 0;
        while (seen < count && bounds[2 * seen + 1] <= through) {
            seen++;
        }
        count -= seen;
        reported = Math.max(0, reported - seen);
        System.arraycopy(bounds, 2 * seen, bounds, 0, 2 * count);
        if (count == 0) {
            clear();
        }
    }

    public void clear() {
        metadata.giveBack(cost(bounds.length));
        bounds = NONE;
        count = reported = 0;
    }

    private static long cost(int length) {
        return (long) Math.max(0, length - FREE_BOUNDS) * Long.BYTES;
    }
}
