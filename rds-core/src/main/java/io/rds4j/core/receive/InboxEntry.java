package io.rds4j.core.receive;

import io.rds4j.ControlMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.wire.Bundle;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The layout of what an {@link Inbox} holds, and a reader's place in it. An entry is one datagram, or the payload of a
 * {@link Bundle} as it came.
 *
 * <pre>length of the first datagram (4)  index of the source in the chunk (2)  extras, a bit each (2)  [8 for each extra]  payload</pre>
 */
public final class InboxEntry {
    // The extras, in the order in which they lie.
    private static final int TIMESTAMP = 1;
    private static final int COOKIE = 2;
    private static final int COUNT = 4;
    private static final int ARRIVED_AT = 8;
    private static final int QUEUED_AT = 16;

    private static final int FIXED_BYTES = 8;

    /** It is written only when it changes, since storing a reference writes the collector's card table, which cores share. */
    private @Nullable Chunk chunk;

    private boolean open;
    private int at;
    private int sourceIndex;
    private int extras;

    // Of the current datagram.
    private int payloadAt;
    private int length;
    private int followers;

    static int extras(boolean stamped, @Nullable RdmaCookie cookie, int count, boolean traced) {
        return (stamped ? TIMESTAMP : 0)
                | (cookie != null ? COOKIE : 0)
                | (count > 1 ? COUNT : 0)
                | (traced ? ARRIVED_AT | QUEUED_AT : 0);
    }

    /** Returns the length of an entry's start with these extras. */
    static int headerBytes(int extras) {
        return FIXED_BYTES + Integer.bitCount(extras) * Long.BYTES;
    }

    /** Writes an entry's start at the end of a chunk, but for the times of {@link #trace}. */
    static void write(
            Chunk into, int firstLength, int sourceIndex, int extras, @Nullable RdmaCookie cookie, int count) {
        into.bytes.putLong(into.end, (long) firstLength << 32 | (long) sourceIndex << 16 | extras);
        if ((extras & TIMESTAMP) != 0) {
            into.bytes.putLong(into.end + FIXED_BYTES, Instant.EPOCH.until(Instant.now(), ChronoUnit.NANOS));
        }
        if (cookie != null) {
            into.bytes.putLong(into.end + offset(extras, COOKIE), cookie.value());
        }
        if (count > 1) {
            into.bytes.putLong(into.end + offset(extras, COUNT), count);
        }
    }

    static void trace(Chunk into, int payloadAt, long arrivedNanos, long queuedNanos) {
        into.bytes.putLong(payloadAt - 2 * Long.BYTES, arrivedNanos).putLong(payloadAt - Long.BYTES, queuedNanos);
    }

    /** Returns whether it points at a datagram. */
    boolean isOpen() {
        return open;
    }

    /** Points at the first datagram of an entry. */
    void open(Chunk holder, int start) {
        long word = holder.bytes.getLong(start);
        if (!holder.equals(chunk)) {
            chunk = holder;
        }
        open = true;
        at = start;
        length = (int) (word >>> 32);
        sourceIndex = (char) (word >>> 16);
        extras = (char) word;
        payloadAt = start + headerBytes(extras);
        followers = (extras & COUNT) == 0 ? 0 : (int) extra(COUNT) - 1;
    }

    /** Drops its reference to a chunk, once the inbox is empty. */
    void clear() {
        chunk = null;
    }

    /** Copies another's position. */
    void openAt(InboxEntry other) {
        open(other.chunk(), other.at);
        payloadAt = other.payloadAt;
        length = other.length;
        followers = other.followers;
    }

    /** Moves to the entry's next datagram. If there is none, it closes and returns false. */
    boolean next() {
        if (followers == 0) {
            open = false;
            return false;
        }
        followers--;
        payloadAt += length + Bundle.PREFIX_BYTES;
        length = chunk().bytes.getChar(payloadAt - Bundle.PREFIX_BYTES);
        return true;
    }

    /** Returns where the current datagram ends, which is where the next entry starts once it has closed. */
    int end() {
        return payloadAt + length;
    }

    public int length() {
        return length;
    }

    public RdsAddress source() {
        return (RdsAddress) chunk().reference(sourceIndex);
    }

    @Nullable
    public RdmaCookie cookie() {
        return (extras & COOKIE) == 0 ? null : new RdmaCookie(extra(COOKIE));
    }

    public List<ControlMessage.Incoming> controls(LongSupplier clock) {
        if ((extras & ~COUNT) == 0) {
            return List.of();
        }
        List<ControlMessage.Incoming> controls = new ArrayList<>();
        RdmaCookie cookie = cookie();
        if (cookie != null) {
            controls.add(new ControlMessage.RdmaDest(cookie));
        }
        if ((extras & TIMESTAMP) != 0) {
            controls.add(new ControlMessage.Timestamp(Instant.EPOCH.plusNanos(extra(TIMESTAMP))));
        }
        if ((extras & QUEUED_AT) != 0) {
            controls.add(new ControlMessage.ReceiveLatency(
                    Duration.ofNanos(extra(QUEUED_AT) - extra(ARRIVED_AT)),
                    Duration.ofNanos(clock.getAsLong() - extra(QUEUED_AT))));
        }
        return List.copyOf(controls);
    }

    /** Copies part of the current datagram to a buffer's position, and advances that. */
    public void copy(int from, int count, ByteBuffer into) {
        int position = into.position();
        into.put(position, chunk().bytes, payloadAt + from, count);
        into.position(position + count);
    }

    BorrowedDatagram view() {
        return new BorrowedDatagram(chunk(), payloadAt, length, source(), cookie());
    }

    private long extra(int which) {
        return chunk().bytes.getLong(at + offset(extras, which));
    }

    private static int offset(int extras, int which) {
        return headerBytes(extras & (which - 1));
    }

    private Chunk chunk() {
        return Objects.requireNonNull(chunk);
    }
}
