package io.rds4j.core.transport;

import io.rds4j.core.concurrent.MappedFiles;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A list of buffers, on the heap or direct, as one run of bytes with a position. One thread uses it at a time. */
public final class Scatter {
    private final List<ByteBuffer> parts;
    private final long length;
    private long remaining;
    private int index;

    /** Takes views of the remaining bytes, and leaves the buffers themselves as they are. */
    public Scatter(List<ByteBuffer> buffers) {
        parts = new ArrayList<>(buffers.size());
        for (ByteBuffer buffer : buffers) {
            if (buffer.hasRemaining()) {
                parts.add(buffer.slice());
            }
            remaining += buffer.remaining();
        }
        length = remaining;
    }

    public long length() {
        return length;
    }

    public long remaining() {
        return remaining;
    }

    /** Returns the buffer that has the next byte, which there must be, for reading its position, limit and kind. */
    public ByteBuffer current() {
        return parts.get(index);
    }

    /** Returns a view of the next bytes, up to this many and up to the end of their buffer, and moves past them. */
    public ByteBuffer take(int most) {
        ByteBuffer part = current();
        int count = Math.min(most, part.remaining());
        ByteBuffer piece = part.slice(part.position(), count);
        remaining -= count;
        if (!part.position(part.position() + count).hasRemaining()) {
            index++;
        }
        return piece;
    }

    /** Goes back to the first byte. */
    public void rewind() {
        parts.forEach(ByteBuffer::rewind);
        remaining = length;
        index = 0;
    }

    /** Moves past bytes without touching them. */
    public void skip(int count) {
        for (int done = 0; done < count; ) {
            done += take(count - done).limit();
        }
    }

    /** Copies bytes in at the position, and advances it. */
    public void fillFrom(ByteBuffer source, int at, int count) {
        for (int done = 0; done < count; ) {
            ByteBuffer piece = take(count - done);
            piece.put(0, source, at + done, piece.limit());
            MappedFiles.raiseFault();
            done += piece.limit();
        }
    }

    /** Copies bytes out from the position, and advances it. */
    public void drainTo(ByteBuffer target, int at, int count) {
        for (int done = 0; done < count; ) {
            ByteBuffer piece = take(count - done);
            target.put(at + done, piece, 0, piece.limit());
            MappedFiles.raiseFault();
            done += piece.limit();
        }
    }
}
