package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteBuffer;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A bad frame ends its own connection and disturbs no other. */
@Loopback.NeedsManyAddresses
class MalformedFrameTest {
    // Offsets in a hello's payload.
    private static final int FEATURES_AT = 8;
    private static final int EPOCH_AT = 32;

    @RegisterExtension
    final Rig rig = new Rig();

    private RdsNode node;
    private RdsSocket server;
    private RdsNode bystanderNode;
    private RdsSocket bystander;

    @BeforeEach
    void connectABystander() throws Exception {
        node = rig.open(tcp("127.0.0.2@0"));
        server = bind(node, 4001);
        bystanderNode = rig.open(tcp("127.0.0.3@0"));
        bystander = bind(bystanderNode);
        Traffic.pass(bystander, server.localAddress(), server);
    }

    @AfterEach
    void theBystanderIsUndisturbed() throws Exception {
        Traffic.pass(bystander, server.localAddress(), server);
        assertThat(bystanderNode.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void aMalformedFrameEndsItsStreamBeforeOrAfterTheHello() throws Exception {
        List<byte[]> malformed = List.of(
                data().withLength(RdsSocket.MAX_RECEIVE_BYTES + 1).bytes(),
                data().withLength(Integer.MAX_VALUE).bytes(),
                data().withLength(-1).bytes(),
                data().withChecksum(0x1234).bytes(),
                Traffic.random(1_000, 6),
                "GET / HTTP/1.1\r\nHost: localhost\r\nAccept: text/html\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
        for (byte[] bytes : malformed) {
            for (FrameStream stream : List.of(dial(), sayHello(realHello()))) {
                stream.write(bytes);
                stream.awaitEnd();
            }
        }

        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isEqualTo(2L * malformed.size());
        assertThat(node.statistics().get(Counter.DATAGRAMS_RECEIVED))
                .as("only the bystander's")
                .isEqualTo(1);
    }

    @Test
    void oneOfOurNodesMayNotSendAsMuchAsOraclesKernel() throws Exception {
        FrameStream stream = sayHello(realHello());

        stream.write(Frame.of(1, 4000, 4001, 0, new byte[RdsSocket.MAX_DATAGRAM_BYTES + 1]));

        stream.awaitEnd();
        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isEqualTo(1);
    }

    @Test
    void anAckOfWhatWasNeverSentEndsItsStream() throws Exception {
        FrameStream stream = sayHello(realHello());

        stream.write(data().withAck(Long.MAX_VALUE));

        stream.awaitEnd();
        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isEqualTo(1);
    }

    @Test
    void rdmaFramesThatBreakTheRulesEndTheirStreamAndTouchNothing() throws Exception {
        ByteBuffer memory = Rdma.direct(32 << 20, 1);
        long cookie = Rdma.open(server, memory).cookie().value();
        long address = cookie >>> 32;
        Frame read = rdma(Control.READ, cookie, address, memory.capacity());
        List<Frame[]> cases = List.of(
                new Frame[] {rdma(Control.DATA, 1)},
                new Frame[] {rdma(Control.RESULT, 0, 0)},
                new Frame[] {rdma(Control.SWAP, cookie, address, 0, 0)},
                new Frame[] {rdma(Control.WRITE, cookie, address, 7, 0)},
                new Frame[] {rdma(Control.WRITE, cookie, address, -1)},
                Collections.nCopies(100, read).toArray(Frame[]::new));
        long errors = 0;
        for (Frame[] frames : cases) {
            sayHello(realHello()).write(frames);
            long expected = ++errors;
            Await.until("the stream is ended", () -> node.statistics().get(Counter.PROTOCOL_ERRORS) == expected);
        }
        Rdma.assertBytes(memory, Rdma.direct(32 << 20, 1));
    }

    @Test
    void aPeerWithoutTheFeatureIsSentNoRdmaAndMaySendNone() throws Exception {
        byte[] hello = realHello().payload();
        ByteBuffer.wrap(hello).putLong(FEATURES_AT, 0);
        FrameStream stream = sayHello(control(hello));
        stream.write(data());
        RemoteBuffer remote = server.remote(server.receive().source(), new RdmaCookie(1));
        Rdma.assertEndsAs(RdmaOutcome.UNSUPPORTED, () -> remote.fetchAndAdd(0, 1));
        stream.write(rdma(Control.READ, 1, 0, 1));
        stream.awaitEnd();
        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isOne();
    }

    private static Frame rdma(int type, long... fields) {
        ByteBuffer payload = ByteBuffer.allocate(1 + fields.length * Long.BYTES).put((byte) type);
        payload.asLongBuffer().put(fields);
        return control(payload.array());
    }

    @Test
    void whatALaterVersionAddsIsIgnored() throws Exception {
        byte[] hello = realHello().payload();
        byte[] later = Arrays.copyOf(hello, hello.length + 20);
        ByteBuffer.wrap(later).putLong(FEATURES_AT, ~Hello.SECRET);
        FrameStream stream = sayHello(control(later));

        stream.write(control(new byte[] {99, 1, 2, 3}), data());

        assertThat(server.receive().bytes()).hasSize(5);
        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isZero();
    }

    @Test
    void aStreamThatEndsInsideTheHelloMakesNoPeer() throws Exception {
        byte[] hello = realHello().bytes();
        for (int length = 0; length < hello.length; length++) {
            try (FrameStream stream = dial()) {
                stream.write(Arrays.copyOf(hello, length));
                stream.shutdownOutput();
                stream.awaitEnd();
            }
        }
        assertThat(node.peers()).hasSize(1);
    }

    @Test
    void aHelloWithFieldsMissingEndsItsStream() throws Exception {
        byte[] hello = realHello().payload();
        // A much shorter frame has no magic number, so it is no hello at all.
        for (int length = 8; length < hello.length; length++) {
            try (FrameStream stream = dial()) {
                stream.write(control(Arrays.copyOf(hello, length)));
                stream.awaitEnd();
            }
        }
        assertThat(node.peers()).hasSize(1);
    }

    @Test
    void aHelloWithAnyByteDamagedHarmsNoOtherPeerAndItsNameStaysText() throws Exception {
        byte[] hello = realHello().payload();
        for (int at = 0; at < hello.length; at++) {
            for (byte value : new byte[] {0x1B, (byte) 0xFF}) {
                byte[] damaged = hello.clone();
                damaged[at] = value;
                try (FrameStream stream = dial()) {
                    stream.write(control(damaged));
                    stream.shutdownOutput();
                    stream.awaitEnd();
                }
            }
        }
        assertThat(node.peers())
                .allSatisfy(peer -> assertThat(peer.name() + peer.lastFailure()).doesNotContainPattern("\\p{Cntrl}"));
    }

    @Test
    void aSilentStreamHoldsNobodyUp() throws Exception {
        FrameStream stalled = dial();
        stalled.write(
                Arrays.copyOf(data().withLength(RdsSocket.MAX_DATAGRAM_BYTES).bytes(), Frame.HEADER_BYTES));
        dial();

        Traffic.pass(bind(rig.open(tcp())), server.localAddress(), server);
    }

    private static Frame data() {
        return Frame.of(1, 4000, 4001, 0, new byte[5]);
    }

    private static Frame control(byte[] payload) {
        return Frame.of(0, 0, 0, Frame.UNSEQUENCED, payload);
    }

    /** Dials and finishes the handshake, as one of our nodes would. */
    private FrameStream sayHello(Frame hello) throws IOException {
        FrameStream stream = dial();
        stream.write(hello);
        long offered = ByteBuffer.wrap(stream.read().payload()).getLong(EPOCH_AT);
        byte[] confirmation = new byte[1 + 2 * Long.BYTES];
        ByteBuffer.wrap(confirmation).put((byte) Control.CONFIRM).putLong(1).putLong(offered);
        stream.write(control(confirmation));
        assertThat(stream.read().isMap()).isTrue();
        return stream;
    }

    private FrameStream dial() throws IOException {
        return rig.own(FrameStream.dial(
                "127.0.0.1", node.address().host(), node.address().nodePort()));
    }

    /** Has a real node dial a plain socket, and returns its first frame. */
    private Frame realHello() throws IOException {
        try (ServerSocket listener = FrameStream.listen("127.0.0.1", 0);
                RdsNode speaker = tcp().linger(Duration.ZERO).open()) {
            RdsSocket socket = bind(speaker);
            socket.send(text("x"), new NodeAddress("127.0.0.1", listener.getLocalPort()).port(4001));
            try (FrameStream stream = FrameStream.accept(listener)) {
                return stream.read();
            } finally {
                socket.close(Duration.ZERO);
            }
        }
    }
}
