package io.rds4j.decode;

import static io.rds4j.ib.packet.Samples.hex;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.decode.packet.IbPacket;
import io.rds4j.decode.packet.PacketFraming;
import io.rds4j.decode.packet.Packets;
import io.rds4j.decode.rpc.RpcOverVerbs;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.rpc.marshal.Recording;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class RpcOverVerbsTest {
    private static final int WHOLE = 65535;
    private static final int FIRST_CALL = 4;

    /** The recording up to its first call, after which a test adds packets of its own. */
    private final List<byte[]> wire = new ArrayList<>(Recording.PACKETS.subList(0, FIRST_CALL));

    private final IbPacket next = recorded(FIRST_CALL);

    @Test
    void whatLinuxSent() throws IOException {
        List<String> lines = decode(Recording.PACKETS, WHOLE);

        assertThat(lines).filteredOn(line -> line.contains("xid=")).hasSize(38);
        assertThat(lines).noneMatch(line -> line.endsWith("]"));
        assertThat(lines.get(0)).endsWith("| RPC-over-RDMA send-size=4096 receive-size=4096 accepts-invalidate");
        assertThat(lines.get(65))
                .endsWith("| RPC-over-RDMA MSG xid=0x2eb6ab28 credits=64 write=0xcc6:0x2eb6ab28c3750000+19893"
                        + " | RPC reply");
        assertThat(lines.get(78))
                .endsWith("| RPC-over-RDMA MSG xid=0x31b6ab28 credits=128 read[112]=0x832:0x31b6ab28c378c000+19898"
                        + " | RPC call program=100003 version=3 procedure=7");
        assertThat(lines.get(118))
                .endsWith("| RPC-over-RDMA NOMSG xid=0x34b6ab28 credits=64 reply=0xb47:0x34b6ab28c38c6800+124,"
                        + "0xaef:0x34b6ab28153ec000+468,0x929:0x34b6ab28c38c687c+0");
    }

    @Test
    void itIsRecognisedWithoutTheConnectionsStart() throws IOException {
        assertThat(decode(Recording.PACKETS.subList(69, Recording.size()), WHOLE))
                .filteredOn(line -> line.contains("| RPC-over-RDMA"))
                .hasSize(15);
    }

    @Test
    void aSnapLengthIsNotMalformed() throws IOException {
        for (int snapLength = 40; snapLength < 130; snapLength += 3) {
            assertThat(decode(Recording.PACKETS, snapLength)).noneMatch(line -> line.contains("malformed"));
        }
    }

    @Test
    void errorsAndMalformedHeaders() throws IOException {
        add(Opcode.SEND_ONLY, hex("00000004 00000001 00000040 00000004 00000002"));
        add(Opcode.SEND_ONLY, hex("00000005 00000001 00000040 00000004 00000001 00000002 00000003"));
        add(Opcode.SEND_ONLY, hex("00000006 00000001 00000040 00000000 00000000 00000001 ffffffff"));
        add(Opcode.SEND_ONLY, hex("0000"));

        assertThat(added())
                .containsExactly(
                        "RPC-over-RDMA ERR_CHUNK xid=0x4 credits=64",
                        "RPC-over-RDMA ERR_VERS xid=0x5 credits=64 lowest=2 highest=3",
                        "RPC-over-RDMA xid=0x6 (4294967295 segments exceed the limit of 1024)"
                                + " [malformed RPC-over-RDMA header]",
                        "RPC-over-RDMA (a message of 2 bytes is shorter than a header)"
                                + " [malformed RPC-over-RDMA header]");
    }

    @Test
    void aLongHeaderShowsOnThePacketThatEndsIt() throws IOException {
        byte[] send = hex("00000009 00000001 00000040 00000001 00000000 00000000 00000001 00000082"
                + "0000000a 00000004 00000000 00000010".repeat(130));
        add(Opcode.SEND_FIRST, Arrays.copyOfRange(send, 0, 1024));
        add(Opcode.SEND_MIDDLE, Arrays.copyOfRange(send, 1024, 2048));
        add(Opcode.SEND_LAST, Arrays.copyOfRange(send, 2048, send.length));

        assertThat(added())
                .containsExactly(
                        "", "", "RPC-over-RDMA NOMSG xid=0x9 credits=64 reply=" + "0xa:0x10+4,".repeat(16) + "+114");
    }

    private void add(int opcode, byte[] payload) {
        next.transport.opcode = opcode;
        next.transport.psn++;
        wire.add(Packets.build(next, payload));
    }

    /** What the added packets carry. */
    private List<String> added() throws IOException {
        return decode(wire, WHOLE).stream()
                .skip(FIRST_CALL)
                .map(line -> line.replaceFirst("[^|]*(\\| )?", ""))
                .toList();
    }

    private static List<String> decode(List<byte[]> packets, int snapLength) throws IOException {
        ByteBuffer file = ByteBuffer.allocate(1 << 16);
        file.put(hex("a1b2c3d4 00020004 00000000 00000000 0000ffff 00000065"));
        for (byte[] packet : packets) {
            int kept = Math.min(packet.length, snapLength);
            file.putLong(0).putInt(kept).putInt(packet.length).put(packet, 0, kept);
        }
        List<String> lines = new ArrayList<>();
        new CaptureDecoder(lines::add, new RpcOverVerbs())
                .decode(new ByteArrayInputStream(file.array(), 0, file.position()));
        return lines;
    }

    private static IbPacket recorded(int number) {
        IbPacket packet = new IbPacket();
        Packets.read(packet, PacketFraming.ROCE_V2_IPV4, Recording.PACKETS.get(number - 1));
        return packet;
    }
}
