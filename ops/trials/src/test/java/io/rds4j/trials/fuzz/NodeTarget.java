package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.NodeAddress;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.RemoteBuffer;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.rdma.Cookies;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Credit;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A whole node, with a socket and a region, hears raw bytes and well-framed nonsense from one of ours or from a kernel,
 * while it sends and time passes. It must keep the bytes round its region, serve an honest peer, and free its memory.
 */
final class NodeTarget implements FuzzTarget {
    private static final int PORT = 4000;
    private static final int REGION_BYTES = 64;
    private static final int MOST_ACTS = 48;
    private static final Duration MOMENT = Duration.ofMillis(1);

    private enum Act {
        DIAL,
        BYTES,
        DATAGRAM,
        CONTROL,
        MAP,
        HANG_UP,
        WAIT,
        NODE_SENDS,
        NODE_USES_RDMA,
        NODE_RECEIVES,
        ACK,
        CREDIT
    }

    private final ByteBuffer guarded = ByteBuffer.allocateDirect(3 * REGION_BYTES);
    private Stage stage;
    private CoreNode node;
    private RdsSocket socket;
    private RdmaCookie cookie;
    private Impostor impostor;
    private long sequence;

    @Override
    public void feed(byte[] input) throws IOException {
        Script script = new Script(input);
        try (Stage opened = new Stage(script.next() % 2 == 0 ? Integer.MAX_VALUE : 53)) {
            stage = opened;
            node = stage.open("node");
            socket = node.bind(PORT);
            socket.setReceiveLimit(512);
            socket.setSendTimeout(Duration.ZERO);
            cookie =
                    Rdma.open(socket, guarded.slice(REGION_BYTES, REGION_BYTES)).cookie();
            impostor = new Impostor(stage);
            int kind = script.next();
            impostor.handshakes = (kind & 1) != 0;
            impostor.features = (kind & 2) == 0 ? Hello.FEATURES : Hello.FEATURES & ~Hello.CREDIT;
            sequence = 0;
            for (int acts = 0; acts < MOST_ACTS && script.hasMore(); acts++) {
                perform(script.oneOf(Act.values()), script);
                stage.pass(MOMENT);
            }
            assertUnharmed();
        }
        assertThat(node.statistics().sendMemory()).isZero();
        assertThat(node.statistics().receiveMemory()).isZero();
    }

    private void perform(Act act, Script script) throws IOException {
        RdsAddress theirs = NodeAddress.parse(Impostor.HOST).port(PORT);
        switch (act) {
            case DIAL -> {
                int how = script.next();
                impostor.handshakes ^= (how & 0x80) != 0;
                impostor.dial(stage.resolveLocal(node.address()), new LaneId(how & 1, how >> 1 & 1), (how & 4) != 0);
            }
            case BYTES -> impostor.write(script.bytes((int) script.number(2)));
            case DATAGRAM -> impostor.write(datagram(script));
            case CONTROL -> impostor.write(control(script));
            case CREDIT -> impostor.write(credit(script));
            case MAP -> impostor.write(Frame.map((char) script.near(PORT)).bytes());
            case ACK ->
                impostor.write(Frame.of(0, 0, 0, Frame.UNSEQUENCED, new byte[0])
                        .withAck(script.near(impostor.heard))
                        .bytes());
            case HANG_UP -> impostor.hangUp(script.next() % 2 == 0);
            case WAIT -> stage.pass(Duration.ofMillis(50L * script.next()));
            case NODE_SENDS -> send(theirs, script.next());
            case NODE_USES_RDMA -> useRdma(socket.remote(theirs, cookie), script.next());
            case NODE_RECEIVES -> socket.recvmsg(new IncomingMessage(ByteBuffer.allocate(64)).timeout(Duration.ZERO));
        }
    }

    /** The longer ones need more credit than a link starts with. */
    private void send(RdsAddress to, int how) throws RdsException {
        ByteBuffer payload = ByteBuffer.allocate(how < 0x80 ? how : 40 * how);
        if (how % 2 == 0) {
            var unused = socket.sendAsync(payload, to);
        } else {
            socket.trySend(payload, to);
        }
    }

    private static void useRdma(RemoteBuffer remote, int how) throws RdsException {
        ByteBuffer local = how % 2 == 0 ? ByteBuffer.allocate(1 + how) : ByteBuffer.allocateDirect(64 * how);
        try {
            var unused = switch (how % 3) {
                case 0 -> remote.readAsync(0, local);
                case 1 -> remote.writeAsync(0, local);
                default -> remote.fetchAndAddAsync(0, 1);
            };
        } catch (RdmaException kernel) {
            assertThat(kernel.outcome()).isEqualTo(RdmaOutcome.UNSUPPORTED);
        } catch (RdsTimeoutException noRoom) { // The impostor has congested the port, or answers nothing.
        }
    }

    private byte[] datagram(Script script) {
        sequence = script.near(sequence + 1);
        byte[] frame = Frame.of(
                        sequence,
                        (char) script.near(PORT),
                        (char) script.near(PORT),
                        script.next(),
                        new byte[4 * script.next()])
                .withAck(script.near(impostor.heard))
                .bytes();
        ByteBuffer.wrap(frame).put(Header.EXTENSIONS, script.bytes(script.next() % 17));
        return frame;
    }

    private byte[] control(Script script) {
        int type = script.next() % (Control.CREDIT_REQUEST + 2);
        int fields = script.next() % 8;
        int data = (int) script.near(9_000) & 0x3FFF;
        ByteBuffer out = Control.put(ByteBuffer.allocate(Control.frameBytes(fields) + data), type, fields, data);
        Header.setAck(out, 0, script.near(impostor.heard));
        for (int i = 0; i < fields; i++) {
            out.putLong(script.near(Cookies.key(cookie), Cookies.address(cookie), impostor.heard, sequence));
        }
        Arrays.fill(out.array(), out.position(), out.limit(), (byte) 0x55);
        return out.array();
    }

    /** Returns grants or requests whose count, ports, flags and amounts may be anything, but are often plausible. */
    private byte[] credit(Script script) {
        boolean grants = script.next() % 2 == 0;
        int fieldsEach = grants ? Credit.GRANT_FIELDS : Credit.REQUEST_FIELDS;
        int entries = script.next() % 4;
        ByteBuffer out = ByteBuffer.allocate(Control.frameBytes(1 + entries * fieldsEach));
        Control.put(out, grants ? Control.CREDIT : Control.CREDIT_REQUEST, 1 + entries * fieldsEach);
        Header.setAck(out, 0, script.near(impostor.heard));
        out.putLong(script.near(entries));
        for (int i = 0; i < entries; i++) {
            out.putLong(script.near(PORT) << Byte.SIZE | script.next());
            for (int field = 1; field < fieldsEach; field++) {
                out.putLong(script.near(Credit.INITIAL_BYTES, RdsSocket.MAX_DATAGRAM_BYTES, Integer.MAX_VALUE));
            }
        }
        return out.array();
    }

    private void assertUnharmed() throws RdsException {
        assertThat(impostor.violation).isNull();
        Rdma.assertBytes(guarded.slice(0, REGION_BYTES), ByteBuffer.allocate(REGION_BYTES));
        Rdma.assertBytes(guarded.slice(2 * REGION_BYTES, REGION_BYTES), ByteBuffer.allocate(REGION_BYTES));
        RdsSocket honest = stage.open("honest").bind(PORT);
        honest.trySend(Traffic.text("x"), node.bind(0).localAddress());
        stage.pass(Duration.ofMillis(100));
        assertThat(honest.sendSummary().count(Delivery.DELIVERED))
                .as("an honest peer's deliveries")
                .isOne();
    }

    /** Each is the size of reads, whether to complete the handshake and to offer credit, and then acts by their numbers, with their choices. */
    @Override
    public List<byte[]> seeds() {
        byte[] hello = ScriptedDialer.hello("raw", new UUID(1, 2), LaneId.FIRST, NodeAddress.parse("10.0.0.2"));
        String datagram = "02 0200 0200 0200 02 08 0200 00";
        String write = "03 0c 03 0008 0000 0200 0300 0008";
        String read = "03 0b 03 0000 0000 0200 0300 0008";
        String add = "03 0d 04 0000 0000 0200 0300 0001 0000";
        String answer = "03 0f 00 0007 0000 03 10 02 0000 0000 0000 0000";
        String grant = "0b 00 01 0200 0200 0200 %02x %s";
        String request = "0b 01 01 0200 0200 0200 %02x %s 0400 0400";
        String credit = "07ff 07fe" + grant.formatted(Credit.CONGESTED, "0000") + grant.formatted(0, "0400")
                + grant.formatted(Credit.RECALL, "0200") + request.formatted(0, "0300") + datagram
                + request.formatted(Credit.RETURNED, "0000") + "09" + grant.formatted(0xff, "01 ffffffffffffffff");
        return Stream.of(
                        "00 01 0000" + credit,
                        "00 03 0000" + credit,
                        "00 00 0000 01" + "%04x".formatted(hello.length)
                                + HexFormat.of().formatHex(hello),
                        "00 00 0000 040000" + datagram + "0705 09 0600 0500",
                        "01 01 0000 0a0000 0801 0802" + datagram + write + read + add + "09 0500 0004",
                        "00 01 0806 0601 040000 0a0000" + answer + "0705 03 03 03 0000 0200 0001 0400 0400 06ff")
                .map(hex -> HexFormat.of().parseHex(hex.replace(" ", "")))
                .toList();
    }
}
