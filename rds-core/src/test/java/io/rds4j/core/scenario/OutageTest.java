package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy.Direction;
import io.rds4j.core.testing.Traffic;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A peer is out of reach for a while, or for longer than the forget time. */
class OutageTest {
    private static final Duration FORGET_TIME = Duration.ofMillis(300);

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void anOutageIsReportedAndLosesNothing() throws Exception {
        Proxied pair = new Proxied(rig);
        Events events = Events.of(pair.clientNode);
        RdsAddress back = pair.exchange();

        pair.partition();
        Traffic.send(pair.client, pair.to, 0, 100);
        Traffic.send(pair.server, back, 0, 100);
        PeerStatus down = events.await(PeerEvent.Kind.DOWN).peer();
        assertThat(down.lastFailure()).isPresent();
        assertThat(pair.clientNode.statistics().get(Counter.FAILED_ATTEMPTS)).isPositive();
        assertThat(pair.proxy.accepted()).as("dials, which back off").isLessThan(100);
        pair.proxy.heal();

        Traffic.expect(pair.server, 0, 100);
        Traffic.expect(pair.client, 0, 100);
        events.await(PeerEvent.Kind.UP, 2);
        assertThat(events.kinds()).containsExactly(PeerEvent.Kind.UP, PeerEvent.Kind.DOWN, PeerEvent.Kind.UP);
        pair.assertClean();
    }

    /** Silence takes about ten seconds to notice, so the peers that are merely quiet share this test's wait. */
    @Test
    void aFrozenPeerIsReportedDownButAnIdleOrThrottledOneIsNot() throws Exception {
        RdsNode throttling = rig.build(tcp().memoryLimit(8 << 20));
        RdsSocket unread = bind(throttling);
        RdsNode flooding = rig.open(tcp());
        RdsSocket flood = bind(flooding);
        flood.setSendLimit(Integer.MAX_VALUE);
        for (int i = 0; i < 100; i++) {
            flood.send(new byte[100_000], unread.localAddress());
        }
        throttling.start();
        Await.until("the node is full", () -> throttling.statistics().receiveMemory() > 3 << 20);

        Proxied pair = new Proxied(rig);
        RdsNode idle = rig.open(tcp());
        RdsSocket idleSocket = bind(idle);
        Traffic.pass(pair.client, idleSocket.localAddress(), idleSocket);
        Events events = Events.of(pair.clientNode);
        pair.exchange();

        pair.proxy.freeze();
        Traffic.send(pair.client, pair.to, 0, 100);
        assertThat(events.await(PeerEvent.Kind.DOWN).peer().name()).isEqualTo(pair.serverNode.name());
        Traffic.pass(pair.client, idleSocket.localAddress(), idleSocket);
        pair.proxy.heal();

        Traffic.expect(pair.server, 0, 100);
        pair.exchange();
        pair.assertClean();
        assertThat(flood.sendSummary().pending()).isPositive();
        for (RdsNode node : List.of(idle, throttling, flooding)) {
            assertThat(node.statistics().get(Counter.DISCONNECTS)).isZero();
        }
    }

    @Test
    void aForgottenPeersResendsAreNeverDeliveredTwice() throws Exception {
        Proxied pair = new Proxied(rig, dialOnly(), tcp().forgetTime(FORGET_TIME));
        Events events = Events.of(pair.clientNode);
        Traffic.pass(pair.client, pair.to, pair.server);
        pair.proxy.swallow(Direction.FROM_TARGET);
        var unacknowledged = Traffic.sendWithReceipts(pair.client, pair.to, 0, 5);
        Traffic.expect(pair.server, 0, 5);
        pair.partition();
        var queued = Traffic.sendWithReceipts(pair.client, pair.to, 5, 10);
        Await.until("the server forgets", () -> pair.serverNode.peers().isEmpty());

        pair.proxy.heal();

        Traffic.expect(pair.server, 5, 10);
        assertThat(Traffic.outcomes(unacknowledged)).containsOnly(Delivery.UNKNOWN);
        assertThat(Traffic.outcomes(queued)).containsOnly(Delivery.DELIVERED);
        events.await(PeerEvent.Kind.RESTARTED);
    }

    @Test
    void aSenderThatForgetsSaysWhatWasTransmittedAndThenStartsAfresh() throws Exception {
        Proxied pair = new Proxied(rig, dialOnly().forgetTime(Duration.ofSeconds(1)), tcp());
        pair.exchange();
        pair.proxy.swallow(Direction.FROM_TARGET);
        var unacknowledged = Traffic.sendWithReceipts(pair.client, pair.to, 0, 5);
        Traffic.expect(pair.server, 0, 5);
        pair.partition();
        var queued = Traffic.sendWithReceipts(pair.client, pair.to, 5, 10);

        assertThat(Traffic.outcomes(unacknowledged)).containsOnly(Delivery.UNKNOWN);
        assertThat(Traffic.outcomes(queued)).containsOnly(Delivery.EXPIRED);

        pair.proxy.heal();
        RdsAddress back = Traffic.pass(pair.client, pair.to, pair.server);
        Traffic.pass(pair.server, back, pair.client);
        assertThat(pair.serverNode.statistics().get(Counter.PEER_RESTARTS)).isEqualTo(1);
    }

    @Test
    void forgettingACongestedPeerReleasesItsWaitingSenders() throws Exception {
        Proxied pair = new Proxied(rig, dialOnly().forgetTime(FORGET_TIME), tcp());
        pair.server.setReceiveLimit(1);
        assertThat(Traffic.outcome(pair.client, "congests", pair.to)).isEqualTo(Delivery.DELIVERED);
        Task waiting = rig.blocked(
                () -> assertThat(Traffic.outcome(pair.client, "waits", pair.to)).isEqualTo(Delivery.EXPIRED));

        pair.partition();

        waiting.join();
    }
}
