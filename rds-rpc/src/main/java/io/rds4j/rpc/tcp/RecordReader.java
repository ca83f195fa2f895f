package io.rds4j.rpc.tcp;

import io.rds4j.rpc.chunk.ChunkLimits;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * Cuts a stream into records. A record's buffer grows with the bytes that arrive, and not with the announced length. A
 * record above the limit is read and discarded, so that the connection's other records are not lost.
 */
final class RecordReader {
    static final int LAST_FRAGMENT = 1 << 31;
    static final int UNCOUNTED_BYTES = 4096;

    private static final int FIRST_CAPACITY = 512;
    private static final int DISCARD_BYTES = 32 << 10;

    /** Reads as a channel does. */
    interface Source {
        int read(ByteBuffer into) throws IOException;
    }

    /** Takes the records. */
    interface Sink {
        /** Takes a record that is long enough to have an xid. */
        void onRecord(ByteBuffer record);

        /** Called when a record above the limit has been discarded. */
        void onOversized(int xid, int length);

        /** Returns whether the record may have this much memory now. It will never need more than {@code maxCapacity}. */
        default boolean mayGrow(int capacity, int maxCapacity) {
            return true;
        }
    }

    private final int maxBytes;
    private final ByteBuffer mark = ByteBuffer.allocate(Integer.BYTES);
    private ByteBuffer record = ByteBuffer.allocate(0);
    private int fragmentLeft;

    /** The sum of the record's fragments that have been announced. */
    private int length;

    RecordReader(int maxBytes) {
        this.maxBytes = maxBytes;
    }

    int heldBytes() {
        return record.capacity();
    }

    boolean isInRecord() {
        return length > 0;
    }

    /** Returns whether this many more bytes would complete the record. */
    boolean endsWithin(int bytes) {
        return !mark.hasRemaining() && (mark.getInt(0) & LAST_FRAGMENT) != 0 && fragmentLeft <= bytes;
    }

    /** Returns whether it got any bytes. */
    boolean read(Source channel, Sink sink) throws IOException {
        boolean inMark = mark.hasRemaining();
        if (!inMark && !ensureCapacity(sink)) {
            return false;
        }
        int count = channel.read(
                inMark ? mark : record.limit(Math.min(record.capacity(), record.position() + fragmentLeft)));
        if (count < 0) {
            throw new EOFException("the peer disconnected");
        }
        if (mark.hasRemaining()) {
            return count > 0;
        }
        if (inMark) {
            beginFragment();
        } else {
            fragmentLeft -= count;
        }
        if (fragmentLeft == 0 && (mark.clear().getInt(0) & LAST_FRAGMENT) != 0) {
            endRecord(sink);
        }
        return count > 0;
    }

    private void beginFragment() throws ProtocolException {
        fragmentLeft = mark.getInt(0) & ~LAST_FRAGMENT;
        if (fragmentLeft > ChunkLimits.LARGEST_MESSAGE - length) {
            throw new ProtocolException("the peer announced a record of more than 1 GiB");
        }
        length += fragmentLeft;
    }

    private boolean ensureCapacity(Sink sink) {
        if (record.position() < record.capacity()) {
            return true;
        }
        if (length <= maxBytes) {
            return grow((mark.getInt(0) & LAST_FRAGMENT) != 0 ? length : Math.max(maxBytes, DISCARD_BYTES), sink);
        }
        if (record.capacity() < DISCARD_BYTES) {
            return grow(DISCARD_BYTES, sink);
        }
        record.position(Integer.BYTES); // Only the xid is kept.
        return true;
    }

    private boolean grow(int maxCapacity, Sink sink) {
        int capacity = Math.min(maxCapacity, Math.max(FIRST_CAPACITY, 2 * record.capacity()));
        if (capacity > UNCOUNTED_BYTES && !sink.mayGrow(capacity, maxCapacity)) {
            return false;
        }
        record = ByteBuffer.allocate(capacity).put(record.flip());
        return true;
    }

    private void endRecord(Sink sink) {
        ByteBuffer whole = record.flip();
        int bytes = length;
        record = ByteBuffer.allocate(0);
        length = 0;
        if (bytes > maxBytes) {
            sink.onOversized(whole.getInt(0), bytes);
        } else if (bytes >= Integer.BYTES) {
            sink.onRecord(whole);
        }
    }
}
