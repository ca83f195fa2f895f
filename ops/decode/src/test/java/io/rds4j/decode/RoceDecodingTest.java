package io.rds4j.decode;

import static io.rds4j.decode.Captures.decode;
import static io.rds4j.decode.Captures.flipped;
import static io.rds4j.decode.Captures.join;
import static io.rds4j.decode.Captures.pcap;
import static io.rds4j.ib.packet.Samples.hex;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.wire.Header;
import io.rds4j.decode.Captures.Decoded;
import io.rds4j.decode.model.Finding;
import io.rds4j.decode.packet.IbPacket;
import io.rds4j.decode.packet.InternetChecksum;
import io.rds4j.decode.packet.PacketFraming;
import io.rds4j.decode.packet.Packets;
import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.Samples;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two nodes that share an address, on ports of their own. */
class RoceDecodingTest {
    private static final int MTU = 1024;
    private static final String FLOW = "127.0.0.1:7001 > 127.0.0.1:7002 RoCEv2 ";

    private final IbPacket packet = onPorts(7001, 7002);
    private final List<byte[]> wire = new ArrayList<>();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0x0B | 0    | WRITE_ONLY_IMMEDIATE qp=0x11 psn=0 va=0x1000 rkey=0xfffffff0 total=2147483648 immediate=0x7 len=0
            0x0C | 0    | READ_REQUEST qp=0x11 psn=0 va=0x1000 rkey=0xfffffff0 total=2147483648
            0x13 | 0    | COMPARE_AND_SWAP qp=0x11 psn=0 va=0x1000 rkey=0xfffffff0 compare=0x2 swap=0x1
            0x14 | 0    | FETCH_AND_ADD qp=0x11 psn=0 va=0x1000 rkey=0xfffffff0 add=0x1
            0x12 | 0x1F | ATOMIC_ACKNOWLEDGE qp=0x11 psn=0 msn=9 original=0x3
            0x11 | 0x05 | ACKNOWLEDGE qp=0x11 psn=0 credit-code=5 msn=9
            0x11 | 0x2C | ACKNOWLEDGE qp=0x11 psn=0 RNR timer-code=12 msn=9
            0x11 | 0x60 | ACKNOWLEDGE qp=0x11 psn=0 NAK=sequence-error msn=9
            0x11 | 0x62 | ACKNOWLEDGE qp=0x11 psn=0 NAK=access-error msn=9
            0x17 | 0    | SEND_ONLY_INVALIDATE qp=0x11 psn=0 invalidate=0x8 len=0
            0x24 | 0    | UC_SEND_ONLY qp=0x11 psn=0 len=0
            """)
    void extensionHeaders(int opcode, int syndrome, String text) throws IOException {
        TransportHeaders headers = packet.transport;
        headers.syndrome = syndrome;
        headers.remoteAddress = 0x1000;
        headers.remoteKey = -16;
        headers.transferLength = 1 << 31;
        headers.swapOrAdd = 1;
        headers.compare = 2;
        headers.original = 3;
        headers.immediate = 7;
        headers.invalidateKey = 8;
        headers.msn = 9;

        assertThat(decode(List.of(next(opcode, new byte[0]))).texts()).containsExactly(FLOW + text);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ROCE_V2_IPV6 | 1   | 86dd | [fe80::1]:4791 > [fe80::2]:4791 RoCEv2             | [bad ICRC]
            ROCE_V1      | 1   | 8915 | fe80::1 > fe80::2 RoCEv1 hops=64                   | [bad ICRC]
            INFINIBAND   | 247 |      | lid:0 > lid:0 InfiniBand vl=0 sl=0 sgid=fe80::1 dgid=fe80::2 hops=64 | [bad ICRC] [bad VCRC]
            """)
    void otherFramingsAreCheckedToo(PacketFraming framing, int linkType, String type, String route, String findings)
            throws IOException {
        IbPacket other = Packets.between(framing, "fe80::1", "fe80::2");
        other.hasGlobalRoute = true;
        other.transport.opcode = Opcode.SEND_ONLY;
        byte[] link = type == null ? new byte[0] : join(new byte[12], hex(type));
        byte[] good = join(link, Packets.build(other, Frames.sealed(Frames.data(1, 8))));
        byte[] tooLong = flipped(good, link.length + 4 + (type == null ? 8 : 0));

        Decoded decoded = decode(pcap(linkType, List.of(good, flipped(good, good.length - 9), tooLong)));

        String text = route + " SEND_ONLY qp=0x0 psn=0 len=56 ";
        assertThat(decoded.texts()).startsWith(text + "| RDS data 4000>4001 seq=1 len=8", text + findings);
        assertThat(decoded.texts().get(2)).contains("[no ICRC to be found]");
        assertThat(decoded.summary().corrupt()).isEqualTo(2);
    }

    @Test
    void aFlowOnceRecognisedStaysSoWhileOtherUdpIsLeftAlone() throws IOException {
        byte[] good = next(Opcode.SEND_ONLY, new byte[8]);
        byte[] garbled = good.clone();
        Arrays.fill(garbled, 28, 40, (byte) 0x40);

        Decoded decoded = decode(List.of(garbled, good, garbled));

        assertThat(decoded.texts().get(0)).isEqualTo("127.0.0.1:7001 > 127.0.0.1:7002 UDP len=24");
        assertThat(decoded.texts().get(2)).startsWith(FLOW + "OPCODE_0x40").endsWith("[bad ICRC] [unsupported opcode]");
        assertThat(decoded.summary().corrupt()).isEqualTo(1);
    }

    @Test
    void aCorruptFirstPacketIsRecognisedByItsShape() throws IOException {
        Summary summary = decode(List.of(flipped(next(Opcode.SEND_ONLY, new byte[8]), 44)))
                .summary();

        assertThat(summary.findings()).isEqualTo(Map.of(Finding.BAD_ICRC, 1L));
    }

    @Test
    void randomUdpIsNotRoce() throws IOException {
        SplittableRandom random = new SplittableRandom(7);
        byte[] headers = Arrays.copyOf(next(Opcode.SEND_ONLY, new byte[48]), 28);
        for (int i = 0; i < 2_000; i++) wire.add(join(headers, Samples.bytes(random, 64)));

        assertThat(decode(wire).texts()).allMatch(text -> text.endsWith("UDP len=64"));
    }

    @Test
    void anIcrcForIdZeroIsNotedAndIsNoFault() throws IOException {
        ByteBuffer ip = ByteBuffer.wrap(next(Opcode.SEND_ONLY, new byte[8]));
        ip.putChar(4, (char) 0x1234).putChar(10, (char) 0).putChar(10, (char) ~InternetChecksum.sum(ip, 0, 20, 0));

        Decoded decoded = decode(List.of(ip.array()));

        assertThat(decoded.texts())
                .containsExactly(FLOW + "SEND_ONLY qp=0x11 psn=0 len=8 (ICRC right only for IP id 0)");
        assertThat(decoded.summary().findings()).isEmpty();
    }

    @Test
    void anUnfinishedChecksumPassesAndAWrongOneDoesNot() throws IOException {
        packet.hasUdpChecksum = true;
        byte[] finished = next(Opcode.SEND_ONLY, new byte[8]);
        // 0x7f00 + 1, twice, the protocol and the length.
        byte[] unfinished = ByteBuffer.wrap(finished.clone())
                .putChar(26, (char) (0xFE02 + 17 + 32))
                .array();

        assertThat(decode(List.of(finished, unfinished)).summary().findings()).isEmpty();
        assertThat(decode(List.of(flipped(finished, 26), flipped(finished, 8))).summary())
                .isEqualTo(new Summary(2, 2, Map.of(Finding.BAD_UDP_CHECKSUM, 1L, Finding.BAD_IP_CHECKSUM, 1L), false));
    }

    @Test
    void fragmentsAreCountedAcrossAcksAndThePsnWrap() throws Exception {
        connect(0xFFFFFD);
        List<byte[]> fragments = fragments(Frames.data(7, 9000));
        send(fragments.get(0));
        send(Frames.sealed(Frames.of(0, out -> Header.setAck(out, Header.put(out, 0, 0, 0, 0, 0), 5))));
        fragments.subList(1, 3).forEach(this::send);
        fragments(Frames.map(4000, 65535)).forEach(this::send);
        send(Frames.sealed(Frames.hello("n".repeat(500))));

        Decoded decoded = decode(wire);

        assertThat(decoded.parts())
                .filteredOn(part -> !part.matches("CM.*|RDS (continued|continued to-come.*|version.*)"))
                .containsExactly(
                        "RDS data 4000>4001 seq=7 len=9000 fragment=1",
                        "RDS ack ack=5",
                        "RDS data 4000>4001 seq=7 len=9000 fragment=2",
                        "RDS data 4000>4001 seq=7 len=9000 fragment=3",
                        "RDS congestion-map len=8192 fragment=1",
                        "RDS congestion-map len=8192 fragment=2",
                        "RDS continued congested=4000,65535",
                        "RDS hello len=555 name=\"" + "n".repeat(500)
                                + "\" incarnation=00000000-0000-0001-0000-000000000002 epoch=0x3 echo=0x4 path=0");
        assertThat(decoded.lines()).noneMatch(line -> line.contains("resent") || line.contains("["));
    }

    @Test
    void ourOwnNodesFitEachFragmentToAPacket() throws Exception {
        connect(0);
        byte[] map = Frames.sealed(Frames.map(65535));
        for (int at = Header.BYTES; at < map.length; at += 4048) {
            byte[] data = Arrays.copyOfRange(map, at, Math.min(map.length, at + 4048));
            wire.add(next(Opcode.SEND_ONLY, join(Arrays.copyOf(map, Header.BYTES), data)));
        }

        assertThat(decode(wire).parts())
                .endsWith(
                        "RDS congestion-map len=8192 fragment=1 to-come=4144",
                        "RDS congestion-map len=8192 fragment=2 to-come=96",
                        "RDS congestion-map len=8192 fragment=3 congested=65535");
    }

    @Test
    void aResendLeavesTheCountAloneAndALossSuspendsItUntilTheNextFrame() throws Exception {
        connect(100);
        fragments(Frames.data(1, 8200)).forEach(this::send);
        fragments(Frames.data(2, 4100)).forEach(this::send);
        List<byte[]> resent = new ArrayList<>(wire);
        resent.add(2 + 7, wire.get(2));
        List<byte[]> lossy = new ArrayList<>(wire);
        lossy.remove(2 + 5);

        assertThat(fragmentNumbers(resent)).containsExactly("1 1", "1 2", "1 ?", "1 3", "2 1", "2 2");
        assertThat(decode(resent).lines())
                .filteredOn(line -> line.contains("(resent or late)"))
                .hasSize(1);
        assertThat(fragmentNumbers(lossy)).containsExactly("1 1", "1 ?", "2 1", "2 2");
    }

    private static List<String> fragmentNumbers(List<byte[]> packets) throws IOException {
        Decoded decoded = decode(packets);
        assertThat(decoded.summary().findings()).isEmpty();
        return decoded.parts().stream()
                .filter(part -> part.contains("fragment="))
                .map(part -> part.replaceAll(".*seq=(.*) len.*fragment=", "$1 "))
                .toList();
    }

    @Test
    void theRequestMarksAConnectionAsRdsSoEvenItsFirstHeaderIsChecked() throws Exception {
        connect(0);
        send(flipped(Frames.sealed(Frames.data(1, 8)), 7));
        send(new byte[20]);
        send(Arrays.copyOf(Frames.sealed(Frames.data(2, 100)), 60));

        Summary summary = decode(wire).summary();

        assertThat(summary)
                .isEqualTo(new Summary(5, 1, Map.of(Finding.BAD_RDS_CHECKSUM, 1L, Finding.MALFORMED_RDS, 2L), false));
    }

    @Test
    void theOtherCmMessages() throws IOException {
        manage(
                packet,
                CmMessage.create(CmMessage.Type.REJ, 1)
                        .set(CmField.REJ_REASON, 28)
                        .setBytes(CmField.REJ_PRIVATE_DATA, hex("01")));
        manage(
                packet,
                CmMessage.create(CmMessage.Type.MRA, 1)
                        .set(CmField.MRA_MESSAGE, 1)
                        .set(CmField.MRA_SERVICE_TIMEOUT, 24));
        manage(packet, CmMessage.create(CmMessage.Type.DREQ, 1).set(CmField.DREQ_REMOTE_QPN, 0x12));
        manage(packet, CmMessage.create(CmMessage.Type.DREP, 1).set(CmField.LOCAL_ID, -1));
        manage(packet, CmMessage.create(CmMessage.Type.REQ, 1).set(CmField.REQ_SERVICE_ID, 0x1234));
        wire.add(Packets.build(packet, Arrays.copyOf(hex("01030201"), 256)));

        assertThat(decode(wire).parts())
                .map(part -> part.replaceAll(" qpn=.*", ""))
                .containsExactly(
                        "CM REJ id=0x0 peer-id=0x0 of=REQ reason=28 (refused by the application) private=01",
                        "CM MRA id=0x0 peer-id=0x0 of=REP timeout=24",
                        "CM DREQ id=0x0 peer-id=0x0 peer-qpn=0x12",
                        "CM DREP id=0xffffffff peer-id=0x0",
                        "CM REQ id=0x0 service=0x1234",
                        "MAD class=0x3 method=0x1 attribute=0x0");
    }

    @ParameterizedTest
    @CsvSource({"1, secret-ask, 7002", "2, secret-proof, 18634"})
    void aRequestThatProvesTheSecretIsRds(int step, String name, int port) throws Exception {
        InetAddress host = InetAddress.getByAddress(Samples.ip("127.0.0.1"));
        String challenge = "ab".repeat(16);
        byte[] data =
                hex("726473346a2d636d ff0%1$d 08 0000000000 %2$s ff0%1$d 000000000000 %2$s".formatted(step, challenge));
        manage(
                packet,
                CmMessage.create(CmMessage.Type.REQ, 1)
                        .set(CmField.REQ_SERVICE_ID, IpCmHeader.serviceId(port))
                        .setBytes(CmField.REQ_PRIVATE_DATA, new IpCmHeader(7001, host, host, data).encode()));

        assertThat(decode(wire).parts()).last().isEqualTo("RDS " + name + " tos=8 challenge=" + challenge);
    }

    private static IbPacket onPorts(int from, int to) {
        IbPacket packet = Packets.between(PacketFraming.ROCE_V2_IPV4, "127.0.0.1", "127.0.0.1");
        packet.sourcePort = from;
        packet.destinationPort = to;
        packet.transport.destinationQp = 0x11;
        return packet;
    }

    /** Both queue pairs have the same number, so only the ports tell them apart. */
    private void connect(int firstPsn) throws Exception {
        InetAddress host = InetAddress.getByAddress(Samples.ip("127.0.0.1"));
        byte[] rds = hex("7f000001 7f000001 0301 0003");
        manage(
                onPorts(7001, 7002),
                CmMessage.create(CmMessage.Type.REQ, 1)
                        .set(CmField.LOCAL_ID, 5)
                        .set(CmField.REQ_SERVICE_ID, IpCmHeader.serviceId(7002))
                        .set(CmField.REQ_QPN, 0x11)
                        .set(CmField.REQ_STARTING_PSN, 0x5000)
                        .setBytes(CmField.REQ_PRIVATE_DATA, new IpCmHeader(7001, host, host, rds).encode()));
        manage(
                onPorts(7002, 7001),
                CmMessage.create(CmMessage.Type.REP, 1)
                        .set(CmField.REMOTE_ID, 5)
                        .set(CmField.REP_QPN, 0x11)
                        .set(CmField.REP_STARTING_PSN, firstPsn)
                        .setBytes(CmField.REP_PRIVATE_DATA, rds));
        packet.transport.psn = firstPsn;
    }

    private void manage(IbPacket along, CmMessage message) {
        along.transport.opcode = Opcode.UD_SEND;
        along.transport.destinationQp = UdRules.GSI_QP;
        wire.add(Packets.build(along, message.bytes()));
    }

    private static List<byte[]> fragments(byte[] frame) {
        byte[] header = Frames.sealed(Arrays.copyOf(frame, Header.BYTES));
        List<byte[]> fragments = new ArrayList<>();
        for (int at = Header.BYTES; at < frame.length; at += 4096) {
            fragments.add(join(header, Arrays.copyOfRange(frame, at, Math.min(frame.length, at + 4096))));
        }
        return fragments;
    }

    private void send(byte[] message) {
        for (int at = 0; at < message.length; at += MTU) {
            boolean last = at + MTU >= message.length;
            int opcode = at == 0
                    ? (last ? Opcode.SEND_ONLY : Opcode.SEND_FIRST)
                    : (last ? Opcode.SEND_LAST : Opcode.SEND_MIDDLE);
            wire.add(next(opcode, Arrays.copyOfRange(message, at, Math.min(message.length, at + MTU))));
        }
    }

    private byte[] next(int opcode, byte[] payload) {
        packet.transport.opcode = opcode;
        byte[] bytes = Packets.build(packet, payload);
        packet.transport.psn++;
        return bytes;
    }
}
