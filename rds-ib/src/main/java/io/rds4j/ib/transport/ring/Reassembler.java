package io.rds4j.ib.transport.ring;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkSource;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the SENDs of one queue pair and joins them into frames. A frame of one fragment is passed on in place. */
public final class Reassembler {
    private final Supplier<ChunkSource> chunks;
    private final Sink sink;
    private @Nullable Chunk partial;
    private int received;

    public Reassembler(Supplier<ChunkSource> chunks, Sink sink) {
        this.chunks = chunks;
        this.sink = sink;
    }

    /** Takes one SEND. After an exception the link must end. */
    public void accept(ByteBuffer buffer, int at, int bytes) throws IOException {
        if (bytes < Header.BYTES) {
            throw new ProtocolViolation("a SEND of " + bytes + " bytes is shorter than a header");
        }
        Header.check(buffer, at);
        int length = Header.length(buffer, at);
        int payload = bytes - Header.BYTES;
        // An ack-only frame may come between the fragments of another. A heartbeat may not: its ack would cover both.
        if (payload == 0 && length == 0 && Header.ports(buffer, at) == 0 && Header.sequence(buffer, at) == 0) {
            sink.onFrame(buffer, at);
        } else if (partial != null) {
            append(partial.bytes, buffer, at, payload);
        } else {
            checkSize(payload, length);
            if (payload == length) {
                sink.onFrame(buffer, at);
            } else {
                partial = chunks.get().take(Header.BYTES + length);
                partial.bytes.put(0, buffer, at, bytes);
                received = payload;
            }
        }
    }

    private void append(ByteBuffer frame, ByteBuffer buffer, int at, int payload) throws ProtocolViolation {
        int length = Header.length(frame, 0);
        if (Header.sequence(buffer, at) != Header.sequence(frame, 0)
                || Header.length(buffer, at) != length
                || Header.ports(buffer, at) != Header.ports(frame, 0)) {
            throw new ProtocolViolation("a fragment's sequence, length or ports differ from the first fragment's");
        }
        checkSize(payload, length - received);
        frame.put(Header.BYTES + received, buffer, at + Header.BYTES, payload);
        received += payload;
        if (received == length) {
            Header.setAck(frame, 0, Header.ack(buffer, at));
            Header.seal(frame, 0);
            try {
                sink.onFrame(frame, 0);
            } finally {
                discard();
            }
        }
    }

    private static void checkSize(int payload, int left) throws ProtocolViolation {
        int expected = Math.min(left, Fragment.PAYLOAD_BYTES);
        if (payload != expected && !(left > Fragment.PAYLOAD_BYTES && payload == Fragment.FITTED_PAYLOAD_BYTES)) {
            throw new ProtocolViolation(
                    "a fragment has " + payload + " bytes of payload where " + expected + " are due");
        }
    }

    /** Drops a partly received frame. */
    public void discard() {
        if (partial != null) {
            partial.bytes.clear(); // The sink may have moved its limit.
            chunks.get().release(partial);
            partial = null;
        }
    }

    /** Takes whole frames, which are valid only during the call. */
    public interface Sink {
        void onFrame(ByteBuffer buffer, int at) throws ProtocolViolation;
    }
}
