package io.rds4j.decode.packet;

import static io.rds4j.decode.packet.Packets.build;
import static io.rds4j.ib.packet.Samples.hex;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bytes that our own code did not make, since two copies of one mistake would agree. */
class KnownPacketsTest {
    static final String NATIVE_UD =
            "00020002 000a0001 6430ffff 00000011 00000000 11111111 00000012 68656c6c 6f000000 e9d4e099 8c6f";
    static final String SEND_ONLY =
            "45000034 00004000 4011b6b5 c0000201 c0000202 12b712b7 00200000 0430ffff 00000011 80000001 68656c6c 6f000000 ff5904c0";
    private static final byte[] HELLO = "hello".getBytes(US_ASCII);

    @Test
    void aNativeDatagram() {
        IbPacket packet = new IbPacket();
        assertThat(Packets.read(packet, PacketFraming.INFINIBAND, hex(NATIVE_UD)))
                .isNull();

        assertThat(packet.hasGlobalRoute).isFalse();
        assertThat(packet.local.sourceLid).isEqualTo(1);
        assertThat(packet.local.destinationLid).isEqualTo(2);
        assertThat(packet.transport.sourceQp).isEqualTo(0x12);
        assertThat(packet.transport.destinationQp).isEqualTo(0x11);
        assertThat(packet.transport.queueKey).isEqualTo(0x11111111);
        assertThat(Packets.payload(packet, hex(NATIVE_UD))).isEqualTo(HELLO);
        assertThat(build(packet, HELLO)).isEqualTo(hex(NATIVE_UD));
    }

    @Test
    void aSendOverIpv4WithEitherId() {
        IbPacket packet = Packets.between(PacketFraming.ROCE_V2_IPV4, "192.0.2.1", "192.0.2.2");
        packet.transport.opcode = Opcode.SEND_ONLY;
        packet.transport.destinationQp = 0x11;
        packet.transport.psn = 1;
        packet.transport.ackRequest = true;
        assertThat(build(packet, HELLO)).isEqualTo(hex(SEND_ONLY));

        packet.global.ipId = 0x1234;
        assertThat(build(packet, HELLO)).endsWith(hex("6ef020b9"));
    }

    @Test
    void itsAcknowledgement() {
        IbPacket packet = Packets.between(PacketFraming.ROCE_V2_IPV4, "192.0.2.2", "192.0.2.1");
        packet.transport.opcode = Opcode.ACKNOWLEDGE;
        packet.transport.destinationQp = 0x12;
        packet.transport.psn = 1;
        packet.transport.syndrome = 0x1F;
        packet.transport.msn = 1;

        assertThat(build(packet, new byte[0]))
                .isEqualTo(
                        hex(
                                "45000030 00004000 4011b6b9 c0000202 c0000201 12b712b7 001c0000 1100ffff 00000012 00000001 1f000001 eafb6887"));
    }

    /** Captured from hardware and published by the Scapy project, in test/contrib/roce.uts. The first is a ConnectX-4 Lx's. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ROCE_V2_IPV4 | CONGESTION_NOTICE | 45c2003c 718c4000 40119161 0a001101 0a001201 000012b7 00280000 \
                8100ffff 40000118 00000000 00000000 00000000 00000000 00000000 82fd002a
            ROCE_V1 | WRITE_ONLY | 60200000 00281b40 00000000 00000000 0000ffff 0f000002 00000000 00000000 \
                0000ffff 0f000002 0a70ffff 0000010a 80a788bc 000055d4 c0726000 000047b3 00000005 00000000 01000000 \
                e3d856bb
            ROCE_V1 | ACKNOWLEDGE | 60200000 00141b40 00000000 00000000 0000ffff 0f000002 00000000 00000000 \
                0000ffff 0f000002 1140ffff 00000109 00a788c0 00000005 25f0c038
            """)
    void packetsOfRealAdaptersPassAndAreRebuilt(PacketFraming framing, String opcode, String text) {
        IbPacket packet = new IbPacket();

        assertThat(Packets.read(packet, framing, hex(text))).isNull();

        assertThat(Opcode.name(packet.transport.opcode)).isEqualTo(opcode);
        assertThat(build(packet, Packets.payload(packet, hex(text)))).isEqualTo(hex(text));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0x00 0x01 0x02 0x04 0x07 0x08 0x0E 0x20 0x21 0x22 0x24 0x27 0x28 | ''
            0x03 0x05 0x09 0x23 0x25 0x29 | 91929394
            0x16 0x17                     | a1a2a3a4
            0x06 0x0A 0x0C 0x26 0x2A      | 1112131415161718 21222324 31323334
            0x0B 0x2B                     | 1112131415161718 21222324 31323334 91929394
            0x0D 0x0F 0x10 0x11           | 61 626364
            0x12                          | 61 626364 7172737475767778
            0x13 0x14                     | 1112131415161718 21222324 4142434445464748 5152535455565758
            0x64                          | 01020304 00050607
            0x65                          | 01020304 00050607 91929394
            0x81                          | 00000000 00000000 00000000 00000000
            """)
    void eachOpcodeHasItsExtensionHeadersInOrder(String opcodes, String extensions) {
        TransportHeaders headers = new TransportHeaders();
        headers.queueKey = 0x01020304;
        headers.sourceQp = 0x7F050607;
        headers.remoteAddress = 0x1112131415161718L;
        headers.remoteKey = 0x21222324;
        headers.transferLength = 0x31323334;
        headers.swapOrAdd = 0x4142434445464748L;
        headers.compare = 0x5152535455565758L;
        headers.syndrome = 0x61;
        headers.msn = 0x7F626364;
        headers.original = 0x7172737475767778L;
        headers.immediate = 0x91929394;
        headers.invalidateKey = 0xa1a2a3a4;
        for (String opcode : opcodes.split(" ", -1)) {
            headers.opcode = Integer.decode(opcode);
            byte[] bytes = new byte[64];

            int end = headers.write(ByteBuffer.wrap(bytes), 0);

            assertThat(Arrays.copyOfRange(bytes, 12, end)).as(opcode).isEqualTo(hex(extensions));
            assertThat(headers.length()).isEqualTo(end + 4).isLessThanOrEqualTo(TransportHeaders.MAX_OVERHEAD_BYTES);
        }
    }

    @Test
    void theRouteAndBaseHeadersHaveEachBitInItsPlace() {
        IbPacket packet = Packets.between(PacketFraming.INFINIBAND, "fe80::1", "fe80::2");
        packet.hasGlobalRoute = true;
        packet.local.virtualLane = 0xA;
        packet.local.serviceLevel = 0xB;
        packet.local.destinationLid = 0x0102;
        packet.local.sourceLid = 0x0304;
        packet.global.trafficClass = 0xCD;
        packet.global.flowLabel = 0x12345;
        packet.transport.opcode = Opcode.SEND_ONLY;
        packet.transport.solicited = true;
        packet.transport.forwardCongestion = true;
        packet.transport.partitionKey = 0x8001;
        packet.transport.destinationQp = 0x7F0A0B0C;
        packet.transport.psn = -2;

        assertThat(build(packet, hex("eeff"))).startsWith(hex("""
                a0b30102 00110304 6cd12345 00141b40
                fe800000 00000000 00000000 00000001 fe800000 00000000 00000000 00000002
                04a08001 800a0b0c 00fffffe eeff0000"""));
    }

    @ParameterizedTest
    @CsvSource({"INFINIBAND, 8164", "ROCE_V1, 65516", "ROCE_V2_IPV4, 65488", "ROCE_V2_IPV6, 65508"})
    void aPayloadMustFitTheLengthFields(PacketFraming framing, int largest) {
        IbPacket packet = Packets.between(framing, "192.0.2.1", "192.0.2.2");
        IbPacket parsed = new IbPacket();

        assertThat(Packets.read(parsed, framing, build(packet, new byte[largest])))
                .isNull();
        assertThat(parsed.transport.payloadLength).isEqualTo(largest);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> build(packet, new byte[largest + 1]))
                .withMessageContaining("does not fit");
    }
}
