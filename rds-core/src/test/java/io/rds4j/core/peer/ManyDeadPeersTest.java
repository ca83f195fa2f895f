package io.rds4j.core.peer;

import static io.rds4j.core.peer.ScriptedLink.frame;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** How often peers are dialled when many are dead, on a clock that the test moves. */
class ManyDeadPeersTest {
    private static final int MANY = 2000;
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10), 64 << 20);

    @Test
    void theRateOfDialsIsBoundedAndNoPeerStarves() throws Exception {
        sendToDeadPeers(MANY);

        node.pass(Duration.ofSeconds(22));

        assertThat(node.dialled).hasSizeLessThanOrEqualTo(22 * 200 + 20);
        assertThat(new HashSet<>(node.dialled)).hasSize(MANY);
    }

    @Test
    void eachOfAFewIsDialledEverySecond() throws Exception {
        sendToDeadPeers(80);

        for (int second = 0; second < 30; second++) {
            node.pass(SECOND);
            assertThat(new HashSet<>(node.dialled)).hasSize(80);
            node.dialled.clear();
        }
    }

    @Test
    void aNewOutageIsDialledEverySecondBesideManyOldOnes() throws Exception {
        node.manager.start();
        ScriptedLink link = new ScriptedLink();
        node.nextLink = link;
        sendTo(MANY);
        node.pass(Duration.ofMillis(1));
        answer(link, host(MANY));
        sendToDeadPeers(MANY);

        link.breakWith(new IOException("reset"));
        sendTo(MANY + 1);

        for (int second = 0; second < 10; second++) {
            node.pass(SECOND);
            assertThat(node.dialled).contains(host(MANY), host(MANY + 1));
            node.dialled.clear();
        }
    }

    @Test
    void manyThatReturnTogetherAreFoundWithinASecond() throws Exception {
        sendToDeadPeers(MANY);
        Map<ScriptedLink, InetAddress> unanswered = new LinkedHashMap<>();
        node.listeners = remote -> {
            ScriptedLink link = new ScriptedLink();
            unanswered.put(link, remote);
            return link;
        };

        for (int step = 0; step < 100; step++) {
            node.pass(SECOND.dividedBy(100));
            for (Map.Entry<ScriptedLink, InetAddress> dial : unanswered.entrySet()) {
                answer(dial.getKey(), dial.getValue());
            }
            unanswered.clear();
        }

        assertThat(node.endpoint.peers.all()).hasSize(MANY).allMatch(Connection::isUp);
    }

    private void sendToDeadPeers(int count) throws Exception {
        node.manager.start();
        for (int i = 0; i < count; i++) {
            sendTo(i);
        }
        node.pass(SECOND.multipliedBy(2));
        node.dialled.clear();
    }

    private void sendTo(int peer) throws Exception {
        String address = host(peer).getHostAddress();
        node.names.put(address, List.of(host(peer)));
        node.send(address + ":4000");
    }

    private static InetAddress host(int peer) throws IOException {
        return InetAddress.getByAddress(new byte[] {127, 1, (byte) (peer >> 8), (byte) peer});
    }

    private static void answer(ScriptedLink link, InetAddress host) throws IOException {
        String name = "peer " + host.getHostAddress();
        link.handler.onConnected();
        link.receive(frame(new Hello(new UUID(2, 2), 3, 0, LaneId.FIRST, Hello.ACCEPTED, name, null)::put));
    }
}
