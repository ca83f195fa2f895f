package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rds4j.TransportKind;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.transport.DeclinedException;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** How long we wait for a kernel, on a clock that the test moves. */
class KernelTimeoutTest {
    private static final Duration FORGET_TIME = Duration.ofMinutes(10);
    private static final Duration STEP = Duration.ofMillis(100);

    @Test
    void aKernelMayDeclineThroughBothItsLookUpsBeforeTcpIsTried() throws Exception {
        VirtualNode tcp = new VirtualNode(FORGET_TIME);
        tcp.kind = TransportKind.TCP;
        VirtualNode node = new VirtualNode(FORGET_TIME, tcp);
        node.names.put("kernel", List.of(InetAddress.getLoopbackAddress()));
        node.manager.start();
        node.send("kernel:4000");

        decline(node, Duration.ofSeconds(14));
        assertThat(tcp.dialled).isEmpty();

        decline(node, Duration.ofSeconds(4));
        assertThat(tcp.dialled).isNotEmpty();
    }

    @Test
    void aStreamThatGivesWayTakesNothingNewAndEndsOnlyWhenAllIsAnswered() throws Exception {
        VirtualNode node = new VirtualNode(FORGET_TIME);
        ScriptedLink old = streamWithADatagramInFlight(node);
        List<Frame> sent = old.take();
        Frame ping = sent.get(sent.size() - 1);
        ScriptedLink next = node.accept("127.0.0.1");
        next.receive(Frame.map());
        node.send("127.0.0.1:4000", 7);
        node.pass(STEP);
        old.receive(Frame.map());
        assertThat(old.take()).isEmpty();
        assertThat(old.outputEnded).isFalse();

        old.receive(Frame.of(1, 0, ping.source(), 0, new byte[0]));
        assertThat(old.outputEnded).isTrue();
        assertThat(next.take()).isEmpty();

        old.breakWith(new IOException("the peer closed the connection"));
        assertThat(next.take())
                .filteredOn(frame -> frame.destination() == 4000)
                .extracting(Frame::length, Frame::flags)
                .containsExactly(tuple(7, 0));
    }

    @Test
    void aStreamThatNeverSettlesGivesWayAfterTenSeconds() throws Exception {
        VirtualNode node = new VirtualNode(FORGET_TIME);
        ScriptedLink old = streamWithADatagramInFlight(node);
        ScriptedLink next = node.accept("127.0.0.1");
        next.receive(Frame.map());

        for (int second = 0; second < 9; second++) {
            node.pass(Duration.ofSeconds(1));
            old.receive(Frame.map());
        }
        assertThat(next.take()).isEmpty();

        node.pass(Duration.ofSeconds(1));
        assertThat(next.take())
                .filteredOn(frame -> frame.destination() == 4000)
                .extracting(Frame::flags)
                .containsExactly(Frame.RETRANSMITTED);
    }

    private static ScriptedLink streamWithADatagramInFlight(VirtualNode node) throws Exception {
        node.kind = TransportKind.TCP;
        node.names.put("127.0.0.1", List.of(InetAddress.getLoopbackAddress()));
        node.manager.start();
        ScriptedLink link = node.accept("127.0.0.1");
        link.receive(Frame.map());
        node.send("127.0.0.1:4000");
        node.pass(STEP);
        return link;
    }

    private static void decline(VirtualNode node, Duration time) {
        for (long step = 0; step < time.dividedBy(STEP); step++) {
            ScriptedLink link = new ScriptedLink();
            node.nextLink = link;
            node.pass(STEP);
            if (link.handler != null) {
                link.breakWith(new DeclinedException(new IOException("a simultaneous connect")));
            }
        }
    }
}
