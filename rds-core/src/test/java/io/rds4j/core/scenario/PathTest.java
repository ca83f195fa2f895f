package io.rds4j.core.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.PeerEvent;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Paths over TCP, when one of them stalls or fails and another does not. */
class PathTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void aStalledStreamOfLargeDatagramsDoesNotDelayAHeartbeatOnAnotherPath() throws Exception {
        Proxied pair = new Proxied(rig);
        pair.exchange();
        pair.proxy.stallOpen();
        int queued = Traffic.fill(pair.client, pair.to, RdsSocket.MAX_DATAGRAM_BYTES);
        RdsSocket heartbeat = onPath(pair.clientNode, 1);

        for (int round = 0; round < 10; round++) {
            Traffic.pass(heartbeat, pair.to, pair.server);
        }

        assertThat(pair.client.sendSummary().pending()).isEqualTo(queued).isPositive();
        pair.proxy.heal();
        for (int i = 0; i < queued; i++) {
            assertThat(pair.server.receive().bytes()).hasSize(RdsSocket.MAX_DATAGRAM_BYTES);
        }
        assertThat(pair.proxy.accepted()).isEqualTo(2);
    }

    @Test
    void aNodeThatOnlyDialsOpensThePathThatItsPeerWants() throws Exception {
        Proxied pair = new Proxied(rig);
        RdsAddress client = pair.exchange();
        RdsSocket pushing = onPath(pair.serverNode, 5);

        Traffic.pass(pushing, client, pair.client);
        pair.proxy.reset();
        Traffic.pass(pushing, client, pair.client);

        Await.until("both paths are back", () -> pair.proxy.connections() == 2);
        pair.assertClean();
    }

    @Test
    void aRestartSeenOnOnePathIsOneRestartOfAll() throws Exception {
        Proxied pair = new Proxied(rig, Rig.dialOnly(), Rig.tcp().name("server"));
        Events events = Events.of(pair.clientNode);
        List<RdsSocket> sockets = List.of(pair.client, onPath(pair.clientNode, 1), onPath(pair.clientNode, 2));
        for (RdsSocket socket : sockets) {
            Traffic.pass(socket, pair.to, pair.server);
        }
        pair.proxy.swallow(TcpProxy.Direction.FROM_TARGET);
        List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
        for (RdsSocket socket : sockets) {
            receipts.add(socket.sendWithReceipt(Traffic.text("for the old one"), pair.to));
            pair.server.receive();
        }
        pair.partition();
        RdsNode successor = rig.open(Rig.tcp().name("server"));
        RdsSocket receiver = Rig.bind(successor, Proxied.PORT);
        pair.proxy.retarget(successor.address());
        pair.proxy.heal();

        assertThat(Traffic.outcomes(receipts)).containsOnly(Delivery.UNKNOWN);
        for (RdsSocket socket : sockets) {
            Traffic.pass(socket, pair.to, receiver);
        }
        events.await(PeerEvent.Kind.RESTARTED);
        assertThat(pair.clientNode.statistics().get(Counter.PEER_RESTARTS)).isOne();
    }

    @Test
    void unevenPathsThatComeBackInReverseOrderStayExact() throws Exception {
        Proxied pair = new Proxied(rig);
        int[] loads = {3, 1_000, 30, 300};
        List<RdsSocket> senders = new ArrayList<>();
        List<RdsSocket> receivers = new ArrayList<>();
        for (int path = 0; path < loads.length; path++) {
            senders.add(onPath(pair.clientNode, path));
            receivers.add(Rig.bind(pair.serverNode, 5000 + path));
        }
        // A third is acknowledged, a third arrives and is not, and a third is lost on its way.
        for (int third = 0; third < 3; third++) {
            for (int path = 0; path < loads.length; path++) {
                int first = third * loads[path];
                Traffic.send(senders.get(path), pair.to.node().port(5000 + path), first, first + loads[path]);
                if (third < 2) {
                    Traffic.expect(receivers.get(path), first, first + loads[path]);
                }
                if (third == 0) {
                    Traffic.drain(senders.get(path));
                }
            }
            pair.proxy.swallow(third == 0 ? TcpProxy.Direction.FROM_TARGET : TcpProxy.Direction.TO_TARGET);
        }
        pair.proxy.refusePathsBelow(loads.length);
        pair.proxy.reset();
        pair.proxy.heal();

        for (int path = loads.length - 1; path >= 0; path--) {
            assertThat(senders.get(path).sendSummary().pending()).isEqualTo(2L * loads[path]);
            pair.proxy.refusePathsBelow(path);
            Traffic.expect(receivers.get(path), 2 * loads[path], 3 * loads[path]);
            Traffic.drain(senders.get(path));
        }

        for (RdsSocket receiver : receivers) {
            Traffic.expectNothing(receiver);
        }
        pair.assertClean();
    }

    @Test
    void aPathThatCannotOpenExpiresWhileThePeerStaysUp() throws Exception {
        Proxied pair = new Proxied(rig, Rig.dialOnly().forgetTime(Duration.ofSeconds(1)), Rig.tcp());
        pair.exchange();
        pair.proxy.refuseNew();
        RdsSocket other = onPath(pair.clientNode, 1);

        assertThat(Traffic.outcome(other, "late", pair.to)).isEqualTo(Delivery.EXPIRED);

        pair.exchange();
        pair.proxy.heal();
        Traffic.pass(other, pair.to, pair.server);
        pair.assertClean();
    }

    @Test
    void aClosingNodeGivesItsLastAcksOnEveryPath() throws Exception {
        RdsNode near = rig.open(Rig.tcp());
        RdsNode far = rig.open(Rig.tcp());
        RdsSocket receiver = Rig.bind(far);
        List<RdsSocket> senders = new ArrayList<>();
        for (int path = 0; path < RdsSocket.MAX_PATHS; path++) {
            senders.add(onPath(near, path));
            senders.get(path).send(Traffic.numbered(path, 0), receiver.localAddress());
        }
        Traffic.expectStreams(receiver, senders.size(), 1);

        far.close();

        for (RdsSocket sender : senders) {
            Traffic.drain(sender);
        }
    }

    @Test
    void aPeerThatLeavesSettlesAPathThatMissedItsGoodbye() throws Exception {
        Proxied pair = new Proxied(rig);
        pair.exchange();
        pair.proxy.stallOpen();
        CompletableFuture<Delivery> stalled = pair.client.sendWithReceipt(Traffic.text("x"), pair.to);
        Traffic.pass(onPath(pair.clientNode, 1), pair.to, pair.server);
        Events events = Events.of(pair.clientNode);

        Task closing = rig.start(pair.serverNode::close);
        events.await(PeerEvent.Kind.DOWN);
        pair.proxy.refuse();

        assertThat(Await.result(stalled)).isEqualTo(Delivery.UNKNOWN);
        closing.join();
    }

    @Test
    void thePairsOfPathAndTypeWithOnePeerHaveALimit() throws Exception {
        RdsNode near = rig.open(Rig.tcp());
        RdsSocket receiver = Rig.bind(rig.open(Rig.tcp()));
        for (int type = 0; type < 64; type++) {
            RdsSocket socket = Rig.bind(near);
            socket.setTypeOfService(type);
            Traffic.pass(socket, receiver.localAddress(), receiver);
        }

        Rdma.assertRefusedWith(
                Errno.ENOBUFS,
                "already has 64 pairs",
                () -> onPath(near, 1).send(new byte[0], receiver.localAddress()));
    }

    private static RdsSocket onPath(RdsNode node, int path) throws RdsException {
        RdsSocket socket = Rig.bind(node);
        socket.setPath(path);
        return socket;
    }
}
