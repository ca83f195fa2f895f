package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.info.Bean;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A node's threads, and what is left when it closes. */
class LifeCycleTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void aNodeClosedDuringBackOffLeavesNoThreadAndDialsNoMore() throws Exception {
        ServerSocket listener = rig.own(FrameStream.listen("127.0.0.1", 0));
        Set<Thread> before = threads();
        RdsNode node = rig.open(tcp());
        Events.of(node);
        var receipt =
                bind(node).sendWithReceipt(text("x"), new NodeAddress("localhost", listener.getLocalPort()).port(4001));
        for (int i = 0; i < 3; i++) {
            FrameStream.accept(listener).reset();
        }
        assertThat(threadsSince(before)).isNotEmpty().allMatch(Thread::isDaemon);

        assertThat(node.close(Duration.ZERO)).isEqualTo(1);

        assertThat(Await.result(receipt)).isEqualTo(Delivery.CANCELLED);
        Await.until("the node's threads end", () -> threadsSince(before).isEmpty());
        listener.setSoTimeout(100);
        assertThatThrownBy(() -> {
                    // One dial may have been under way, and that stream must be closed.
                    try (FrameStream last = FrameStream.accept(listener)) {
                        last.awaitEnd();
                    }
                    listener.accept().close();
                })
                .isInstanceOf(SocketTimeoutException.class)
                .hasMessageContaining("Accept");
    }

    @Test
    void aNodeThatNeverStartedClosesCleanly() throws Exception {
        Set<Thread> before = threads();
        RdsNode node = rig.build(tcp().linger(Duration.ZERO));
        var receipt = bind(node)
                .sendWithReceipt(
                        text("x"), new NodeAddress("127.0.0.9", node.address().nodePort()).port(4001));

        node.close();

        assertThat(Await.result(receipt)).isEqualTo(Delivery.CANCELLED);
        Await.until("the node's threads end", () -> threadsSince(before).isEmpty());
    }

    @Test
    void aListenerMayCloseItsNode() throws Exception {
        RdsSocket server = bind(rig.open(tcp()));
        RdsNode node = rig.open(tcp());
        RdsSocket socket = bind(node);
        CompletableFuture<Long> givenUp = new CompletableFuture<>();
        node.addPeerListener(event -> givenUp.complete(node.close(TIMEOUT)));

        var receipt = socket.sendWithReceipt(text("x"), server.localAddress());

        assertThat(Await.result(givenUp)).isZero();
        assertThat(Await.result(receipt)).isEqualTo(Delivery.DELIVERED);
    }

    @Test
    void threadsDoNotGrowWithPeersOrSockets() throws Exception {
        RdsNode hub = rig.open(tcp());
        RdsSocket practice = bind(rig.open(tcp()));
        List<RdsSocket> peers = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            peers.add(bind(rig.open(tcp())));
        }
        // Each node has one peer first, so that any thread that starts on first use has started.
        for (RdsSocket peer : peers) {
            Traffic.pass(peer, practice.localAddress(), practice);
        }
        Traffic.pass(bind(hub), practice.localAddress(), practice);
        Bean.of(hub); // So has the one that starts JMX.
        Set<Thread> before = threads();

        for (RdsSocket peer : peers) {
            RdsSocket socket = bind(hub);
            Traffic.pass(peer, Traffic.pass(socket, peer.localAddress(), peer), socket);
        }

        assertThat(hub.peers()).hasSize(31);
        assertThat(threadsSince(before)).isEmpty();
    }

    @Test
    void repliesReachANewNodeOnTheAddressOfOneClosedWhileItDialled() throws Exception {
        RdsSocket server = bind(rig.open(tcp()));
        String address = "127.0.0.23@0";
        for (int round = 0; round < 20; round++) {
            RdsNode hasty = rig.open(tcp(address));
            address = hasty.address().toString();
            bind(hasty, 4000).send(text("hasty"), server.localAddress().node().port(4999));
            hasty.close(Duration.ZERO);

            RdsNode successor = rig.open(tcp(address));
            RdsSocket socket = bind(successor, 4000);
            Traffic.pass(server, Traffic.pass(socket, server.localAddress(), server), socket);
            successor.close(Duration.ZERO);
        }
    }

    private static Set<Thread> threads() {
        return new HashSet<>(Thread.getAllStackTraces().keySet());
    }

    private static Set<Thread> threadsSince(Set<Thread> before) {
        Set<Thread> now = threads();
        now.removeAll(before);
        return now;
    }
}
