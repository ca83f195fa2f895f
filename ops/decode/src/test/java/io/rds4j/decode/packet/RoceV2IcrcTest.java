package io.rds4j.decode.packet;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.RoceV2Icrc;
import io.rds4j.ib.packet.Samples;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoceV2IcrcTest {
    private static final byte[] FROM = Samples.ip("192.0.2.1");
    private static final byte[] TO = Samples.ip("192.0.2.2");

    private final SplittableRandom random = new SplittableRandom(2);
    private final RoceV2Icrc icrc = new RoceV2Icrc();

    @ParameterizedTest
    @CsvSource({"ROCE_V2_IPV4, 192.0.2.1, 192.0.2.2", "ROCE_V2_IPV6, 2001:db8::1, 2001:db8::2"})
    void aSocketSealsWhatTheWholePacketWouldHave(PacketFraming framing, String from, String to) {
        IbPacket packet = Packets.between(framing, from, to);
        packet.sourcePort = 0xC001;
        packet.destinationPort = 0xFFF0;
        byte[] expected = udpPayload(packet, 1021);
        int length = expected.length;
        ByteBuffer buffer =
                ByteBuffer.allocateDirect(2048).put(expected, 0, length - 4).position(7);

        icrc.seal(buffer, length, Samples.ip(from), 0xC001, Samples.ip(to), 0xFFF0);

        assertThat(buffer.slice(0, length)).isEqualTo(ByteBuffer.wrap(expected));
        assertThat(icrc.check(buffer, length, Samples.ip(from), 0xC001, Samples.ip(to), 0xFFF0))
                .isTrue();
        assertThat(icrc.check(buffer, length, Samples.ip(from), 0xC002, Samples.ip(to), 0xFFF0))
                .isFalse();
        assertThat(icrc.check(buffer, length, Samples.ip(to), 0xC001, Samples.ip(from), 0xFFF0))
                .isFalse();
        assertThat(buffer.position()).isEqualTo(7);
        assertThat(buffer.limit()).isEqualTo(2048);
    }

    @Test
    void anyIdPassesAtAnyLength() {
        IbPacket packet = Packets.between(PacketFraming.ROCE_V2_IPV4, "192.0.2.1", "192.0.2.2");
        for (int i = 0; i < 600; i++) {
            packet.global.ipId = random.nextInt(1 << 16);
            int length = i == 0 ? 65_488 : i < 300 ? i : random.nextInt(65_488);

            assertThat(check(udpPayload(packet, length))).as("%d bytes", length).isTrue();
        }
    }

    @Test
    void aFlippedBitFailsThoughTheIdIsUnknown() {
        IbPacket packet = Packets.between(PacketFraming.ROCE_V2_IPV4, "192.0.2.1", "192.0.2.2");
        packet.global.ipId = 0xBEEF;
        byte[] bytes = udpPayload(packet, 64);
        for (int bit = 0; bit < 8 * bytes.length; bit++) {
            byte[] damaged = bytes.clone();
            damaged[bit / 8] ^= (byte) (1 << (bit % 8));

            assertThat(check(damaged)).as("bit %d", bit).isEqualTo(bit / 8 == 4);
        }
    }

    @Test
    void aDatagramTooShortForItsHeadersFails() {
        for (int length = 0; length < 16; length++)
            assertThat(check(new byte[length])).isFalse();
    }

    private boolean check(byte[] bytes) {
        return icrc.check(ByteBuffer.wrap(bytes), bytes.length, FROM, 4791, TO, 4791);
    }

    private byte[] udpPayload(IbPacket packet, int length) {
        byte[] bytes = Packets.build(packet, Samples.bytes(random, length));
        return Arrays.copyOfRange(bytes, bytes.length - packet.transport.length(), bytes.length);
    }
}
