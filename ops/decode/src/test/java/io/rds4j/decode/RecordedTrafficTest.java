package io.rds4j.decode;

import static io.rds4j.decode.Captures.decode;
import static io.rds4j.decode.Captures.file;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.decode.Captures.Decoded;
import io.rds4j.decode.model.Finding;
import io.rds4j.decode.packet.IbPacket;
import io.rds4j.decode.packet.PacketFraming;
import io.rds4j.decode.packet.Packets;
import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.RoceV2Icrc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Linux sent. The counts of packets are those that tshark gives. */
class RecordedTrafficTest {
    @ParameterizedTest
    @CsvSource({"ib-ping, 43", "ib-stress-rdma, 211", "nfs3-rdma, 137"})
    void everyRocePacketParsesPassesItsIcrcAndIsRebuiltByteForByte(String name, int count) throws IOException {
        List<byte[]> roce =
                Captures.ipPackets(name).stream().filter(ip -> ip[9] == 17).toList();
        IbPacket packet = new IbPacket();
        RoceV2Icrc socket = new RoceV2Icrc();

        assertThat(roce).hasSize(count);
        for (byte[] bytes : roce) {
            assertThat(Packets.read(packet, PacketFraming.ROCE_V2_IPV4, bytes)).isNull();
            assertThat(Packets.build(packet, Packets.payload(packet, bytes))).isEqualTo(bytes);

            ByteBuffer udp = ByteBuffer.wrap(bytes).slice(28, bytes.length - 28);
            byte[] from = Arrays.copyOfRange(bytes, 12, 16);
            byte[] to = Arrays.copyOfRange(bytes, 16, 20);
            assertThat(socket.check(udp, udp.limit(), from, packet.sourcePort, to, 4791))
                    .as("with the id hidden")
                    .isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"ib-ping, 3", "nfs3-rdma, 5"})
    void everyCmMessageIsRebuiltFromItsFields(String name, int count) throws IOException {
        List<byte[]> datagrams =
                Captures.ipPackets(name).stream().filter(ip -> ip[28] == 0x64).toList();

        assertThat(datagrams).hasSize(count);
        for (byte[] bytes : datagrams) {
            CmMessage message = CmMessage.parse(ByteBuffer.wrap(bytes), 48, 256);
            CmMessage rebuilt = CmMessage.create(message.type(), message.transactionId());
            rebuilt.set(CmField.LOCAL_ID, message.get(CmField.LOCAL_ID));
            if (message.type() != CmMessage.Type.REQ) rebuilt.set(CmField.REMOTE_ID, message.get(CmField.REMOTE_ID));
            for (CmField field : CmField.values()) {
                if (!field.name().startsWith(message.type() + "_")) continue;
                if (field.byteCount() > 8) {
                    rebuilt.setBytes(field, message.getBytes(field));
                } else {
                    rebuilt.set(field, message.get(field));
                }
            }
            assertThat(rebuilt.bytes()).isEqualTo(Arrays.copyOfRange(bytes, 48, 48 + 256));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "ib-ping, 43",
        "ib-stress-rdma, 220",
        "nfs3-rdma, 137",
        "tcp-echo, 117",
        "tcp-ping-from-higher, 68",
        "tcp-ping-from-lower, 64",
        "tcp-stress, 120"
    })
    void eachPacketHasOneLineAndNoFinding(String name, int packets) throws IOException {
        Decoded decoded = decode(file(name));

        assertThat(decoded.lines()).hasSize(packets);
        assertThat(decoded.summary()).isEqualTo(new Summary(packets, 0, Map.of(), false));
    }

    @Test
    void aConnectionOverRoce() throws IOException {
        Decoded decoded = decode(file("ib-ping"));

        assertThat(decoded.parts())
                .startsWith(
                        "CM REQ id=0x4f3597dc from=192.168.77.10:39826 to=192.168.77.11:18634 qpn=0x11 first-psn=16744722 mtu=1024"
                                + " responder-resources=128 initiator-depth=128 retries=1 rnr-retries=7 ack-timeout=17",
                        "RDS version=3.1 from=192.168.77.10 to=192.168.77.11 minors=0x3 tos=0 ack=0 credits=0");
        assertThat(decoded.lines())
                .contains(
                        "4 0.058839 192.168.77.11:57204 > 192.168.77.10:4791 RoCEv2 SEND_FIRST qp=0x11 psn=16744722 len=1024"
                                + " | RDS congestion-map len=8192 fragment=1",
                        "14 0.063499 192.168.77.10:57204 > 192.168.77.11:4791 RoCEv2 ACKNOWLEDGE qp=0x11 psn=16744726 msn=1");
        assertThat(decoded.parts())
                .containsSubsequence(
                        "CM RTU id=0x4f3597dc peer-id=0xcaa41223",
                        "RDS congestion-map len=8192 fragment=2",
                        "RDS continued congested=none",
                        "RDS ping 59629>0 seq=1 len=0 ack-required",
                        "RDS ack ack=1",
                        "RDS pong 0>59629 seq=1 ack=1 len=0 ack-required");
    }

    @Test
    void rdsIsToldFromNfsWithoutTheConnectionsStart() throws IOException {
        Decoded stress = decode(file("ib-stress-rdma"));

        assertThat(stress.count("RDS ")).as("one for each SEND").isEqualTo(52);
        assertThat(stress.count("cookie-rkey=")).isPositive();
        assertThat(stress.count("rdma-rkey=")).isPositive();
        assertThat(stress.lines()).noneMatch(line -> line.contains("resent"));
        assertThat(decode(file("nfs3-rdma")).parts()).hasSize(5).allMatch(part -> part.startsWith("CM "));
    }

    @Test
    void framesOverTcp() throws IOException {
        Decoded echo = decode(file("tcp-echo"));

        assertThat(echo.count("RDS data 5000>4000")).isEqualTo(5);
        assertThat(echo.count("RDS data 4000>5000")).isEqualTo(5);
        assertThat(echo.lines().get(6)).endsWith("TCP PSH,ACK offset=7240 len=1048 (resent)");
        assertThat(echo.lines().get(13))
                .endsWith("| RDS continued congested=none | RDS probe 1>0 seq=1 len=0 paths=8"
                        + " | RDS probe-reply 0>1 seq=2 len=0 paths=8");
    }

    @Test
    void streamsThatWereAlreadyUpAreReadAndOtherStreamsLeftAlone() throws IOException {
        List<String> segments = decode(file("tcp-stress")).lines().stream()
                .filter(line -> line.contains("offset="))
                .toList();

        assertThat(segments).hasSize(59).allMatch(line -> line.contains("| RDS") == line.contains(":16385"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ib-ping", "tcp-echo"})
    void aSnapLengthIsNoCorruption(String name) throws IOException {
        List<byte[]> packets = Captures.ipPackets(name);
        for (int snapLength = 0; snapLength < 330; snapLength += snapLength < 110 ? 1 : 20) {
            int limit = snapLength;

            Summary summary =
                    decode(Captures.snapped(Captures.RAW_IP, limit, packets)).summary();

            long cut = packets.stream().filter(packet -> packet.length > limit).count();
            assertThat(summary.findings()).as("at %d", limit).isEqualTo(Map.of(Finding.SNAPPED, cut));
        }
        assertThat(decode(Captures.snapped(Captures.RAW_IP, 100, packets)).count("RDS congestion-map"))
                .isPositive();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ib-ping", "tcp-ping-from-lower"})
    void noDamageMakesItFailOrLoseALine(String name) throws IOException {
        List<byte[]> packets = Captures.ipPackets(name);
        SplittableRandom random = new SplittableRandom(5);
        for (int i = 0; i < 150; i++) {
            List<byte[]> damaged =
                    packets.stream().map(packet -> damage(packet, random)).toList();

            assertThat(decode(damaged).lines()).hasSameSizeAs(packets);
        }
    }

    /** RoCE packets mostly get a fresh ICRC, so that the damage reaches the upper layers. */
    private static byte[] damage(byte[] good, SplittableRandom random) {
        if (random.nextInt(4) != 0) return good;
        byte[] bytes = Arrays.copyOf(good, random.nextInt(8) == 0 ? 1 + random.nextInt(good.length) : good.length);
        for (int i = 0; i < 2; i++) bytes[random.nextInt(Math.min(bytes.length, 104))] = (byte) random.nextInt(-2, 70);
        IbPacket packet = new IbPacket();
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        if (packet.readRoute(PacketFraming.ROCE_V2_IPV4, buffer, 0, bytes.length) == null && random.nextInt(4) != 0) {
            packet.seal(buffer);
        }
        return bytes;
    }
}
