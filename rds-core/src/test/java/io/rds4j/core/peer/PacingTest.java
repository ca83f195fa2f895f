package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What shares a frame and when an ack goes, towards one of our nodes, on a clock that the test moves. */
class PacingTest {
    private static final String TO = "peer:4000";
    private static final Duration MILLISECOND = Duration.ofMillis(1);
    private static final Duration MOMENT = Duration.ofMillis(300);

    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10), 32 << 20);
    private ScriptedLink link;
    private long received;

    @BeforeEach
    void connect() throws Exception {
        node.names.put("peer", List.of(InetAddress.getLoopbackAddress()));
        node.manager.start();
        node.send(TO);
        sayHello(Hello.BUNDLES);
        link.receive(ack(data().get(0).sequence()));
        node.pass(MILLISECOND);
        link.take();
    }

    @Test
    void theFirstOfABurstGoesAtOnceAndTheRestShareAFrameForEachPort() throws Exception {
        send(TO, 6);
        send("peer:4001", 2);
        assertThat(data()).extracting(Frame::datagrams).containsExactly(1);

        node.pass(Duration.ZERO);

        List<Frame> frames = data();
        assertThat(frames).extracting(Frame::datagrams).containsExactly(5, 2);
        link.receive(ack(frames.get(0).sequence()));
        assertThat(node.account.pending()).isEqualTo(2);
        assertThat(node.account.summary().count(Delivery.DELIVERED)).isEqualTo(7);
    }

    @Test
    void aSenderWritesLongDatagramsSevenAtATimeAndTheWorkQueueTheRest() throws Exception {
        // While the log is short its chunks are small. These stay in it, as they are not acknowledged.
        for (int i = 0; i < 5; i++) {
            node.send(TO, 64 << 10);
        }
        node.pass(Duration.ZERO);
        assertThat(data()).hasSize(5);

        for (int i = 0; i < 6; i++) {
            node.send(TO, 64 << 10);
        }
        assertThat(data()).isEmpty();
        node.send(TO, 64 << 10);
        assertThat(data()).hasSize(7);

        node.send(TO, 64 << 10);
        node.pass(Duration.ZERO);
        assertThat(data()).hasSize(1);
    }

    @Test
    void aKernelThatTakesThePeersPlaceGetsAFrameForEachDatagram() throws Exception {
        link.breakWith(new IOException("broken"));
        send(TO, 5);

        link = dialled();
        link.receive(Frame.map());
        node.pass(MILLISECOND);

        List<Frame> frames = data();
        long first = frames.get(0).sequence();
        assertThat(frames).extracting(Frame::datagrams).containsOnly(1);
        assertThat(frames.stream().mapToLong(Frame::sequence))
                .containsExactlyElementsOf(
                        LongStream.range(first, first + 5).boxed().toList());
        link.receive(Frame.of(0, 0, 0, 0, new byte[0]).withAck(first + 4));
        assertThat(node.account.summary().count(Delivery.REACHED_NODE)).isEqualTo(5);
    }

    @Test
    void aNodeWithoutTheFeatureGetsNoBundles() throws Exception {
        link.breakWith(new IOException("broken"));
        send(TO, 2);

        sayHello(Hello.STREAM_RDMA);
        send(TO, 3);
        node.pass(MILLISECOND);

        assertThat(data()).extracting(Frame::datagrams).containsExactly(1, 1, 1, 1, 1);
    }

    @Test
    void aRefusalNamesEveryDatagramOfABundle() throws Exception {
        link.receive(Frame.bundle(9, 4000, 2, "a", "b", "c"));

        LongBuffer fields =
                ByteBuffer.wrap(link.take().get(0).payload()).position(1).asLongBuffer();
        assertThat(List.of(fields.get(), fields.get(), fields.get())).containsExactly(1L, 7L, 9L);
    }

    @Test
    void theLastAckOfALivelyExchangeIsLateButBoundedAndTheNextIsPromptAgain() throws Exception {
        for (int i = 0; i < 2000; i++) {
            receiveOne();
            node.send(TO);
            node.pass(Duration.ofNanos(50_000));
        }
        assertThat(link.take()).as("every ack rode on a datagram").allMatch(frame -> frame.sequence() != 0);

        receiveOne();
        node.pass(MILLISECOND.multipliedBy(16));
        assertThat(link.take()).extracting(Frame::ack).containsExactly(received);

        node.pass(MOMENT);
        receiveOne();
        node.pass(MILLISECOND);
        assertThat(link.take()).extracting(Frame::ack).containsExactly(received);
    }

    private void sayHello(long features) throws Exception {
        Hello hello = new Hello(new UUID(2, 2), 7, 0, LaneId.FIRST, Hello.ACCEPTED, "127.0.0.1", null, features);
        link = dialled();
        link.receive(ScriptedLink.frame(hello::put));
        link.receive(Frame.map(), ack(0));
        node.pass(MILLISECOND);
    }

    /** A pong needs no socket. */
    private void receiveOne() throws Exception {
        link.receive(Frame.of(++received, 0, 2, 0, new byte[0]));
    }

    private void send(String to, int count) throws Exception {
        for (int i = 0; i < count; i++) {
            node.send(to);
        }
    }

    private List<Frame> data() {
        return link.take().stream().filter(frame -> frame.sequence() != 0).toList();
    }

    private static Frame ack(long sequence) {
        return Frame.of(0, 0, 0, Frame.UNSEQUENCED, new byte[0]).withAck(sequence);
    }

    private ScriptedLink dialled() {
        ScriptedLink next = new ScriptedLink();
        node.nextLink = next;
        node.pass(MOMENT);
        next.handler.onConnected();
        return next;
    }
}
