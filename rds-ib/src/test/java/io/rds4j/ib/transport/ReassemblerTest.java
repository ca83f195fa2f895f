package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.ring.Reassembler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReassemblerTest {
    private final Recorder core = new Recorder();
    private final ChunkPool pool = new ChunkPool(16 << 20);
    private final Reassembler reassembler = new Reassembler(() -> pool, core::onFrame);
    private final ByteBuffer frame = Frames.frame(7, 10_000);
    private final List<ByteBuffer> fragments = Frames.fragments(frame);

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 4095, 4096, 4097, 8192, 8193, 65_536, 1 << 20, (1 << 20) + 65_536})
    void joinsFragments(int length) throws IOException {
        ByteBuffer whole = Frames.frame(1, length);
        for (ByteBuffer fragment : Frames.fragments(whole)) {
            assertThat(core.frames).isEmpty();
            accept(fragment);
        }
        assertThat(core.frames).containsExactly(Frames.sealed(whole));
    }

    @Test
    void takesTheFirstHeaderAndTheLastAck() throws IOException {
        Header.setFlags(fragments.get(1), 0, Header.RETRANSMITTED);
        Header.setPathCount(fragments.get(2), 0, 8);
        for (int i = 0; i < fragments.size(); i++) {
            Header.setAck(fragments.get(i), 0, 100 + i);
            accept(Frames.sealed(fragments.get(i)));
        }
        Header.setAck(frame, 0, 102);
        assertThat(core.frames).containsExactly(Frames.sealed(frame));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, Header.CONG_BITMAP, 0xFF})
    void passesAnAckOnlyFrameUpBetweenFragments(int flags) throws IOException {
        accept(fragments.get(0));
        accept(Frames.ackOnly(5, flags));
        accept(fragments.get(1));
        accept(fragments.get(2));
        assertThat(core.frames).containsExactly(Frames.ackOnly(5, flags), Frames.sealed(frame));
    }

    @Test
    void refusesAHeartbeatBetweenFragments() throws IOException {
        accept(fragments.get(0));
        assertRefused(Frames.sealed(Frames.ackOnly(5, Header.HEARTBEAT_PING).putLong(0, 8)), "differ from the first");
    }

    @Test
    void reusesItsBuffer() throws IOException {
        List<ByteBuffer> seen = new ArrayList<>();
        core.duringFrame = (buffer, at) -> seen.add(buffer.limit(Header.frameBytes(buffer, at)));
        for (int length : new int[] {9000, 16_000}) {
            for (ByteBuffer fragment : Frames.fragments(Frames.frame(1, length))) {
                accept(fragment);
            }
        }
        assertThat(seen.get(1)).isSameAs(seen.get(0));
    }

    @Test
    void refusesASendShorterThanAHeader() {
        assertRefused(Frames.copy(frame, 0, 47), "47 bytes is shorter than a header");
    }

    @Test
    void refusesAWrongChecksumInAnyFragment() throws IOException {
        accept(fragments.get(0));
        Header.setAck(fragments.get(1), 0, 1);
        assertRefused(fragments.get(1), "checksum");
    }

    @Test
    void refusesALengthAboveTheLimit() {
        assertRefused(Frames.sealed(fragments.get(0).putInt(16, Header.MAX_PAYLOAD + 1)), "is above");
    }

    @Test
    void refusesAShortFirstFragment() {
        assertRefused(fragments.get(0).limit(4143), "4095 bytes of payload where 4096 are due");
    }

    @Test
    void refusesAShortLastFragment() throws IOException {
        accept(fragments.get(0));
        accept(fragments.get(1));
        assertRefused(fragments.get(2).limit(48), "0 bytes of payload where 1808 are due");
    }

    @Test
    void refusesMorePayloadThanTheLength() throws IOException {
        accept(fragments.get(0));
        accept(fragments.get(1));
        assertRefused(fragments.get(1), "4096 bytes of payload where 1808 are due");
    }

    @Test
    void aBareHeaderWithPortsOfZeroAndALengthIsNoAck() {
        assertRefused(Frames.sealed(Frames.ackOnly(1, 0).putInt(16, 8192)), "0 bytes of payload where 4096 are due");
    }

    /** The offsets are within the sequence, the length and each port. */
    @ParameterizedTest
    @ValueSource(ints = {7, 19, 21, 23})
    void refusesAFragmentOfAnotherMessage(int offset) throws IOException {
        accept(fragments.get(0));
        assertRefused(Frames.sealed(fragments.get(1).put(offset, (byte) 99)), "differ from the first");
    }

    private void accept(ByteBuffer send) throws IOException {
        reassembler.accept(ByteBuffer.allocate(5000).put(64, send, 0, send.limit()), 64, send.limit());
    }

    private void assertRefused(ByteBuffer send, String rule) {
        assertThatThrownBy(() -> accept(send))
                .isInstanceOf(ProtocolViolation.class)
                .hasMessageContaining(rule);
        assertThat(core.frames).isEmpty();
    }
}
