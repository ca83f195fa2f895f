package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.Hello;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stalled destinations keep to their share of send memory, and leave the others a window. */
class IsolationTest {
    private static final long MEMORY = 64 << 20;
    private static final int OVERHEAD = RdsSocket.DATAGRAM_OVERHEAD_BYTES;

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(ints = {100, 60_000})
    void deadPeersHoldHalfOfASocketAndLeaveALiveOneItsWindow(int size) throws Exception {
        RdsSocket socket = bind(rig.open(tcp()));
        int peers = 30;
        long queued = 0;
        for (int i = 0; i < peers; i++) {
            queued += Traffic.fill(socket, rig.build(tcp()).address().port(7000), size);
        }

        assertThat((queued - peers) * (size + OVERHEAD)).isLessThanOrEqualTo(socket.sendLimit() / 2);
        assertThat(windowOfANewPeer(socket)).isGreaterThanOrEqualTo(socket.sendLimit() / 17);
    }

    @ParameterizedTest
    @ValueSource(ints = {1_000, 60_000, RdsSocket.MAX_DATAGRAM_BYTES})
    void manySocketsThatSendToDeadPeersHoldHalfOfTheNode(int size) throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(MEMORY));
        for (int peer = 0; peer < 8; peer++) {
            fillFromManySockets(node, rig.build(tcp()).address().port(7000), size);
        }

        assertThat(node.statistics().sendMemory()).isBetween(MEMORY / 16, MEMORY / 4);
        passTheLargest(bind(node), bind(rig.open(tcp())));
    }

    @Test
    void oneDeadPeerLeavesRoomForAnotherThatIsDown() throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(MEMORY));
        fillFromManySockets(node, rig.build(tcp()).address().port(7000), 60_000);

        assertThat(Traffic.fill(bind(node), rig.build(tcp()).address().port(7000), 60_000))
                .isGreaterThan(30);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void frozenPeersHoldHalfOfTheNodeThoughTheirLinksLookAlive(boolean credit) throws Exception {
        AtomicReference<Long> stoppedAt = new AtomicReference<>();
        RdsNode node = rig.open(dialOnly().memoryLimit(MEMORY), new SystemPlatform() {
            @Override
            public long nanoTime() {
                return Objects.requireNonNullElseGet(stoppedAt.get(), System::nanoTime);
            }

            @Override
            public long features() {
                return credit ? Hello.FEATURES : Hello.FEATURES & ~Hello.CREDIT;
            }
        });
        List<Proxied> peers = new ArrayList<>();
        for (int peer = 0; peer < 8; peer++) {
            peers.add(new Proxied(rig, node, tcp()));
            peers.get(peer).exchange();
        }
        // Links look alive for only 100 ms, and those that are then found stalled leave room for later ones.
        stoppedAt.set(System.nanoTime());
        for (Proxied frozen : peers) {
            frozen.proxy.freeze();
            fillFromManySockets(node, frozen.to, 60_000);
        }

        assertThat(node.statistics().sendMemory()).isBetween(MEMORY / 16, MEMORY / 4 + (1 << 20));
        stoppedAt.set(null);
        passTheLargest(bind(node), bind(rig.open(tcp())));
        closeAtOnce(node);
    }

    @Test
    void asyncSendsToUnreadPortsOfTheSameNodeKeepToItsShareToo() throws Exception {
        RdsNode node = rig.open(tcp().memoryLimit(MEMORY));
        for (int i = 0; i < 30; i++) {
            RdsSocket unread = bind(node);
            unread.setReceiveLimit(1);
            RdsSocket socket = bind(node);
            while (!socket.sendAsync(ByteBuffer.allocate(60_000), unread.localAddress())
                    .isCompletedExceptionally()) {}
        }

        assertThat(node.statistics().pendingDatagrams() * 60_000).isBetween(MEMORY / 16, MEMORY / 4);
        assertThat(node.statistics().sendMemory()).isBetween(MEMORY / 16, MEMORY / 4);
    }

    @Test
    void frozenPeersThatOnlyOweCreditAreFoundToBeStalled() throws Exception {
        RdsNode node = rig.open(dialOnly().silenceLimit(Duration.ofHours(1)));
        RdsSocket socket = bind(node);
        for (int i = 0; i < 8; i++) {
            Proxied frozen = new Proxied(rig, node, tcp());
            frozen.exchange();
            frozen.proxy.freeze();
            socket.send(new byte[RdsSocket.MAX_DATAGRAM_BYTES], frozen.to);
        }

        Await.until("a live peer has its window", () -> windowOfANewPeer(socket) >= socket.sendLimit() / 17);
        closeAtOnce(node);
    }

    @Test
    void aSenderThatTheSharesRefuseGoesOnWhenAnotherPeerIsGivenUp() throws Exception {
        RdsSocket socket = bind(rig.open(tcp()));
        RdsAddress first = rig.build(tcp()).address().port(7000);
        RdsAddress second = rig.build(tcp()).address().port(7000);
        Traffic.fill(socket, first, 1_000);
        Traffic.fill(socket, second, 1_000);
        Task waiting = rig.blocked(() -> socket.send(new byte[1_000], second));

        socket.cancelSentTo(first);

        waiting.join();
    }

    @Test
    void roomForOneDestinationWakesNoSenderOfAnother() throws Exception {
        RdsSocket socket = bind(rig.open(tcp()));
        RdsSocket live = bind(rig.open(tcp()));
        RdsAddress dead = rig.build(tcp()).address().port(7000);
        Traffic.pass(socket, live.localAddress(), live);
        Traffic.fill(socket, dead, 1_000);
        AtomicReference<Thread> thread = new AtomicReference<>();
        rig.blocked(() -> {
            thread.set(Thread.currentThread());
            socket.send(new byte[1_000], dead);
        });
        long before = waits(thread.get());

        for (int i = 0; i < 200; i++) {
            Traffic.pass(socket, live.localAddress(), live);
        }

        assertThat(waits(thread.get()) - before).isLessThan(10);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachOfManyBlockedSendersWakesOnlyAFewTimes(boolean oneNode) throws Exception {
        RdsNode node = rig.open(tcp());
        RdsSocket socket = bind(node);
        RdsSocket reader = bind(oneNode ? node : rig.open(tcp()));
        reader.setReceiveLimit(1);
        socket.setSendLimit(1);
        assertThat(Traffic.outcome(socket, "congests", reader.localAddress())).isEqualTo(Delivery.DELIVERED);
        int count = 300;
        AtomicLong waits = new AtomicLong();
        List<Task> senders = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            senders.add(rig.blocked(() -> {
                socket.send(new byte[8_000], reader.localAddress());
                waits.addAndGet(waits(Thread.currentThread()));
            }));
        }

        for (int i = 0; i <= count; i++) {
            reader.receive();
        }

        for (Task sender : senders) {
            sender.join();
        }
        assertThat(waits.get()).as("waking all each time would take 45,000").isLessThan(20L * count);
    }

    private static long waits(Thread thread) {
        return ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()).getWaitedCount();
    }

    /** Returns what a socket admits for a peer that has just answered, before any more acks come. */
    private long windowOfANewPeer(RdsSocket socket) throws Exception {
        RdsNode peer = rig.open(tcp());
        RdsSocket reader = bind(peer);
        TcpProxy proxy = rig.proxy(peer);
        RdsAddress to = proxy.address().port(reader.localAddress().port());
        Traffic.pass(socket, to, reader);
        proxy.freeze();
        long window = Traffic.fill(socket, to, 10_000) * (10_000L + OVERHEAD);
        socket.cancelSentTo(to);
        proxy.heal();
        return window;
    }

    private static void fillFromManySockets(RdsNode node, RdsAddress to, int size) throws Exception {
        for (int i = 0; i < 20; i++) {
            Traffic.fill(bind(node), to, size);
        }
    }

    private void passTheLargest(RdsSocket from, RdsSocket to) throws Exception {
        byte[] largest = Traffic.random(RdsSocket.MAX_DATAGRAM_BYTES, 1);
        Task sending = rig.start(() -> {
            for (int i = 0; i < 20; i++) {
                from.send(largest, to.localAddress());
            }
        });
        for (int i = 0; i < 20; i++) {
            assertThat(Arrays.mismatch(to.receive().bytes(), largest)).isEqualTo(-1);
        }
        sending.join();
    }

    private static void closeAtOnce(RdsNode node) {
        ((CoreNode) node).kill();
    }
}
