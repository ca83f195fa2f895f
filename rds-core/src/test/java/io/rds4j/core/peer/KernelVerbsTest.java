package io.rds4j.core.peer;

import static io.rds4j.core.kernel.OracleKernel.ACK_REQUIRED;
import static io.rds4j.core.kernel.OracleKernel.HEARTBEAT_PING;
import static io.rds4j.core.kernel.OracleKernel.HEARTBEAT_PONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.core.buffer.Budget;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.testing.Frame;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The rules towards a kernel over RDMA, on a clock that the test moves. */
class KernelVerbsTest {
    private static final String TO = "kernel:4000";
    private static final Duration MOMENT = Duration.ofMillis(300);

    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10));

    @BeforeEach
    void queueABurst() throws Exception {
        node.names.put("kernel", List.of(InetAddress.getLoopbackAddress()));
        node.manager.start();
        for (int i = 0; i < 3; i++) {
            node.send(TO);
        }
    }

    @Test
    void theLastOfABurstAsksForAnAckAndOnlyThatReleasesIt() throws Exception {
        ScriptedLink link = connect();
        List<Frame> frames = link.take();
        assertThat(frames).extracting(Frame::flags).containsExactly(Frame.UNSEQUENCED, 0, 0, ACK_REQUIRED);
        assertThat(node.account.pending()).isEqualTo(3);

        link.receive(Frame.of(0, 0, 0, 0, new byte[0]).withAck(frames.get(3).sequence()));

        assertThat(node.account.summary().count(Delivery.REACHED_NODE)).isEqualTo(3);
        node.pass(MOMENT);
        assertThat(link.take()).as("an ack is never acked").isEmpty();
    }

    @Test
    void eachQueuePairGetsAMapAndAnAckEvenOfADuplicate() throws Exception {
        ScriptedLink first = connect();
        first.receive(Frame.of(7, 4000, 2, 0, new byte[1]), Frame.of(8, 4000, 2, 0, new byte[1]));
        first.breakWith(new IOException("broken"));

        ScriptedLink second = connect();
        assertThat(second.take().get(0).isMap()).isTrue();
        second.receive(Frame.of(7, 4000, 2, Frame.RETRANSMITTED | ACK_REQUIRED, new byte[1]));

        assertThat(second.take()).singleElement().satisfies(ack -> {
            assertThat(ack.ack()).isEqualTo(7);
            assertThat(List.of(ack.flags(), ack.source(), ack.destination(), ack.length()))
                    .containsOnly(0);
        });
    }

    @Test
    void pongsGoUnaskedOnlyAroundAPauseAndRepeatTheLastSequence() throws Exception {
        ScriptedLink link = connect();
        long last = link.take().get(3).sequence();
        Budget receiving = node.manager.context.memory().receiving();
        node.pass(Duration.ofSeconds(10));
        assertThat(link.take()).noneMatch(frame -> frame.flags() == HEARTBEAT_PONG);

        List<Chunk> unread =
                Stream.generate(() -> receiving.take(1 << 20)).limit(6).toList();
        link.receive(Frame.of(1, 4000, 2, 0, new byte[1]));
        for (int second = 0; second < 30; second++) {
            node.pass(Duration.ofSeconds(1));
            assertThat(link.take()).anyMatch(frame -> frame.flags() == HEARTBEAT_PONG && frame.sequence() == last);
        }

        unread.forEach(receiving::release);
        node.manager.onMemoryLevelChange();
        node.pass(Duration.ofSeconds(1));
        link.take();
        node.pass(Duration.ofSeconds(10));
        assertThat(link.take()).noneMatch(frame -> frame.flags() == HEARTBEAT_PONG);
    }

    @Test
    void aPongWaitsForTheRetransmissions() throws Exception {
        connect().breakWith(new IOException("broken"));
        ScriptedLink link = new ScriptedLink();
        node.nextLink = link;
        node.pass(MOMENT);
        link.handler.onConnected();
        link.take();
        link.full = true;
        link.receive(Frame.map(), Frame.of(1, 0, 0, HEARTBEAT_PING, new byte[0]));

        link.full = false;
        link.handler.onWritable();

        int again = Frame.RETRANSMITTED;
        assertThat(link.take())
                .extracting(Frame::flags)
                .containsExactly(Frame.UNSEQUENCED, again, again, again | ACK_REQUIRED, HEARTBEAT_PONG);
    }

    private ScriptedLink connect() throws Exception {
        ScriptedLink link = new ScriptedLink();
        node.nextLink = link;
        node.pass(MOMENT);
        link.handler.onConnected();
        link.take();
        link.receive(Frame.map());
        return link;
    }
}
