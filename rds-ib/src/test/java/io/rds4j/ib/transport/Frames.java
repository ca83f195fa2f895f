package io.rds4j.ib.transport;

import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Frames, and their fragments as a kernel would cut them. */
final class Frames {
    private Frames() {}

    /** Returns an unsealed frame whose payload depends on its sequence. */
    static ByteBuffer frame(long sequence, int length) {
        byte[] payload = new byte[length];
        new Random(sequence).nextBytes(payload);
        ByteBuffer frame = ByteBuffer.allocate(48 + length).put(48, payload);
        Header.write(frame, 0, sequence, length, 4000, 4001, Header.ACK_REQUIRED);
        return frame;
    }

    static ByteBuffer ackOnly(long ack, int flags) {
        ByteBuffer frame = ByteBuffer.allocate(48);
        Header.write(frame, 0, 0, 0, 0, 0, flags);
        Header.setAck(frame, 0, ack);
        return sealed(frame);
    }

    static ByteBuffer sealed(ByteBuffer frame) {
        ByteBuffer copy = copy(frame, 0, frame.limit());
        Header.seal(copy, 0);
        return copy;
    }

    static List<ByteBuffer> fragments(ByteBuffer frame) {
        List<ByteBuffer> fragments = new ArrayList<>();
        int at = 48;
        do {
            int payload = Math.min(4096, frame.limit() - at);
            fragments.add(sealed(
                    ByteBuffer.allocate(48 + payload).put(0, frame, 0, 48).put(48, frame, at, payload)));
            at += payload;
        } while (at < frame.limit());
        return fragments;
    }

    /** Returns the frames in one direct buffer, as the core writes them. */
    static ByteBuffer join(List<ByteBuffer> frames) {
        ByteBuffer joined = ByteBuffer.allocateDirect(
                frames.stream().mapToInt(ByteBuffer::remaining).sum());
        frames.forEach(frame -> joined.put(frame.duplicate()));
        return joined.flip();
    }

    static ByteBuffer copy(ByteBuffer from, int at, int bytes) {
        return ByteBuffer.allocate(bytes).put(0, from, at, bytes);
    }
}
