package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node's hard limit, half for sending and half for receiving. */
class MemoryLimitTest {
    private static final long LIMIT = 8 << 20;
    private static final int SIZE = 50_000;

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(ints = {0, SIZE, RdsSocket.MAX_DATAGRAM_BYTES})
    void sendsStopAtAStalledPeersShareAndResume(int size) throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(LIMIT));
        RdsSocket sender = unlimited(node);
        RdsNode dead = rig.build(tcp());
        RdsSocket receiver = unlimited(dead);

        int queued = Traffic.fill(sender, receiver.localAddress(), size);

        assertThat(node.statistics().sendMemory()).isBetween(LIMIT / 16, LIMIT / 4);
        RdsSocket other = unlimited(node);
        Task waiting = rig.blocked(() -> other.send(new byte[RdsSocket.MAX_DATAGRAM_BYTES], receiver.localAddress()));
        dead.start();
        waiting.join();
        Traffic.drain(sender);
        Traffic.drain(other);
        assertThat(dead.statistics().get(Counter.DATAGRAMS_RECEIVED)).isEqualTo(queued + 1);
    }

    @Test
    void cancellingGivesTheMemoryBackEvenBehindADatagramThatStays() throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(LIMIT));
        RdsSocket sender = unlimited(node);
        NodeAddress dead = rig.build(tcp()).address();
        sender.send(text("stays"), dead.port(7000));
        int first = Traffic.fill(sender, dead.port(7001), SIZE);

        assertThat(sender.cancelSentTo(dead.port(7001))).isEqualTo(first);

        assertThat(Traffic.fill(sender, dead.port(7001), SIZE)).isGreaterThan(first / 2);
    }

    @Test
    void idlePeersHoldNoSendMemory() throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(LIMIT));
        RdsSocket sender = bind(node);
        for (int i = 0; i < 10; i++) {
            RdsSocket receiver = bind(rig.open(tcp()));
            sender.send(new byte[RdsSocket.MAX_DATAGRAM_BYTES], receiver.localAddress());
            Traffic.drain(sender);
        }
        Await.until("the memory is returned", () -> node.statistics().sendMemory() == 0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nearItsLimitANodeCongestsOnlyThePortsThatHoldDatagrams(boolean oneNode) throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(LIMIT));
        RdsSocket heavy = unlimited(node);
        RdsSocket light = bind(node);
        RdsSocket empty = bind(node);
        RdsSocket sender = bind(oneNode ? node : rig.open(tcp()));
        sender.send(text("unread"), light.localAddress());

        int queued = 0;
        while (sender.trySend(ByteBuffer.wrap(Traffic.random(SIZE, queued)), heavy.localAddress())
                == SendStatus.QUEUED) {
            queued++;
            Traffic.drain(sender);
            assertThat(node.statistics().receiveMemory()).isLessThanOrEqualTo(LIMIT / 2);
        }

        assertThat(sender.trySend(text("x"), heavy.localAddress())).isEqualTo(SendStatus.CONGESTED);
        Await.until(
                "the light port is congested too",
                () -> sender.trySend(text("x"), light.localAddress()) == SendStatus.CONGESTED);
        Traffic.pass(sender, empty.localAddress(), empty);
        expect(heavy, queued);
        sender.send(text("cleared"), light.localAddress());
        Traffic.pass(sender, heavy.localAddress(), heavy);
    }

    @Test
    void atItsLimitANodeStopsReadingAndLosesNothing() throws Exception {
        RdsNode node = rig.build(tcp().memoryLimit(LIMIT));
        RdsSocket receiver = unlimited(node);
        RdsSocket sender = unlimited(rig.openWithoutCredit(tcp()));
        int count = 500;
        // Queued before there is a link, so no congestion map can hold them back.
        for (int i = 0; i < count; i++) {
            sender.send(Traffic.random(SIZE, i), receiver.localAddress());
        }

        node.start();

        Await.until("the node is nearly full", () -> node.statistics().receiveMemory() > LIMIT / 4);
        assertThat(sender.drain(Duration.ofMillis(200)).pending()).isPositive();
        for (int i = 0; i < count; i++) {
            // Reading stops at the limit, but what has been read by then is still queued.
            assertThat(node.statistics().receiveMemory()).isLessThanOrEqualTo(LIMIT / 2 + LIMIT / 8);
            assertThat(Arrays.mismatch(receiver.receive().bytes(), Traffic.random(SIZE, i)))
                    .isEqualTo(-1);
        }
        Traffic.drain(sender);
        assertThat(node.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void atItsLimitANodeStillHearsAcksAndMaps() throws Exception {
        RdsNode node = rig.build(tcp().memoryLimit(LIMIT));
        RdsSocket full = unlimited(node);
        RdsSocket peer = unlimited(rig.openWithoutCredit(tcp()));
        peer.setReceiveLimit(1);
        int count = flood(peer, full, node);

        // The second send needs the map that clears the port, and its receipt needs an ack.
        assertThat(Traffic.outcome(full, "congests", peer.localAddress())).isEqualTo(Delivery.DELIVERED);
        Task waiting = rig.blocked(() -> Traffic.outcome(full, "waits", peer.localAddress()));
        assertThat(peer.receive().text()).isEqualTo("congests");
        waiting.join();

        expect(full, count);
    }

    @Test
    void reconnectingGetsNothingPastTheLimit() throws Exception {
        RdsNode node = rig.build(tcp().memoryLimit(LIMIT));
        RdsSocket full = unlimited(node);
        RdsSocket peer = unlimited(rig.openWithoutCredit(tcp()));
        int count = flood(peer, full, node);

        for (int i = 0; i < 30; i++) {
            node.resetConnections();
            Traffic.pass(full, peer.localAddress(), peer);
        }

        assertThat(node.statistics().receiveMemory()).isLessThanOrEqualTo(LIMIT / 2 + LIMIT / 8);
        expect(full, count);
    }

    @Test
    void aPeerWhoseVeryFirstDatagramFindsNoRoomKeepsItsLink() throws Exception {
        RdsNode node = rig.build(tcp().memoryLimit(LIMIT));
        RdsSocket full = unlimited(node);
        RdsSocket empty = bind(node);
        RdsNode old = rig.openWithoutCredit(tcp().name("peer"));
        flood(unlimited(old), full, node);
        old.close(Duration.ZERO);
        RdsNode successor = rig.openWithoutCredit(tcp().name("peer"));
        RdsSocket peer = bind(successor);

        var receipt = peer.sendWithReceipt(text("first"), empty.localAddress());
        Await.until("it has a link", () -> successor.statistics().get(Counter.CONNECTS) > 0);
        Traffic.pass(empty, peer.localAddress(), peer);
        full.close();

        assertThat(Await.result(receipt)).isEqualTo(Delivery.DELIVERED);
        assertThat(empty.receive().text()).isEqualTo("first");
        assertThat(successor.statistics().get(Counter.PROTOCOL_ERRORS)).isZero();
    }

    /** Starts a node with far more than its limit queued for it, and returns the number once it is full. */
    private static int flood(RdsSocket from, RdsSocket to, RdsNode node) throws Exception {
        int count = 300;
        for (int i = 0; i < count; i++) {
            from.send(Traffic.random(SIZE, i), to.localAddress());
        }
        node.start();
        Await.until("the node is full", () -> node.statistics().receiveMemory() >= LIMIT / 2);
        return count;
    }

    private static void expect(RdsSocket socket, int count) throws RdsException {
        for (int i = 0; i < count; i++) {
            assertThat(Arrays.mismatch(socket.receive().bytes(), Traffic.random(SIZE, i)))
                    .isEqualTo(-1);
        }
    }

    private static RdsSocket unlimited(RdsNode node) throws RdsException {
        RdsSocket socket = bind(node);
        socket.setSendLimit(Integer.MAX_VALUE);
        socket.setReceiveLimit(Integer.MAX_VALUE);
        return socket;
    }
}
