package io.rds4j.core.kernel;

import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import io.rds4j.ControlMessage;
import io.rds4j.ControlMessage.FetchAndAdd;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.Delivery;
import io.rds4j.PeerEvent;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RegionOption;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What holds towards a kernel whichever address is lower. A subclass says who opens the stream. */
@Loopback.NeedsManyAddresses
abstract class KernelPeerContract {
    static final int PORT = 4000;

    @RegisterExtension
    final Rig rig = new Rig();

    RdsNode node;
    RdsSocket socket;
    MockKernel kernel;
    RdsAddress to;

    abstract boolean isKernelLower();

    /** Returns a stream that the lower address has opened because the kernel has something to send. */
    abstract FrameStream open() throws IOException;

    /** Returns the stream that follows a broken one. */
    abstract FrameStream reopen() throws IOException;

    @BeforeEach
    void openBothEnds() throws IOException {
        // Both ends need the kernel's TCP port, so each process and test takes loopback addresses of its own.
        String subnet = Loopback.subnet();
        // As signed bytes, and as text, these two compare the wrong way round.
        String lower = subnet + "9";
        String higher = subnet + "200";
        node = rig.open(tcp(isKernelLower() ? higher : lower));
        socket = bind(node, PORT);
        kernel = new MockKernel(isKernelLower() ? lower : higher, node.address().host());
        to = kernel.address(MockKernel.PORT);
    }

    @AfterEach
    void closeTheKernel() throws IOException {
        kernel.close();
    }

    /** Brings the path up, and returns once the node has taken a datagram from it. */
    void connect(int... congestedPorts) throws IOException {
        kernel.adopt(open(), congestedPorts);
        sync();
    }

    /** Returns once the node has handled all that the kernel wrote. */
    void sync() throws IOException {
        kernel.send(MockKernel.PORT, PORT, "sync");
        assertThat(socket.receive().text()).isEqualTo("sync");
    }

    @Test
    void rdmaFailsAsSoonAsThePeerIsKnownToBeAKernel() throws Exception {
        RdmaCookie cookie = new RdmaCookie(1);
        Rdma.send(socket, to, "never", FetchAndAdd.of(cookie, 0, 1).with(1), new ReceiptRequest(2));
        socket.send(Traffic.text("plain"), to);
        kernel.adopt(reopen());
        assertThat(Rdma.notifications(socket, 2))
                .containsExactly(
                        new Receipt(2, Delivery.OPERATION_FAILED), new RdmaStatus(1, RdmaOutcome.UNSUPPORTED, 0));
        assertThat(kernel.acknowledge(1).get(0).text()).isEqualTo("plain");
        Rdma.assertEndsAs(
                RdmaOutcome.UNSUPPORTED, () -> socket.remote(to, cookie).read(0, ByteBuffer.allocate(1)));
        Rdma.assertEndsAs(RdmaOutcome.UNSUPPORTED, () -> socket.getRegionFor(to, Rdma.direct(1, 1), RegionOption.READ));
        node.resetConnections();
        Rdma.assertEndsAs(
                RdmaOutcome.UNSUPPORTED,
                () -> Rdma.send(socket, to, "", new ControlMessage.RdmaMap(Rdma.direct(1, 1), RegionOption.READ)));
    }

    @Test
    void everyPathAndTypeOfServiceSharesTheOneStream() throws Exception {
        List<RdsSocket> sockets = new ArrayList<>();
        for (int path = 1; path <= 3; path++) {
            RdsSocket other = bind(node);
            other.setPath(path);
            other.setTypeOfService(path * 4);
            sockets.add(other);
            other.send(text("early"), to);
        }
        kernel.adopt(reopen());
        assertThat(kernel.acknowledge(3)).extracting(Frame::text).containsOnly("early");

        for (RdsSocket other : sockets) {
            other.send(text("late"), to);
            assertThat(kernel.acknowledge(1)).extracting(Frame::text).containsExactly("late");
            Traffic.drain(other);
        }
        assertThat(node.statistics().get(Counter.CONNECTS)).isOne();
    }

    @Test
    void aProbeTimesTheRoundTripByAPing() throws Exception {
        connect();
        assertThat(node.peers().get(0).roundTripTime()).isEmpty();

        node.probe();
        kernel.pong(kernel.nextPing());
        sync();

        assertThat(node.peers().get(0).roundTripTime().orElseThrow()).isPositive();
    }

    @Test
    void aResetOnRequestReadsUntilTheKernelEndsTheStream() throws Exception {
        connect();

        assertThat(node.resetConnections()).isOne();
        kernel.stream().awaitEnd();
        sync();

        kernel.stream().close();
        kernel.adopt(reopen());
        sync();
    }

    @Test
    void aPeerWhoseFirstFrameIsAMapIsAKernel() throws Exception {
        Events events = Events.of(node);
        kernel.adopt(open());
        kernel.send(MockKernel.PORT, PORT, "hello");

        Datagram datagram = socket.receive();
        assertThat(datagram.text()).isEqualTo("hello");
        assertThat(datagram.source()).isEqualTo(to);
        assertThat(events.await(PeerEvent.Kind.UP).peer().isKernel()).isTrue();
        assertThat(kernel.peersMap().payload()).containsOnly(0);
    }

    @Test
    void everyWholeFrameIsDeliveredThoughTheKernelWritesAndClosesAtOnce() throws Exception {
        Frame[] frames = new Frame[102];
        Arrays.setAll(frames, i -> i == 0 ? Frame.map() : kernel.message(MockKernel.PORT, PORT, "number " + i));
        frames[101].withLength(1_000);
        try (FrameStream stream = open()) {
            stream.write(frames);
        }

        for (int i = 1; i <= 100; i++) {
            assertThat(socket.receive().text()).isEqualTo("number " + i);
        }
        kernel.adopt(reopen());
        sync();
    }

    @Test
    void aDuplicateNeedsBothTheFlagAndALowNumber() throws Exception {
        kernel.adopt(open());
        kernel.stream().write(numbered(5, 0, "first"), numbered(9, 0, "after a gap"));
        assertThat(socket.receive().text()).isEqualTo("first");
        assertThat(socket.receive().text()).isEqualTo("after a gap");
        kernel.stream().reset();

        kernel.adopt(reopen());
        kernel.stream()
                .write(
                        numbered(5, Frame.RETRANSMITTED, "duplicate"),
                        numbered(9, Frame.RETRANSMITTED, "duplicate"),
                        numbered(10, Frame.RETRANSMITTED, "flagged but new"),
                        numbered(1, 0, "low but unflagged"),
                        numbered(2, Frame.RETRANSMITTED, "new since the step back"));

        assertThat(socket.receive().text()).isEqualTo("flagged but new");
        assertThat(socket.receive().text()).isEqualTo("low but unflagged");
        assertThat(socket.receive().text()).isEqualTo("new since the step back");
        assertThat(node.statistics().get(Counter.DUPLICATES)).isEqualTo(2);
    }

    @Test
    void aProbeIsAnsweredWithOnePath() throws Exception {
        kernel.adopt(open());
        kernel.stream().write(kernel.message(1, 0, "").withPaths(8));

        Frame reply = kernel.next(frame -> frame.destination() == 1);

        assertThat(reply.source()).isZero();
        assertThat(reply.length()).isZero();
        assertThat(reply.extensions()).isEqualTo(Arrays.copyOf(new byte[] {5, 0, 1}, 16));
        sync();
    }

    @Test
    void pingsWorkBothWays() throws Exception {
        connect();
        kernel.send(5000, 0, "ignored");
        Frame pong = kernel.next(frame -> frame.destination() == 5000);
        assertThat(pong.source()).isZero();
        assertThat(pong.length()).isZero();

        socket.send(new byte[0], kernel.address(0));
        kernel.pong(kernel.next(frame -> frame.source() == PORT && frame.destination() == 0));

        Datagram answer = socket.receive();
        assertThat(answer.source()).isEqualTo(kernel.address(0));
        assertThat(answer.bytes()).isEmpty();
    }

    @Test
    void thePongToOurPingIsTheAckAndMeansReachedNode() throws Exception {
        connect();
        var first = socket.sendWithReceipt(text("first"), to);
        Frame data = kernel.nextData();
        assertThat(data.text()).isEqualTo("first");
        assertThat(data.source()).isEqualTo(PORT);
        assertThat(data.destination()).isEqualTo(MockKernel.PORT);
        assertThat(data.flags() & Frame.RETRANSMITTED).isZero();
        Frame ping = kernel.nextPing();
        var second = socket.sendWithReceipt(text("second"), to);
        assertThat(kernel.nextData().text()).isEqualTo("second");
        sync();
        assertThat(socket.sendSummary().pending()).isEqualTo(2);

        kernel.pong(ping);
        assertThat(Await.result(first)).isEqualTo(Delivery.REACHED_NODE);
        assertThat(socket.sendSummary().pending()).isEqualTo(1);

        kernel.pong(kernel.nextPing());
        assertThat(Await.result(second)).isEqualTo(Delivery.REACHED_NODE);
        assertThat(socket.sendSummary().allDelivered()).isTrue();
        sync();
        assertThat(node.statistics().get(Counter.DROPPED_NO_SUCH_PORT)).isZero();
    }

    @Test
    void aLongStreamIsAcknowledgedByPings() throws Exception {
        connect();
        socket.setSendLimit(256 * 1024);
        Task sending = rig.start(() -> Traffic.send(socket, to, 0, 5_000));

        List<Frame> data = kernel.acknowledge(5_000);

        sending.join();
        for (int i = 0; i < data.size(); i++) {
            Traffic.check(data.get(i).payload(), 0, i);
        }
        assertThat(socket.drain(TIMEOUT).count(Delivery.REACHED_NODE)).isEqualTo(5_000);
    }

    @Test
    void retransmissionsKeepTheirNumbersAreFlaggedAndGoFirst() throws Exception {
        connect();
        socket.send(text("acknowledged"), to);
        kernel.acknowledge(1);
        Traffic.drain(socket);
        Traffic.send(socket, to, 0, 3);
        List<Frame> originals = List.of(kernel.nextData(), kernel.nextData(), kernel.nextData());
        kernel.stream().reset();
        Await.until("the link is down", () -> node.statistics().get(Counter.DISCONNECTS) == 1);
        Traffic.send(socket, to, 3, 4);

        kernel.adopt(reopen());
        kernel.stream().write(kernel.message(1, 0, "").withPaths(8));

        for (Frame original : originals) {
            Frame again = kernel.nextData();
            assertThat(again.sequence()).isEqualTo(original.sequence());
            assertThat(again.flags() & Frame.RETRANSMITTED).isNotZero();
            assertThat(again.payload()).isEqualTo(original.payload());
        }
        Frame fresh = kernel.nextData();
        Traffic.check(fresh.payload(), 0, 3);
        assertThat(fresh.flags() & Frame.RETRANSMITTED).isZero();
        kernel.pong(kernel.nextPing());
        assertThat(socket.drain(TIMEOUT).count(Delivery.REACHED_NODE)).isEqualTo(5);
        kernel.peersMap();
    }

    @Test
    void receivingNeverDrawsAnAckOnlyFrame() throws Exception {
        connect();
        for (int i = 0; i < 100; i++) {
            kernel.stream()
                    .write(kernel.message(MockKernel.PORT, 4999, "unbound").withFlags(0x02));
            sync();
        }
        kernel.send(5000, 0, "");

        List<Frame> written = new ArrayList<>();
        kernel.next(frame -> written.add(frame) && frame.destination() == 5000);

        assertThat(written)
                .filteredOn(frame -> frame.flags() != Frame.UNSEQUENCED)
                .as("the frames that a kernel acts on")
                .allMatch(frame -> frame.destination() == 1 || frame.destination() == 5000);
        assertThat(node.statistics().get(Counter.DROPPED_NO_SUCH_PORT)).isEqualTo(100);
    }

    @Test
    void theKernelsMapStopsOurSenderUntilItClears() throws Exception {
        connect(MockKernel.PORT);
        assertThat(socket.trySend(text("x"), to)).isEqualTo(SendStatus.CONGESTED);
        assertThat(socket.trySend(text("neighbour"), kernel.address(MockKernel.PORT + 1)))
                .isEqualTo(SendStatus.QUEUED);
        assertThat(kernel.nextData().text()).isEqualTo("neighbour");
        Task waiting = rig.blocked(() -> socket.send(text("resumed"), to));

        kernel.stream().write(Frame.map());

        waiting.join();
        assertThat(kernel.nextData().text()).isEqualTo("resumed");
    }

    @Test
    void ourMapTellsTheKernelOfCongestionOnEachStream() throws Exception {
        connect();
        socket.setReceiveLimit(1);
        kernel.send(MockKernel.PORT, PORT, "congests");
        assertThat(kernel.next(frame -> frame.congests(PORT)).payload())
                .isEqualTo(Frame.map(PORT).payload());

        kernel.stream().reset();
        kernel.adopt(reopen());
        assertThat(kernel.peersMap().congests(PORT)).isTrue();

        socket.receive();
        assertThat(kernel.next(Frame::isMap).payload()).containsOnly(0);
    }

    @Test
    void aChecksumIsOptionalAndAnOddUnsequencedFrameIsIgnored() throws Exception {
        kernel.adopt(open());
        kernel.stream()
                .write(
                        Frame.of(0, 0, 0, Frame.UNSEQUENCED, Traffic.random(100, 7)),
                        Frame.of(1, 4000, 4001, 0x02, new byte[5]).withChecksum(0xDEB8));
        sync();

        assertThat(node.statistics().get(Counter.DROPPED_NO_SUCH_PORT)).isEqualTo(1);
        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isZero();
    }

    @Test
    void aMapWithAnotherFlagIsAMessage() throws Exception {
        connect();

        kernel.stream().write(Frame.map(MockKernel.PORT).withFlags(0x03));
        sync();

        assertThat(socket.trySend(text("x"), to)).isEqualTo(SendStatus.QUEUED);
    }

    @Test
    void aNodeCannotShareTheKernelsAddressAndIsToldWhy() {
        assertThatThrownBy(() -> tcp(to.node().host()).open())
                .isInstanceOf(AddressInUseException.class)
                .hasMessageContaining("unload rds_tcp");
    }

    @Test
    void eachConnectionNegotiatesAfresh() throws Exception {
        connect();
        kernel.close();

        RdsNode ours = rig.open(tcp(to.node().toString()));
        RdsSocket oursSocket = bind(ours, MockKernel.PORT);
        Traffic.pass(oursSocket, socket.localAddress(), socket);
        Traffic.pass(socket, to, oursSocket);
        RdsSocket onAnotherPath = bind(node);
        onAnotherPath.setPath(3);
        Traffic.pass(onAnotherPath, to, oursSocket);
        assertThat(node.peers()).singleElement().matches(peer -> !peer.isKernel());
        ours.close();
        Await.until("the links are down", () -> node.resetConnections() == 0);
        kernel = new MockKernel(to.node().host(), node.address().host());
        var receipt = onAnotherPath.sendWithReceipt(text("x"), to);
        kernel.adopt(reopen());
        kernel.acknowledge(1);
        assertThat(Await.result(receipt)).isEqualTo(Delivery.REACHED_NODE);
    }

    private static Frame numbered(long sequence, int flags, String text) {
        return Frame.of(sequence, MockKernel.PORT, PORT, flags, text.getBytes(StandardCharsets.UTF_8));
    }
}
