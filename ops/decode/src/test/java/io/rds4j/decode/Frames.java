package io.rds4j.decode;

import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import io.rds4j.ib.packet.Samples;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Consumer;

/** RDS frames for tests, with no checksum. */
final class Frames {
    private Frames() {}

    static byte[] data(long sequence, int length) {
        byte[] payload = Samples.bytes(new SplittableRandom(sequence), length);
        return of(length, out -> {
            Header.put(out, sequence, length, 4000, 4001, 0);
            out.put(payload);
        });
    }

    static byte[] map(int... ports) {
        byte[] frame = new byte[Header.BYTES + CongestionMap.BYTES];
        Header.write(ByteBuffer.wrap(frame), 0, 0, CongestionMap.BYTES, 0, 0, Header.CONG_BITMAP);
        for (int port : ports) frame[Header.BYTES + port / 8] |= (byte) (1 << (port % 8));
        return frame;
    }

    static byte[] hello(String name) {
        return of(
                Hello.MAX_WRITTEN_BYTES,
                new Hello(new UUID(1, 2), 3, 4, LaneId.FIRST, Hello.ACCEPTED, name, null)::put);
    }

    static byte[] of(int maxPayload, Consumer<ByteBuffer> writer) {
        ByteBuffer out = ByteBuffer.allocate(Header.BYTES + maxPayload);
        writer.accept(out);
        return Arrays.copyOf(out.array(), out.position());
    }

    static byte[] sealed(byte[] frame) {
        byte[] copy = frame.clone();
        Header.seal(ByteBuffer.wrap(copy), 0);
        return copy;
    }
}
