package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.handshake.PrivateData;
import io.rds4j.ib.transport.ring.Fragment;
import io.rds4j.ib.transport.ring.Reassembler;
import io.rds4j.trials.fuzz.FuzzTarget;
import io.rds4j.trials.fuzz.Script;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** RDS over RDMA: the private data, and then SENDs. A frame is passed on only whole, with the bytes that were sent. */
public final class FragmentTarget implements FuzzTarget {
    private static final byte FILL = 0x55;

    private final ChunkPool pool = new ChunkPool(16 << 20);

    @Override
    public void feed(byte[] input) throws IOException {
        negotiate(InetAddress.getByAddress(new byte[4]), input);
        negotiate(InetAddress.getByAddress(new byte[16]), input);
        Reassembler reassembler = new Reassembler(() -> pool, FragmentTarget::checkAndSpoil);
        try {
            Script script = new Script(input);
            for (int sends = 0; sends < 300 && script.hasMore(); sends++) {
                int bytes =
                        (int) script.near(Fragment.MAX_BYTES, Header.BYTES + Fragment.FITTED_PAYLOAD_BYTES) & 0x1FFF;
                ByteBuffer send = ByteBuffer.allocate(Math.max(bytes, Header.BYTES));
                Arrays.fill(send.array(), FILL);
                int length = (int) script.near(4096, 8192, Header.MAX_PAYLOAD);
                Header.write(send, 0, script.next(), length, script.next(), 0, 0);
                reassembler.accept(send.limit(bytes), 0, bytes);
            }
        } catch (ProtocolViolation refused) {
            assertThat(refused.getMessage()).isNotEmpty();
        } finally {
            reassembler.discard();
        }
    }

    /** Spoils the bytes, so that a pooled buffer cannot pass on those of an earlier frame. */
    private static void checkAndSpoil(ByteBuffer frame, int at) {
        for (int i = at + Header.BYTES; i < at + Header.frameBytes(frame, at); i++) {
            if (frame.get(i) != FILL) {
                throw new AssertionError("byte " + i + " of a frame was never sent");
            }
            frame.put(i, (byte) 0);
        }
    }

    private static void negotiate(InetAddress host, byte[] request) throws ProtocolViolation {
        byte[] answer;
        try {
            answer = PrivateData.answer(host, host, request);
            PrivateData.checkAnswer(host, request);
        } catch (ProtocolViolation refused) {
            return;
        }
        PrivateData.checkAnswer(host, answer);
        assertThat(PrivateData.typeOfService(host, answer)).isEqualTo(PrivateData.typeOfService(host, request));
    }

    @Override
    public List<byte[]> seeds() {
        InetAddress host = InetAddress.getLoopbackAddress();
        return List.of(PrivateData.request(host, host, 8), HexFormat.of().parseHex("020003000101".repeat(2)));
    }
}
