package io.rds4j.testkit;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.PeerEvent;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TestClusterTest {
    private static final RdsAddress B = RdsAddress.parse("b:4000");

    private final TestCluster cluster = new TestCluster();
    private final Map<String, RdsSocket> sockets = new HashMap<>();

    @AfterEach
    void closingLeavesNoThread() throws Exception {
        cluster.close();
        Await.until(
                "the threads have ended",
                () -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().startsWith("rds4j-")));
    }

    @Test
    void aPartitionIsNoticedAndAfterHealingNothingIsLost() throws Exception {
        RdsNode a = cluster.add("a", settings -> settings.silenceLimit(Duration.ofMillis(500)));
        Events events = Events.of(a);
        RdsSocket client = bind(a);
        RdsSocket server = bind(cluster.add("b"), 4000);
        RdsSocket third = bind(cluster.add("c"));
        assertThat(Traffic.pass(client, B, server).node().host()).isEqualTo("a");

        cluster.partition("a", "b");
        Traffic.send(client, B, 0, 1000);
        assertThat(events.await(PeerEvent.Kind.DOWN).peer().name()).isEqualTo("b");
        Traffic.pass(third, B, server);

        cluster.heal();
        Traffic.expect(server, 0, 1000);
        Traffic.drain(client);
    }

    @Test
    void aRestartLeavesUnknownWhatAOneWayPartitionKeptUnacknowledged() throws Exception {
        RdsSocket client = bind(cluster.add("a"));
        Events events = Events.of(cluster.node("a"));
        RdsSocket server = bind(cluster.add("b"), 4000);
        Traffic.pass(client, B, server);
        cluster.partitionOneWay("b", "a");
        var unacknowledged = client.sendWithReceipt(text("arrives"), B);
        assertThat(server.receive().text()).isEqualTo("arrives");

        List<RdsSocket> successor = new ArrayList<>();
        assertThat(cluster.restart("b", node -> successor.add(bind(node, 4000))))
                .isSameAs(cluster.node("b"));
        cluster.heal("a", "b");

        assertThatThrownBy(server::receive).isInstanceOf(RdsClosedException.class);
        assertThat(Await.result(unacknowledged)).isEqualTo(Delivery.UNKNOWN);
        events.await(PeerEvent.Kind.RESTARTED);
        Traffic.pass(client, B, successor.get(0));
    }

    @Test
    void whatIsSentToAKilledNodeWaitsForItsSuccessor() throws Exception {
        RdsSocket client = bind(cluster.add("a"));
        cluster.add("b");
        cluster.kill("b");
        var queued = client.sendWithReceipt(text("waits"), B);
        Await.until("a dial fails", () -> cluster.node("a").statistics().get(Counter.FAILED_ATTEMPTS) > 0);
        cluster.restart("b");
        assertThat(Await.result(queued)).isEqualTo(Delivery.NO_SUCH_PORT);
    }

    @Test
    void aKilledNodeNeitherRefusesNorMakesRoomForWhatFollows() throws Exception {
        RdsSocket client = bind(cluster.add("a"));
        TestCluster.Setup narrow = node -> node.bind(4000).setReceiveLimit(1);
        cluster.add("b", settings -> {}, narrow);
        Task sending = new Task(() -> {
            while (true) {
                client.send(new byte[100], B);
            }
        });

        for (int restarts = 1; restarts <= 20; restarts++) {
            Await.until(
                    "the port is congested",
                    () -> cluster.node("b").statistics().get(Counter.CONGESTIONS) > 0);
            cluster.restart("b", narrow);
        }

        sending.interrupt();
        assertThat(client.sendSummary().count(Delivery.NO_SUCH_PORT)).isZero();
    }

    @Test
    void aRestartCutsShortACloseThatLingersAndMayRaceWithAnother() throws Exception {
        RdsNode first = cluster.add("a");
        bind(first).send(text("for nobody"), B);
        Task closing = new Task(() -> first.close(Duration.ofDays(1)));
        closing.awaitBlocked();

        Task other = new Task(() -> cluster.restart("a"));
        cluster.restart("a");

        other.join();
        closing.join();
        assertThat(bind(cluster.node("a")).isOpen()).isTrue();
    }

    @Test
    void regionsAndNodesThatOnlyDialWork() throws Exception {
        RdsSocket client = bind(cluster.add("a", RdsNode.Builder::dialOnly));
        RdsSocket server = bind(cluster.add("b"), 4000);
        ByteBuffer memory = Rdma.direct(8 << 20, 1);
        ByteBuffer copy = ByteBuffer.allocateDirect(8 << 20);
        server.remote(Traffic.pass(client, B, server), Rdma.open(client, memory).cookie())
                .read(0, copy);
        Rdma.assertBytes(copy, memory);
        Events events = Events.of(cluster.node("b"));
        Traffic.pass(bind(cluster.restart("a")), B, server);
        assertThat(events.await(PeerEvent.Kind.RESTARTED).peer().name()).isEqualTo("a");
    }

    @Test
    void mistakesAreNamed() throws Exception {
        cluster.add("a");
        assertThatThrownBy(() -> cluster.add("a")).hasMessageContaining("no node has yet");
        assertThatThrownBy(() -> cluster.add("10.0.0.9")).hasMessageContaining("must be a host name");
        assertThatThrownBy(() -> cluster.add("b", settings -> settings.adapter("soft")))
                .hasMessageContaining("the cluster chooses");
        assertThatThrownBy(() -> cluster.partition("a", "z")).hasMessage("the cluster has no node 'z', only [a]");
        cluster.close();
        assertThatThrownBy(() -> cluster.restart("a")).hasMessage("the cluster is closed");
    }

    @Test
    void aHostNameFollowsItsNodeAndLaggingDnsGivesAnotherNodeNothing() throws Exception {
        RdsNode a = cluster.add("a");
        RdsSocket client = bind(a);
        Traffic.pass(client, B, bind(cluster.add("b"), 4000));
        cluster.add("c");
        String old = cluster.ip("b");

        cluster.lagDns(Duration.ofHours(1));
        cluster.node("b").close();
        cluster.swap("b", "c", this::listen);
        Traffic.send(client, B, 0, 10);
        awaitFailure(a, "the node there is now c, not b");
        cluster.failDns(true);
        awaitFailure(a, "does not resolve");
        cluster.failDns(false);
        cluster.lagDns(Duration.ZERO);

        Traffic.expect(sockets.get("b"), 0, 10);
        Traffic.expectNothing(sockets.get("c"));
        assertThat(cluster.ip("c")).isEqualTo(old);
    }

    @Test
    void anIpAddressIsLeftByOneNodeAndInheritedByAnother() throws Exception {
        RdsSocket client = bind(cluster.advertiseIps().add("a"));
        RdsAddress old =
                cluster.add("b", settings -> {}, this::listen).address().port(4000);
        Traffic.pass(client, old, sockets.get("b"));
        cluster.add("c");

        cluster.node("b").close();
        RdsAddress moved = cluster.move("b", this::listen).address().port(4000);
        cluster.move("c", old.node().host(), this::listen);

        assertThat(moved.node().host()).isEqualTo(cluster.ip("b"));
        Traffic.pass(client, moved, sockets.get("b"));
        Traffic.pass(client, old, sockets.get("c"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders", "10.9.9.9"})
    void anAliasFailsOverToAnotherBackendAndThenToAReplacement(String alias) throws Exception {
        RdsNode a = cluster.add("a", settings -> settings.silenceLimit(Duration.ofSeconds(2)));
        Events events = Events.of(a);
        RdsSocket client = bind(a);
        cluster.add("b", settings -> {}, this::listen);
        cluster.add("c", settings -> {}, this::listen);
        cluster.alias(alias, "b");
        RdsAddress service = RdsAddress.parse(alias + ":4000");
        Traffic.pass(client, service, sockets.get("b"));

        cluster.alias(alias, "b", "c");
        cluster.partition("a", "b");
        events.await(PeerEvent.Kind.DOWN);
        Traffic.pass(client, service, sockets.get("c"));

        cluster.node("c").close();
        cluster.replace("c", "d", this::listen);
        Traffic.pass(client, service, sockets.get("d"));
        Traffic.expectNothing(sockets.get("b"));
    }

    @Test
    void aDelayHoldsDatagramsBackAndFollowsANodeThatMoves() throws Exception {
        Duration delay = Duration.ofMillis(30);
        RdsNode a = cluster.add("a");
        cluster.add("b");
        cluster.delay("a", "b", delay);
        cluster.move("b", this::listen);

        Traffic.pass(bind(a), B, sockets.get("b"));
        a.probe();

        Await.until("the probe is back", () -> a.peers().get(0).roundTripTime().isPresent());
        assertThat(a.peers().get(0).roundTripTime().get()).isGreaterThanOrEqualTo(delay.multipliedBy(2));
    }

    @Test
    void aMoveThatCannotBeMadeIsRefusedWithItsCause() throws Exception {
        cluster.add("a");
        RdsNode b = cluster.add("b");

        assertThatThrownBy(() -> cluster.move("b", "somewhere", this::listen))
                .hasMessageContaining("not an IP address");
        assertThatThrownBy(() -> cluster.replace("b", "a", this::listen)).hasMessageContaining("no node has yet");
        assertThatThrownBy(() -> cluster.alias("a", "b")).hasMessageContaining("name of a node");
        assertThatThrownBy(() -> cluster.alias("orders", "z")).hasMessageContaining("no node 'z'");
        assertThatThrownBy(() -> cluster.delay("a", "b", Duration.ofMillis(-1))).hasMessageContaining("zero to a day");
        assertThatThrownBy(() -> cluster.move("b", cluster.ip("a"), this::listen))
                .hasMessageContaining("a is running at");
        assertThat(b.bind(4000).isOpen()).isTrue();
        assertThat(cluster.ip("b")).isEqualTo("10.0.0.2");

        cluster.move("b", "10.0.0.3", this::listen);
        cluster.add("c");
        assertThat(cluster.ip("c")).isEqualTo("10.0.0.4");
    }

    private void listen(RdsNode node) throws RdsException {
        sockets.put(node.name(), bind(node, 4000));
    }

    private static void awaitFailure(RdsNode node, String words) throws Exception {
        Await.until(
                words,
                () -> node.peers().stream()
                        .anyMatch(peer -> peer.lastFailure().orElse("").contains(words)));
    }
}
