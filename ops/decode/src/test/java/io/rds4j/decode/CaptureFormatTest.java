package io.rds4j.decode;

import static io.rds4j.decode.Captures.ETHERNET;
import static io.rds4j.decode.Captures.RAW_IP;
import static io.rds4j.decode.Captures.decode;
import static io.rds4j.decode.Captures.join;
import static io.rds4j.decode.Captures.pcap;
import static io.rds4j.ib.packet.Samples.hex;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.decode.Captures.Decoded;
import io.rds4j.decode.file.CaptureException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CaptureFormatTest {
    private static final byte[] IP = hex(
            "45000030 00004000 4011b6b9 c0000202 c0000201 12b712b7 001c0000 1100ffff 00000012 00000001 1f000001 eafb6887");
    private static final String IP_TEXT = "192.0.2.2:4791 > 192.0.2.1:4791 RoCEv2 ACKNOWLEDGE qp=0x12 psn=1 msn=1";
    private static final byte[] NATIVE =
            hex("00020002 000a0001 6430ffff 00000011 00000000 11111111 00000012 68656c6c 6f000000 e9d4e099 8c6f");
    private static final String NATIVE_TEXT =
            "lid:1 > lid:2 InfiniBand vl=0 sl=0 UD_SEND qp=0x11 psn=0 qkey=0x11111111 from-qp=0x12 len=5";
    private static final byte[] FRAME = join(new byte[12], hex("0800"), IP);

    @ParameterizedTest
    @CsvSource({
        "true, a1b2c3d4, 0.001000",
        "false, a1b2c3d4, 0.001000",
        "true, a1b23c4d, 0.000001",
        "false, a1b23c4d, 0.000001"
    })
    void pcapInBothOrdersAndResolutions(boolean big, String magic, String time) throws IOException {
        byte[] file = pcap(
                big ? BIG_ENDIAN : LITTLE_ENDIAN, Integer.parseUnsignedInt(magic, 16), RAW_IP, 999, List.of(IP, IP));

        assertThat(decode(file).lines()).containsExactly("1 0.000000 " + IP_TEXT, "2 " + time + " " + IP_TEXT);
    }

    @ParameterizedTest
    @CsvSource({
        "1,          020000000001 020000000002 0800,                     ''",
        "0x24000001, 020000000001 020000000002 0800,                     ''",
        "1,          020000000001 020000000002 8100 6005 0800,           'vlan=5 '",
        "1,          020000000001 020000000002 88a8 0007 8100 0005 0800, 'vlan=7 vlan=5 '",
        "113,        0000 0304 0006 0000000000000000 0800,               ''",
        "276,        0800 0000 00000001 0304 00 06 0000000000000000,     ''",
        "0,          02000000,                                           ''",
        "101,        '',                                                 ''",
        "228,        '',                                                 ''"
    })
    void linksThatCarryIp(int linkType, String header, String shown) throws IOException {
        byte[] padded = join(hex(header), IP, hex("deadbeef"));

        assertThat(decode(pcap(linkType, List.of(padded))).texts()).containsExactly(shown + IP_TEXT);
    }

    @Test
    void erfTrustsTheWireLength() throws IOException {
        byte[] padded = join(new byte[8], hex("15 04 0040 0000 002a"), NATIVE, new byte[6]);
        byte[] extended = join(new byte[8], hex("95 04 0fff 0000 002a 8100000000000000 0100000000000000"), NATIVE);
        byte[] sliced = Arrays.copyOf(padded, 16 + 30);
        byte[] other = join(new byte[8], hex("18 04 0010 0000 0000"));

        assertThat(decode(pcap(Captures.ERF, List.of(padded, extended, sliced, other)))
                        .texts())
                .containsExactly(
                        NATIVE_TEXT,
                        NATIVE_TEXT,
                        NATIVE_TEXT + " [cut by the snap length]",
                        "ERF type=24 [unsupported link type]");
    }

    @Test
    void otherTrafficAndOtherLinksGetALineToo() throws IOException {
        List<byte[]> frames = List.of(join(new byte[12], hex("0806")), join(new byte[12], hex("88cc 00")), new byte[5]);

        assertThat(decode(pcap(ETHERNET, frames)).texts())
                .containsExactly("ARP", "Ethernet type=0x88cc len=1", "[truncated]");
        assertThat(decode(pcap(105, List.of(IP))).texts()).containsExactly("link-type=105 [unsupported link type]");
    }

    @Test
    void pcapngWithSeveralSectionsInterfacesAndClocks() throws IOException {
        Decoded decoded = decode(join(pcapng().toArray(byte[][]::new)));

        assertThat(decoded.lines())
                .containsExactly(
                        "1 0.000000 " + IP_TEXT,
                        "2 0.250000 " + IP_TEXT,
                        "3 - " + IP_TEXT,
                        "4 2.500000 " + NATIVE_TEXT,
                        "5 -0.500000 " + NATIVE_TEXT);
        assertThat(decoded.summary()).isEqualTo(new Summary(5, 0, Map.of(), false));
    }

    @Test
    void aCutOffPcapDecodesUpToTheCutAndSaysSo() throws IOException {
        byte[] file = pcap(RAW_IP, List.of(IP, IP, IP));
        for (int length = 4; length <= file.length; length++) {
            Decoded decoded = decode(Arrays.copyOf(file, length));

            int record = 16 + IP.length;
            assertThat(decoded.lines()).hasSize(Math.max(0, length - 24) / record);
            assertThat(decoded.summary().cutOff()).isEqualTo(length < 24 || (length - 24) % record != 0);
        }
    }

    @Test
    void aCutOffPcapngDecodesUpToTheCutAndSaysSo() throws IOException {
        byte[] whole = new byte[0];
        for (byte[] block : pcapng()) {
            List<String> before = whole.length == 0 ? List.of() : decode(whole).lines();
            for (int length = whole.length == 0 ? 4 : 1; length < block.length; length++) {
                Decoded decoded = decode(join(whole, Arrays.copyOf(block, length)));

                assertThat(decoded.lines()).isEqualTo(before);
                assertThat(decoded.summary().cutOff()).isTrue();
            }
            whole = join(whole, block);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                                           | empty
            68656c6c6f0a                                                 | not a pcap or pcapng capture
            0a                                                           | not a pcap or pcapng capture
            1f8b0800                                                     | gzip
            a1b2c3d4 00030000 00000000 00000000 0000ffff 00000001        | pcap version 3
            0a0d0d0a 0000001c 00000000                                   | no byte-order mark
            0a0d0d0a 0000001c 1a2b3c4d 00020000 ffffffff ffffffff 0000001c | pcapng version 2
            """)
    void whatIsNoCaptureIsRefusedWithTheCause(String bytes, String cause) {
        assertThatExceptionOfType(CaptureException.class)
                .isThrownBy(() -> decode(hex(bytes)))
                .withMessageContaining(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            false | 00000000 00000000 ffffffff ffffffff                             | a packet of 4294967295 bytes
            false | 00000000 00000000 7fffff00 7fffff00                             | above the limit of 1048576
            true  | 00000006 7ffffff0 00000000                                      | a block's length, 2147483632
            true  | 00000006 00000000 00000000                                      | a block's length, 0
            true  | 00000099 0000000d 00000000                                      | not a multiple of 4
            true  | 00000099 0000000c 00000010                                      | two lengths differ
            true  | 00000006 00000020 00000000 00000000 00000000 fffffff0 00000001  | too short for its next 4294967280
            true  | 00000006 00000020 00000007 00000000 00000000 00000000 00000000  | names interface 7
            true  | 00000001 00000018 00010000 00000000 0009ffff                    | too short for its next 65536
            """)
    void anAbsurdLengthIsAnErrorAfterTheGoodPackets(boolean pcapng, String tail, String cause) {
        byte[] start = pcapng
                ? join(section(BIG_ENDIAN), link(BIG_ENDIAN, RAW_IP, ""), packet(BIG_ENDIAN, 0, 0, IP))
                : pcap(BIG_ENDIAN, 0xA1B2C3D4, RAW_IP, 999, List.of(IP));
        List<String> lines = new ArrayList<>();

        assertThatExceptionOfType(CaptureException.class)
                .isThrownBy(
                        () -> new CaptureDecoder(lines::add).decode(new ByteArrayInputStream(join(start, hex(tail)))))
                .withMessageContainingAll("damaged before byte", cause);

        assertThat(lines).containsExactly("1 0.000000 " + IP_TEXT);
    }

    @Test
    void noDamageToAFileGivesAnyOtherFailure() throws IOException {
        SplittableRandom random = new SplittableRandom(6);
        byte[] erf = join(new byte[8], hex("15 04 0040 0000 002a"), NATIVE);
        byte[][] files = {join(pcapng().toArray(byte[][]::new)), pcap(Captures.ERF, List.of(erf, erf))};
        int refused = 0;
        for (int i = 0; i < 2_000; i++) {
            byte[] file = files[i % 2].clone();
            for (int j = 0; j < 2; j++) file[random.nextInt(file.length)] = (byte) random.nextInt();
            try {
                decode(file);
            } catch (CaptureException clear) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1, 1_999);
    }

    private static List<byte[]> pcapng() {
        return List.of(
                section(LITTLE_ENDIAN),
                link(LITTLE_ENDIAN, ETHERNET, ""),
                link(LITTLE_ENDIAN, RAW_IP, "0200 0200 6c6f0000 0900 0100 09000000 00000000"), // Nanoseconds.
                packet(LITTLE_ENDIAN, 0, 100_000_000, FRAME),
                block(LITTLE_ENDIAN, 5, body -> body.putLong(0).putInt(0)),
                packet(LITTLE_ENDIAN, 1, 100_250_000_000L, IP),
                block(LITTLE_ENDIAN, 3, body -> body.putInt(FRAME.length).put(FRAME)),
                section(BIG_ENDIAN),
                link(BIG_ENDIAN, 247, "0009 0001 8a000000 000e 0008 0000000000000063"), // 1/1024 s, from second 99.
                packet(BIG_ENDIAN, 0, 3 * 1024 + 512, NATIVE),
                block(
                        BIG_ENDIAN,
                        2,
                        body -> body.putInt(9)
                                .putLong(512)
                                .putInt(42)
                                .putInt(42)
                                .put(NATIVE)));
    }

    private static byte[] section(ByteOrder order) {
        return block(
                order,
                0x0A0D0D0A,
                body -> body.putInt(0x1A2B3C4D)
                        .putChar((char) 1)
                        .putChar((char) 0)
                        .putLong(-1));
    }

    private static byte[] link(ByteOrder order, int type, String options) {
        return block(
                order,
                1,
                body -> body.putChar((char) type).putChar((char) 0).putInt(0).put(hex(options)));
    }

    private static byte[] packet(ByteOrder order, int link, long ticks, byte[] bytes) {
        return block(
                order,
                6,
                body -> body.putInt(link)
                        .putInt((int) (ticks >>> 32))
                        .putInt((int) ticks)
                        .putInt(bytes.length)
                        .putInt(bytes.length)
                        .put(bytes));
    }

    private static byte[] block(ByteOrder order, int type, Consumer<ByteBuffer> body) {
        ByteBuffer out = ByteBuffer.allocate(256).order(order).putInt(type).putInt(0);
        body.accept(out);
        int length = ((out.position() + 3) & ~3) + 4;
        return Arrays.copyOf(out.putInt(4, length).putInt(length - 4, length).array(), length);
    }
}
