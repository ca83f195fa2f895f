package io.rds4j.decode.packet;

import static io.rds4j.decode.packet.Packets.build;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.Samples;
import io.rds4j.ib.packet.TransportHeaders;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded, so a failure repeats. */
class PacketPropertyTest {
    private final SplittableRandom random = new SplittableRandom(1);
    private final IbPacket parsed = new IbPacket();

    @ParameterizedTest
    @EnumSource
    void everyFieldOfEveryOpcodeSurvivesARoundTrip(PacketFraming framing) throws Exception {
        for (int opcode : Samples.OPCODES) {
            for (int length : new int[] {0, 1, 2, 3, 4, random.nextInt(4097)}) {
                IbPacket packet = Packets.random(random, framing, opcode);
                byte[] payload = Samples.bytes(random, Opcode.hasPayload(opcode) ? length : 0);
                byte[] bytes = build(packet, payload);
                int at = random.nextInt(8);
                int padding = random.nextInt(3);
                int size = at + bytes.length + padding;
                ByteBuffer buffer = random.nextBoolean() ? ByteBuffer.allocate(size) : ByteBuffer.allocateDirect(size);
                IbPacket fresh = new IbPacket();

                assertThat(fresh.read(framing, buffer.put(at, bytes).position(1), at, size))
                        .isNull();

                assertThat(buffer.position()).isEqualTo(1);
                assertThat(buffer.limit()).isEqualTo(size);
                assertThat(buffer.slice(fresh.transport.payloadAt, payload.length))
                        .isEqualTo(ByteBuffer.wrap(payload));
                packet.transport.payloadAt = fresh.transport.payloadAt;
                assertThat(fields(fresh)).isEqualTo(fields(packet));
                assertThat(fresh.length()).isEqualTo(bytes.length);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void everyPrefixIsTruncated(PacketFraming framing) {
        for (int opcode : Samples.OPCODES) {
            byte[] bytes = sample(Packets.random(random, framing, opcode));
            for (int length = 0; length < bytes.length; length++) {
                assertThat(Packets.read(parsed, framing, Arrays.copyOf(bytes, length)))
                        .isEqualTo(DropReason.TRUNCATED);
            }
        }
    }

    /** The masks show the bits that may change on the way, from the start of the packet. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INFINIBAND   | false | f0000000 00000000 00000000 ff
            INFINIBAND   | true  | f0fcffff f800ffff 0fffffff 000000ff GIDS 00000000 ff
            ROCE_V1      | true  | 0fffffff 000000ff GIDS 00000000 ff
            ROCE_V2_IPV4 | true  | 00ff0000 00000000 ff00ffff 00000000 00000000 00000000 0000ffff 00000000 ff
            ROCE_V2_IPV6 | true  | 0fffffff 000000ff GIDS 00000000 0000ffff 00000000 ff
            """)
    void aFlippedBitIsCaughtUnlessItMayChangeOnTheWay(PacketFraming framing, boolean global, String mask) {
        IbPacket packet = Packets.random(random, framing, Opcode.WRITE_ONLY_IMMEDIATE);
        packet.hasGlobalRoute = global;
        byte[] good = sample(packet);
        byte[] variant = Arrays.copyOf(Samples.hex(mask.replace("GIDS", "00".repeat(32))), good.length);
        int vcrcAt = framing == PacketFraming.INFINIBAND ? good.length - Vcrc.BYTES : good.length;
        for (int bit = 0; bit < 8 * good.length; bit++) {
            byte[] bytes = good.clone();
            bytes[bit / 8] ^= (byte) (1 << (bit % 8));
            if (framing == PacketFraming.INFINIBAND) {
                assertThat(Packets.read(parsed, framing, bytes))
                        .as("bit %d", bit)
                        .isNotNull();
                if (bit / 8 >= vcrcAt) continue;
                Vcrc.seal(ByteBuffer.wrap(bytes), 0, vcrcAt); // As a switch does.
            }
            boolean mayChange = (variant[bit / 8] & (1 << (bit % 8))) != 0;
            assertThat(Packets.read(parsed, framing, bytes) == null)
                    .as("bit %d", bit)
                    .isEqualTo(mayChange);
        }
    }

    @ParameterizedTest
    @EnumSource
    void damagedHeadersNeverLeadOutsideThePacket(PacketFraming framing) {
        for (int i = 0; i < 5_000; i++) {
            int opcode = Samples.OPCODES[random.nextInt(Samples.OPCODES.length)];
            byte[] bytes = sample(Packets.random(random, framing, opcode));
            for (int j = 0; j < 3; j++) bytes[random.nextInt(Math.min(56, bytes.length))] = (byte) random.nextInt(64);
            ByteBuffer buffer = ByteBuffer.wrap(bytes);

            parsed.read(framing, buffer, 0, bytes.length);
            if (parsed.readRoute(framing, buffer, 0, bytes.length) == null && parsed.readTransport(buffer) == null) {
                assertThat(parsed.transport.payloadLength).isBetween(0, bytes.length - 4 - parsed.transport.payloadAt);
            }
        }
    }

    @ParameterizedTest(name = "{0}: {4}")
    @CsvSource(delimiter = '|', textBlock = """
            INFINIBAND   | 0  | 01 | BAD_VERSION        | link version
            INFINIBAND   | 1  | 00 | UNSUPPORTED_HEADER | raw
            INFINIBAND   | 1  | 01 | UNSUPPORTED_HEADER | raw IPv6
            INFINIBAND   | 5  | 02 | TRUNCATED          | LRH length below the headers
            INFINIBAND   | 5  | ff | TRUNCATED          | LRH length past the buffer
            INFINIBAND   | 8  | 40 | BAD_VERSION        | GRH version
            INFINIBAND   | 13 | 14 | BAD_LENGTH         | GRH length below the LRH's
            INFINIBAND   | 13 | 40 | BAD_LENGTH         | GRH length above the LRH's
            INFINIBAND   | 14 | 11 | UNSUPPORTED_HEADER | GRH next header
            INFINIBAND   | 60 | 01 | BAD_VCRC           | payload
            ROCE_V1      | 52 | 01 | BAD_ICRC           | payload
            ROCE_V2_IPV4 | 0  | 46 | UNSUPPORTED_HEADER | options
            ROCE_V2_IPV4 | 0  | 65 | BAD_VERSION        | IP version
            ROCE_V2_IPV4 | 6  | 20 | UNSUPPORTED_HEADER | fragment
            ROCE_V2_IPV4 | 9  | 06 | UNSUPPORTED_HEADER | TCP
            ROCE_V2_IPV4 | 25 | 1c | BAD_LENGTH         | UDP length
            ROCE_V2_IPV6 | 6  | 00 | UNSUPPORTED_HEADER | extension header
            """)
    void aBadRouteHeaderHasItsReason(
            PacketFraming framing, int at, String value, DropReason reason, String unusedWhat) {
        IbPacket packet = Packets.between(framing, "192.0.2.1", "192.0.2.2");
        packet.hasGlobalRoute = true;
        byte[] bytes = build(packet, new byte[8]);
        bytes[at] = Samples.hex(value)[0];

        assertThat(Packets.read(parsed, framing, bytes)).isEqualTo(reason);
    }

    @ParameterizedTest(name = "{2}")
    @CsvSource(delimiter = '|', textBlock = """
            0400ffff 00000011 000000                     | TRUNCATED          | no whole BTH
            0401ffff 00000011 00000001                   | BAD_VERSION        | BTH version
            4400ffff 00000011 00000001 00000000          | UNSUPPORTED_OPCODE | reliable datagram
            1500ffff 00000011 00000001                   | UNSUPPORTED_OPCODE | reserved
            1d00ffff 00000011 00000001                   | UNSUPPORTED_OPCODE | atomic write
            6400ffff 00000011 00000001 11111111          | TRUNCATED          | no whole DETH
            0410ffff 00000011 00000001                   | TRUNCATED          | a pad without a payload
            0400ffff 00000011 00000001 6869              | BAD_LENGTH         | a payload without a pad
            1100ffff 00000011 00000001 1f000001 00000000 | BAD_LENGTH         | a payload on an acknowledgement
            """)
    void aBadTransportHeaderHasItsReason(String text, DropReason reason, String unusedWhat) {
        byte[] bytes = Samples.hex(text);

        assertThat(parsed.transport.read(ByteBuffer.wrap(bytes), 0, bytes.length))
                .isEqualTo(reason);
    }

    @Test
    void reservedBitsAreIgnored() {
        byte[] bytes = Samples.hex("6400ffff 3f000011 7f000001 11111111 ff000012");
        TransportHeaders headers = parsed.transport;

        assertThat(headers.read(ByteBuffer.wrap(bytes), 0, bytes.length)).isNull();

        assertThat(new int[] {headers.destinationQp, headers.psn, headers.sourceQp})
                .containsExactly(0x11, 1, 0x12);
        assertThat(headers.ackRequest || headers.forwardCongestion || headers.backwardCongestion)
                .isFalse();
    }

    private byte[] sample(IbPacket packet) {
        return build(packet, Samples.bytes(random, Opcode.hasPayload(packet.transport.opcode) ? 5 : 0));
    }

    private static Map<String, Object> fields(IbPacket packet) throws IllegalAccessException {
        Map<String, Object> values = new LinkedHashMap<>();
        for (Object holder : new Object[] {packet, packet.local, packet.global, packet.transport}) {
            for (Field field : holder.getClass().getFields()) {
                Object value = field.get(holder);
                if (value instanceof byte[] bytes) values.put(field.getName(), Arrays.toString(bytes));
                if (field.getType().isPrimitive()) values.put(field.getName(), value);
            }
        }
        return values;
    }
}
