package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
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
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.TcpProxy.Direction;
import io.rds4j.core.testing.Traffic;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who a peer is: restarts, rival claims to a name, outsiders at an old address, and aliases. */
class IdentityTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void aRestartMakesWhatWasTransmittedUnknownAndSendsTheRestToTheNewPeer() throws Exception {
        Proxied pair = new Proxied(rig, dialOnly(), tcp().name("service"));
        Events events = Events.of(pair.clientNode);
        for (int i = 0; i < 20; i++) {
            pair.exchange();
        }
        pair.proxy.swallow(Direction.FROM_TARGET);
        var transmitted = Traffic.sendWithReceipts(pair.client, pair.to, 0, 5);
        Traffic.expect(pair.server, 0, 5);
        pair.partition();
        var queued = Traffic.sendWithReceipts(pair.client, pair.to, 5, 10);

        RdsNode successor = rig.open(tcp().name("service"));
        RdsSocket server = bind(successor, Proxied.PORT);
        pair.proxy.retarget(successor.address());
        pair.proxy.heal();

        assertThat(Traffic.outcomes(transmitted)).containsOnly(Delivery.UNKNOWN);
        assertThat(Traffic.outcomes(queued)).containsOnly(Delivery.DELIVERED);
        Traffic.expect(server, 5, 10);
        Traffic.pass(server, Traffic.pass(pair.client, pair.to, server), pair.client);
        assertThat(events.kinds()).containsOnlyOnce(PeerEvent.Kind.RESTARTED);
        assertThat(pair.clientNode.statistics().get(Counter.SEND_UNKNOWN)).isEqualTo(5);
        assertThat(successor.statistics().get(Counter.PEER_RESTARTS)).isZero();
    }

    @Test
    void aSuccessorTakesOverANameWhoseOldLinkIsSilent() throws Exception {
        Proxied pair = new Proxied(rig, dialOnly().name("worker"), tcp().silenceLimit(Duration.ofSeconds(2)));
        Events events = Events.of(pair.serverNode);
        pair.exchange();
        pair.proxy.freeze();
        rig.start(() -> pair.clientNode.close(Duration.ZERO));

        RdsSocket successor = bind(rig.open(dialOnly().name("worker")));
        RdsAddress back = Traffic.pass(successor, pair.server.localAddress(), pair.server);

        Traffic.pass(pair.server, back, successor);
        assertThat(events.kinds()).containsOnlyOnce(PeerEvent.Kind.RESTARTED);
        assertThat(pair.serverNode.peers()).extracting(PeerStatus::name).containsExactly("worker");
    }

    @Test
    void aSecondLiveNodeIsRefusedItsNameUntilTheFirstCloses() throws Exception {
        RdsNode hub = rig.open(tcp());
        RdsSocket server = bind(hub);
        RdsNode firstNode = rig.open(tcp().name("twin"));
        RdsSocket first = bind(firstNode);
        Traffic.pass(first, server.localAddress(), server);

        RdsNode rivalNode = rig.open(tcp().name("twin"));
        var receipt = bind(rivalNode).sendWithReceipt(text("from the rival"), server.localAddress());
        Await.until(
                "the rival is refused again and again",
                () -> rivalNode.statistics().get(Counter.FAILED_ATTEMPTS) >= 3);

        Traffic.pass(server, Traffic.pass(first, server.localAddress(), server), first);
        assertThat(receipt).isNotDone();
        assertThat(rivalNode.peers().get(0).lastFailure()).isPresent();
        assertThat(hub.statistics().get(Counter.DISCONNECTS)).isZero();
        assertThat(hub.statistics().get(Counter.PEER_RESTARTS)).isZero();

        firstNode.close();
        assertThat(Await.result(receipt)).isEqualTo(Delivery.DELIVERED);
        assertThat(server.receive().text()).isEqualTo("from the rival");
    }

    @Test
    void aNodeWithAnotherNameAtTheOldAddressGetsNothingThatWasMeantForTheFirst() throws Exception {
        Proxied pair = new Proxied(rig, dialOnly(), tcp().name("alpha"));
        pair.exchange();
        RdsNode outsider = rig.open(tcp().name("beta"));
        RdsSocket outsidersSocket = bind(outsider, Proxied.PORT);
        pair.proxy.swallow(Direction.TO_TARGET);
        Traffic.send(pair.client, pair.to, 0, 10);
        pair.partition();

        pair.proxy.retarget(outsider.address());
        pair.proxy.heal();
        Await.until(
                "the client has met the outsider",
                () -> pair.clientNode.peers().stream()
                        .anyMatch(peer -> peer.lastFailure().orElse("").contains("beta")));
        pair.proxy.retarget(pair.serverNode.address());

        Traffic.expect(pair.server, 0, 10);
        Traffic.drain(pair.client);
        Traffic.expectNothing(outsidersSocket);
        pair.assertClean();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoAliasesOfOnePeerShareAConnection(boolean alreadyConnected) throws Exception {
        Proxied pair = new Proxied(rig);
        TcpProxy second = rig.proxy(pair.serverNode);
        if (alreadyConnected) {
            pair.exchange();
        }

        List<RdsAddress> aliases = List.of(pair.to, second.address().port(Proxied.PORT));
        for (int i = 0; i < 2_000; i++) {
            for (int alias = 0; alias < aliases.size(); alias++) {
                pair.client.send(Traffic.numbered(alias, i), aliases.get(alias));
            }
        }

        Traffic.expectStreams(pair.server, aliases.size(), 2_000);
        Traffic.drain(pair.client);
        Await.until("one connection is left", () -> pair.proxy.connections() + second.connections() == 1);
        assertThat(pair.clientNode.peers()).extracting(PeerStatus::name).containsExactly(pair.serverNode.name());
        assertThat(pair.serverNode.peers()).hasSize(1);
        pair.assertClean();
    }

    @Test
    void aNodeReachesItselfThroughAnAlias() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsSocket sender = bind(node);
        RdsSocket receiver = bind(node, 4001);
        RdsAddress alias = rig.proxy(node).address().port(4001);

        Traffic.send(sender, alias, 0, 100);

        Traffic.expect(receiver, 0, 100);
        Traffic.pass(receiver, Traffic.pass(sender, alias, receiver), sender);
        Traffic.drain(sender);
    }
}
