package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy.Direction;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.Credit;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A port gives credit only for the room that it has, so an unread one holds its limit and stops nothing else. */
class CreditTest {
    private static final int OVERHEAD = RdsSocket.DATAGRAM_OVERHEAD_BYTES;

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(ints = {100, 20_000, 300_000})
    void anUnreadPortHoldsItsLimitHoweverMuchItsSendersHadQueued(int size) throws Exception {
        int limit = 500_000;
        int senders = 10;
        RdsNode node = rig.build(tcp());
        RdsSocket unread = bind(node);
        RdsSocket read = bind(node);
        unread.setReceiveLimit(limit);
        List<RdsSocket> sockets = new ArrayList<>();
        long queued = 0;
        for (int i = 0; i < senders; i++) {
            sockets.add(bind(rig.open(tcp())));
            queued += Traffic.fill(sockets.get(i), unread.localAddress(), size);
        }

        node.start();

        Await.until("the port is congested", () -> node.statistics().congestedPorts() == 1);
        for (RdsSocket socket : sockets) {
            Traffic.pass(socket, read.localAddress(), read);
        }
        assertThat(node.statistics().unreadDatagrams() * (size + OVERHEAD))
                .isLessThanOrEqualTo(limit + size + OVERHEAD + senders * Credit.INITIAL_BYTES);
        ByteBuffer into = ByteBuffer.allocate(size);
        for (long i = 0; i < queued; i++) {
            unread.receive(into.clear());
        }
        for (RdsSocket socket : sockets) {
            Traffic.drain(socket);
        }
    }

    @ParameterizedTest
    @CsvSource({"1000, false", "60000, false", "1048576, false", "60000, true", "1048576, true"})
    void anyNumberOfUnreadPortsLeaveAReadOneItsTraffic(int size, boolean oneNode) throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(64 << 20));
        RdsNode peer = oneNode ? node : rig.open(tcp());
        RdsSocket socket = bind(peer);
        RdsSocket read = bind(node);
        Traffic.pass(socket, read.localAddress(), read);
        List<RdsAddress> unread = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            unread.add(bind(node).localAddress());
        }
        ByteBuffer payload = ByteBuffer.allocate(size);
        Await.until("the memory has filled", () -> {
            for (RdsAddress to : unread) {
                while (socket.trySend(payload.clear(), to) == SendStatus.QUEUED) {}
            }
            return node.statistics().receiveMemory() >= 24 << 20;
        });

        Task sending = rig.start(() -> {
            for (int i = 0; i < 50; i++) {
                socket.send(Traffic.random(size, i), read.localAddress());
            }
        });

        for (int i = 0; i < 50; i++) {
            assertThat(Arrays.mismatch(read.receive().bytes(), Traffic.random(size, i)))
                    .isEqualTo(-1);
        }
        sending.join();
        assertThat(node.statistics().receiveMemory()).isLessThan(32 << 20);
        assertThat(node.statistics().get(Counter.PEERS_THROTTLED)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"selector", "callback", "poll"})
    void everyKindOfReaderGetsALongDatagramWhileUnreadPortsHoldTheMemory(String kind) throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(8 << 20));
        RdsSocket socket = bind(rig.open(tcp()));
        for (int i = 0; i < 8; i++) {
            socket.send(new byte[RdsSocket.MAX_DATAGRAM_BYTES], bind(node).localAddress());
        }
        Await.until("the memory has filled", () -> node.statistics().receiveMemory() >= 3 << 20);
        RdsSocket reader = bind(node);

        socket.send(new byte[RdsSocket.MAX_DATAGRAM_BYTES], reader.localAddress());

        if (kind.equals("selector")) {
            RdsSelector selector = node.openSelector();
            selector.register(reader, RdsSelector.Interest.READ);
            assertThat(selector.select(Await.TIMEOUT, (ready, interests) -> {})).isEqualTo(1);
        } else if (kind.equals("callback")) {
            CompletableFuture<Void> ready = new CompletableFuture<>();
            reader.onReady(RdsSelector.Interest.READ, () -> ready.complete(null));
            Await.result(ready);
        }
        Await.until("it has come", () -> reader.poll(datagram -> {}, 1) == 1);
    }

    @Test
    void aPeerThatHasStoppedSendingHearsOfOneCongestionAndAStrangerOfNone() throws Exception {
        Proxied former =
                new Proxied(rig, dialOnly().silenceLimit(Duration.ofHours(1)), tcp().silenceLimit(Duration.ofHours(1)));
        RdsSocket busy = bind(rig.open(tcp()));
        RdsSocket other = bind(former.serverNode);
        RdsNode stranger = rig.open(dialOnly());
        Traffic.pass(bind(stranger), other.localAddress(), other);
        former.exchange();
        former.server.setReceiveLimit(1);
        long before = former.proxy.forwarded(Direction.FROM_TARGET);

        for (int i = 0; i < 100; i++) {
            assertThat(Traffic.outcome(busy, "congests", former.server.localAddress()))
                    .isEqualTo(Delivery.DELIVERED);
            assertThat(stranger.peers().get(0).congestedPorts()).isZero();
            former.server.receive();
        }

        assertThat(former.serverNode.statistics().get(Counter.CONGESTIONS)).isEqualTo(100);
        assertThat(former.proxy.forwarded(Direction.FROM_TARGET) - before).isLessThan(500);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void creditThatAnIdleOrFrozenPeerHoldsGoesToOneThatNeedsIt(boolean frozen) throws Exception {
        Proxied idle = new Proxied(rig);
        idle.server.setReceiveLimit(RdsSocket.MAX_DATAGRAM_BYTES);
        for (int i = 0; i < 10; i++) {
            idle.client.send(new byte[200_000], idle.to);
            idle.server.receive();
        }
        Traffic.drain(idle.client);
        if (frozen) {
            idle.proxy.freeze();
        }
        RdsSocket needy = bind(rig.open(tcp()));

        needy.send(new byte[RdsSocket.MAX_DATAGRAM_BYTES], idle.server.localAddress());

        assertThat(idle.server.receive().bytes()).hasSize(RdsSocket.MAX_DATAGRAM_BYTES);
        assertThat(idle.serverNode.statistics().get(Counter.DISCONNECTS)).isZero();
        idle.proxy.heal();
        idle.client.send(new byte[200_000], idle.to);
        assertThat(idle.server.receive().bytes()).hasSize(200_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theInitialCreditOfThousandsOfUnreadPortsDoesNotFillTheNode(boolean oneNode) throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(8 << 20));
        RdsSocket socket = bind(oneNode ? node : rig.open(tcp()));
        RdsSocket read = bind(node);
        RdsSocket marker = bind(node);
        for (int i = 0; i < 3_000; i++) {
            socket.trySend(ByteBuffer.allocate(4_000), bind(node).localAddress());
            if (i % 50 == 0) {
                Task reading = rig.start(marker::receive);
                socket.send(new byte[0], marker.localAddress());
                reading.join();
            }
        }

        Task sending = rig.start(() -> Traffic.send(socket, read.localAddress(), 0, 1_000));

        Traffic.expect(read, 0, 1_000);
        sending.join();
        assertThat(node.statistics().receiveMemory()).isBetween(3L << 20, 5L << 20);
        assertThat(node.statistics().get(Counter.PEERS_THROTTLED)).isZero();
    }

    @Test
    void aFullTableOfGrantsStopsNoPort() throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(64 << 20));
        List<RdsSocket> ports = new ArrayList<>();
        for (int i = 0; i < 2_000; i++) {
            ports.add(bind(node));
        }
        for (int peer = 0; peer < 7; peer++) { // 14,000 pairs, where 4 MiB hold 13,107.
            RdsSocket socket = bind(rig.open(tcp()));
            for (RdsSocket port : ports) {
                socket.send(new byte[0], port.localAddress());
            }
            Traffic.drain(socket);
        }
        RdsSocket late = bind(rig.open(tcp()));
        for (RdsSocket unread : ports.subList(0, 20)) {
            unread.setReceiveLimit(1);
            assertThat(Traffic.outcome(late, "finds it congested", unread.localAddress()))
                    .isEqualTo(Delivery.DELIVERED);
        }
        RdsSocket read = bind(node);

        late.send(new byte[100_000], read.localAddress());

        assertThat(read.receive().bytes()).hasSize(100_000);
    }

    @Test
    void brokenLinksGetNothingMoreIntoACongestedPort() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsSocket unread = bind(node);
        RdsSocket read = bind(node);
        RdsSocket socket = bind(rig.open(tcp()));
        unread.setReceiveLimit(1);
        assertThat(Traffic.outcome(socket, "congests", unread.localAddress())).isEqualTo(Delivery.DELIVERED);
        for (int i = 0; i < 100; i++) {
            assertThat(socket.sendAsync(ByteBuffer.wrap(Traffic.numbered(0, i)), unread.localAddress()))
                    .isNotDone();
        }

        for (int i = 0; i < 10; i++) {
            node.resetConnections();
            Traffic.pass(socket, read.localAddress(), read);
        }

        assertThat(node.statistics().unreadDatagrams()).isEqualTo(1);
        assertThat(unread.receive().text()).isEqualTo("congests");
        Traffic.expect(unread, 0, 100);
    }

    @Test
    void longDatagramsForAPortWithNoSocketAreRefusedAndItsNextSocketGetsItsOwn() throws Exception {
        RdsNode node = rig.open(tcp());
        bind(node);
        RdsSocket socket = bind(rig.open(tcp()));
        RdsAddress to = node.address().port(4000);
        for (int round = 0; round < 3; round++) {
            ByteBuffer largest = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
            assertThat(Await.result(socket.sendWithReceipt(largest, to))).isEqualTo(Delivery.NO_SUCH_PORT);
            try (RdsSocket next = bind(node, 4000)) {
                assertThat(Await.result(socket.sendWithReceipt(largest.clear(), to)))
                        .isEqualTo(Delivery.DELIVERED);
                assertThat(next.receive().bytes()).hasSize(RdsSocket.MAX_DATAGRAM_BYTES);
            }
        }
    }
}
