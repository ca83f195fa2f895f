package io.rds4j.decode.file;

import io.rds4j.decode.model.Span;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads a capture sequentially, so that a pipe works. A truncated file gives an {@link EOFException}. */
final class CaptureInput {
    /** Twice the largest segment that Linux hands to a device. */
    static final int MAX_PACKET_BYTES = 1 << 20;

    /** A record may hold this much more than was on the wire, as with ERF's own headers and padding. */
    private static final int MAX_EXTRA_BYTES = 256;

    private static final int BUFFER_BYTES = 64 << 10;

    private final InputStream in;
    private ByteOrder order = ByteOrder.BIG_ENDIAN;
    private long offset;

    CaptureInput(InputStream in) {
        this.in = new BufferedInputStream(in, BUFFER_BYTES);
    }

    void order(ByteOrder fileOrder) {
        order = fileOrder;
    }

    long offset() {
        return offset;
    }

    /** Up to that many of the next bytes, which stay unread. */
    byte[] peek(int count) throws IOException {
        in.mark(count);
        byte[] bytes = in.readNBytes(count);
        in.reset();
        return bytes;
    }

    boolean isAtEnd() throws IOException {
        return peek(1).length == 0;
    }

    /** Reads fields of the file itself, in its byte order. */
    ByteBuffer fields(int count) throws IOException {
        return read(count).order(order);
    }

    /** Reads a packet, after checking the unsigned lengths that its record gives. */
    Span packet(int captured, int original) throws IOException {
        if (captured < 0 || captured > MAX_PACKET_BYTES) {
            throw damaged("a packet of " + Integer.toUnsignedString(captured) + " bytes is above the limit of "
                    + MAX_PACKET_BYTES);
        }
        try {
            return new Span(read(captured), original < 0 ? Integer.MAX_VALUE : Math.max(captured, original));
        } catch (EOFException cut) {
            if (captured <= Integer.toUnsignedLong(original) + MAX_EXTRA_BYTES) throw cut;
            // The file is probably complete, and a corrupt length has consumed the rest of it.
            throw damaged("a record claims " + captured + " bytes of a packet of " + original);
        }
    }

    void skipTo(long target) throws IOException {
        // InputStream.skip would seek past the end of a file, and fail on a pipe.
        while (offset < target) read((int) Math.min(BUFFER_BYTES, target - offset));
    }

    CaptureException damaged(String problem) {
        return new CaptureException("damaged before byte " + offset + ": " + problem);
    }

    private ByteBuffer read(int count) throws IOException {
        byte[] bytes = in.readNBytes(count);
        offset += bytes.length;
        if (bytes.length < count) throw new EOFException("cut off at byte " + offset);
        return ByteBuffer.wrap(bytes);
    }
}
