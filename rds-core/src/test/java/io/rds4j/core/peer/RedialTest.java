package io.rds4j.core.peer;

import static io.rds4j.core.peer.ScriptedLink.frame;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** How often a lane is dialled, on a clock that the test moves. */
class RedialTest {
    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10));

    @Test
    void eachRequestGetsOneDialUpToTheLimitOnLanes() throws Exception {
        ScriptedLink link = new ScriptedLink();
        node.nextLink = link;
        node.names.put("peer", List.of(InetAddress.getLoopbackAddress()));
        node.manager.start();
        node.send("peer:4000");
        node.pass(Duration.ofMillis(1));
        link.handler.onConnected();
        link.receive(frame(new Hello(new UUID(2, 2), 3, 0, LaneId.FIRST, Hello.ACCEPTED, "peer", null)::put));
        node.dialled.clear();

        for (int i = 0; i < 1 << 12; i++) {
            long lane = i;
            link.receive(frame(out -> Control.put(out, Control.OPEN, 1).putLong(lane)));
        }
        node.pass(Duration.ofSeconds(5));

        assertThat(node.dialled).hasSize(Lanes.MOST - 1);
    }

    @Test
    void linksThatEndAsSoonAsTheyAreMadeBackOff() throws Exception {
        node.names.put("peer", List.of(InetAddress.getLoopbackAddress()));
        node.manager.start();
        node.send("peer:4000");
        node.nextLink = new ScriptedLink();
        for (int millis = 0; millis < 3000; millis++) {
            ScriptedLink link = node.nextLink;
            node.pass(Duration.ofMillis(1));
            if (node.nextLink == null) {
                link.handler.onConnected();
                link.receive(frame(new Hello(new UUID(2, 2), 3, 0, LaneId.FIRST, Hello.ACCEPTED, "peer", null)::put));
                link.breakWith(new IOException("reset"));
                node.nextLink = new ScriptedLink();
            }
        }
        assertThat(node.dialled).hasSizeBetween(5, 40);
    }

    @Test
    void aPeerThatIsDownIsSoughtEverMoreRarelyWhereAnotherNodeAnswers() throws Exception {
        node.names.put("peer", List.of(InetAddress.getLoopbackAddress()));
        node.manager.start();
        node.nextLink = new ScriptedLink();
        ScriptedLink first = node.nextLink;
        node.send("peer:4000");
        node.pass(Duration.ofMillis(1));
        answer(first, "peer", NodeAddress.parse("peer"));
        node.cancel("peer:4000");
        first.breakWith(new IOException("reset"));
        node.pass(Duration.ofSeconds(2));
        node.dialled.clear();

        node.nextLink = new ScriptedLink();
        for (int step = 0; step < 6000; step++) {
            ScriptedLink link = node.nextLink;
            node.pass(Duration.ofMillis(10));
            if (node.nextLink == null) {
                node.nextLink = new ScriptedLink();
                answer(link, "outsider", null);
            }
        }

        assertThat(node.dialled).hasSizeBetween(3, 10);
    }

    private static void answer(ScriptedLink link, String name, NodeAddress advertised) throws IOException {
        link.handler.onConnected();
        link.receive(frame(new Hello(new UUID(2, 2), 3, 0, LaneId.FIRST, Hello.ACCEPTED, name, advertised)::put));
    }
}
