package io.rds4j.rpc.tcp;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Cuts a stream into records. One grows with what has come, and not with what is announced. */
final class RecordReader {
    static final int MAX_RECORD_BYTES = 4 << 20;
    static final int LAST_FRAGMENT = 1 << 31;
    static final int LITTLE_BYTES = 4096;

    private static final int FIRST_CAPACITY = 512;

    /** Reads as a channel does. */
    interface Source {
        int read(ByteBuffer into) throws IOException;
    }

    private final ByteBuffer mark = ByteBuffer.allocate(Integer.BYTES);
    private ByteBuffer record = ByteBuffer.allocate(0);
    private int fragmentLeft;

    int heldBytes() {
        return record.capacity();
    }

    /** Returns whether it got any bytes. */
    boolean read(Source channel, RecordStream.Owner owner) throws IOException {
        boolean inMark = mark.hasRemaining();
        if (!inMark && record.position() == record.capacity()) {
            record = ByteBuffer.allocate(Math.max(FIRST_CAPACITY, 2 * record.capacity()))
                    .put(record.flip());
            if (record.capacity() > LITTLE_BYTES) {
                owner.onGrown();
            }
        }
        int count = channel.read(
                inMark ? mark : record.limit(Math.min(record.capacity(), record.position() + fragmentLeft)));
        if (count < 0) {
            throw new EOFException("the peer disconnected");
        }
        if (mark.hasRemaining()) {
            return count > 0;
        }
        fragmentLeft = inMark ? mark.getInt(0) & ~LAST_FRAGMENT : fragmentLeft - count;
        if (fragmentLeft > MAX_RECORD_BYTES - record.position()) {
            throw new ProtocolException("the peer sent a record of more than " + MAX_RECORD_BYTES + " bytes");
        }
        if (fragmentLeft == 0 && (mark.clear().getInt(0) & LAST_FRAGMENT) != 0) {
            ByteBuffer whole = record.flip();
            record = ByteBuffer.allocate(0);
            if (whole.remaining() >= Integer.BYTES) {
                owner.onRecord(whole);
            }
        }
        return count > 0;
    }
}
