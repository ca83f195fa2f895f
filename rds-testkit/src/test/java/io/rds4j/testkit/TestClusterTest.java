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
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TestClusterTest {
    private static final RdsAddress B = RdsAddress.parse("b:4000");

    private final TestCluster cluster = new TestCluster();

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
}
