package io.rds4j.samples.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.kernel.KernelStream;
import io.rds4j.core.kernel.OracleKernel;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RelayTest {
    private static final int PORT = 4000;
    private static final int BLOCK = 64 << 10;
    private static final Duration SHORT = Duration.ofMillis(300);

    @RegisterExtension
    final Rig rig = new Rig();

    private final List<String> log = new CopyOnWriteArrayList<>();
    private RdsNode node;
    private RdsAddress port;
    private RdsSocket origin;
    private Relay relay;
    private List<Target> targets;
    private Task running;
    private volatile Duration linger;

    @BeforeEach
    void openNode() throws Exception {
        node = rig.open(Rig.tcp());
    }

    private void relay(Duration timeout, RdsAddress... to) throws Exception {
        port = node.address().port(PORT);
        relay = new Relay(node.bind(PORT), node, List.of(to), timeout, log::add);
        targets = relay.targets();
        origin = Rig.bind(rig.open(Rig.tcp()));
        running = rig.start(() -> {
            while (linger == null) {
                relay.step();
            }
            relay.drain(linger);
        });
    }

    /** Stops the relay, and checks that each target accounts for each datagram that a sender saw delivered. */
    private void stop(Duration wait) throws Exception {
        linger = wait;
        running.join();
        assertThat(node.statistics().unreadDatagrams()).isZero();
        assertThat(relay.received()).isEqualTo(origin.drain(Await.TIMEOUT).count(Delivery.DELIVERED));
        assertThat(targets)
                .allSatisfy(
                        each -> assertThat(each.forwarded() + each.dropped()).isEqualTo(relay.received()));
    }

    private RdsSocket target() throws Exception {
        return Rig.bind(linked(), PORT);
    }

    /** Opens a node that has a link already, so that a short timeout cannot end before its first handshake. */
    private RdsNode linked() throws Exception {
        RdsNode other = rig.open(Rig.tcp());
        try (RdsSocket probe = node.bind(0)) {
            assertThat(Traffic.outcome(probe, "", other.address().port(PORT))).isEqualTo(Delivery.NO_SUCH_PORT);
        }
        return other;
    }

    /** Congests the first target with one datagram. The relay hears of that before the acknowledgement. */
    private void congest(RdsSocket first, RdsSocket other) throws Exception {
        first.setReceiveLimit(1);
        Traffic.pass(origin, port, other);
        Await.until("it has the datagram", () -> targets.get(0).forwarded() == 1);
    }

    private void awaitLog(String text) throws Exception {
        Await.until("the log has " + text, () -> log.stream().anyMatch(line -> line.contains(text)));
    }

    /** Sends blocks until the relay's port has refused them for a while, and returns how many it took. */
    private int sendUntilHeldBack() throws Exception {
        int sent = 0;
        for (long since = System.nanoTime(); System.nanoTime() - since < 2 * SHORT.toNanos(); ) {
            SendStatus status = origin.trySend(ByteBuffer.wrap(Traffic.random(BLOCK, sent)), port);
            sent += status == SendStatus.QUEUED ? 1 : 0;
            since = status == SendStatus.CONGESTED ? since : System.nanoTime();
            assertThat(sent * BLOCK).as("bytes on their way").isLessThan(16 << 20);
            Thread.sleep(status == SendStatus.QUEUED ? 0 : 5);
        }
        return sent;
    }

    private static void expectBlocks(RdsSocket socket, int count) throws Exception {
        for (int i = 0; i < count; i++) {
            assertThat(ByteBuffer.wrap(socket.receive().bytes())).isEqualTo(ByteBuffer.wrap(Traffic.random(BLOCK, i)));
        }
    }

    @Test
    void everyTargetGetsEverySizeAndOneThatRepliesIsNotBlocked() throws Exception {
        RdsSocket quiet = target();
        RdsSocket echo = target();
        relay(Await.TIMEOUT, quiet.localAddress(), echo.localAddress());
        int most = RdsSocket.MAX_DATAGRAM_BYTES;
        for (int size : new int[] {0, 1, most, 0, 4097, most, most, most, most, most, most, most, 2}) {
            byte[] payload = Traffic.random(size, size);
            origin.send(payload, port);
            assertThat(quiet.receive().bytes()).isEqualTo(payload);
            ByteBuffer got = ByteBuffer.allocate(size);
            echo.send(payload, echo.receive(got));
            assertThat(got.array()).isEqualTo(payload);
        }
        Traffic.drain(echo);
        stop(Await.TIMEOUT);
        assertThat(targets.get(1).describe()).isEqualTo(echo.localAddress() + ": 13 forwarded, 0 dropped");
        assertThat(log).isEmpty();
    }

    @Test
    void aDatagramThatIsTooLongToSendOnIsCountedAndTheNextGoes() throws Exception {
        OracleKernel kernel = rig.own(new OracleKernel(new KernelStream(Loopback.subnet() + 1, node.address())));
        RdsSocket target = target();
        relay(Await.TIMEOUT, target.localAddress());

        kernel.connect();
        kernel.send(PORT, new byte[RdsSocket.MAX_RECEIVE_BYTES]);
        kernel.send(PORT, new byte[3]);

        assertThat(target.receive().bytes()).hasSize(3);
        assertThat(targets.get(0).dropped()).isEqualTo(1);
        awaitLog("a datagram of 1114112 bytes");
        linger = Duration.ZERO;
        running.join();
    }

    @Test
    void aSlowTargetHoldsBackTheOriginForLongerThanTheTimeoutAndADrainWaitsForIt() throws Exception {
        RdsSocket slow = target();
        relay(SHORT, slow.localAddress());
        int sent = sendUntilHeldBack();
        Traffic.drain(origin);
        linger = Await.TIMEOUT;
        Await.until("the drain has taken the queue", () -> node.statistics().unreadDatagrams() == 0);
        expectBlocks(slow, sent);
        stop(Await.TIMEOUT);
        assertThat(targets.get(0).dropped()).isZero();
    }

    @Test
    void aTargetThatDiesWhileItBlocksTheRelayIsSkippedUntilItReturns() throws Exception {
        RdsNode doomed = linked();
        RdsSocket unread = doomed.bind(PORT);
        RdsAddress address = unread.localAddress();
        RdsSocket healthy = target();
        relay(SHORT, address, healthy.localAddress());
        congest(unread, healthy);
        int sent = sendUntilHeldBack();
        ((CoreNode) doomed).kill();
        expectBlocks(healthy, sent);
        awaitLog(address + " is down: ");
        Target dead = targets.get(0);
        Await.until("all are counted", () -> dead.dropped() == sent);

        RdsNode next = rig.build(Rig.tcp(address.node().toString()));
        RdsSocket back = Rig.bind(next, PORT);
        next.start();
        awaitLog(address + " is back");
        Traffic.pass(origin, port, back);
        stop(Await.TIMEOUT);
        assertThat(dead.dropped()).isEqualTo(sent);
        assertThat(log).hasSize(3);
    }

    @Test
    void aLateStartAndCutsWithinTheTimeoutLoseNothing() throws Exception {
        RdsNode far = rig.open(Rig.tcp());
        RdsSocket target = Rig.bind(far, PORT);
        TcpProxy proxy = rig.proxy(far);
        proxy.refuse();
        relay(Await.TIMEOUT, proxy.address().port(PORT));
        int early = sendUntilHeldBack();
        proxy.heal();
        expectBlocks(target, early);
        for (int round = 0; round < 5; round++) {
            proxy.cutAfter(TcpProxy.Direction.TO_TARGET, 10_000);
            Traffic.send(origin, port, 0, 500);
            Traffic.expect(target, 0, 500);
        }
        stop(Await.TIMEOUT);
        Traffic.expectNothing(target);
        assertThat(proxy.cuts()).isEqualTo(5);
        assertThat(log).isEmpty();
    }

    @Test
    void aTargetThatNeverCameUpAndOneWithNoSuchPortAreCountedAndReportedOnce() throws Exception {
        RdsAddress absent = rig.build(Rig.tcp()).address().port(PORT);
        RdsNode portless = linked();
        RdsAddress unbound = portless.address().port(PORT);
        relay(SHORT, absent, unbound);
        Traffic.send(origin, port, 0, 100);
        awaitLog(absent + " is down: ");
        Traffic.send(origin, port, 100, 200);
        Await.until("all are refused", () -> targets.get(1).dropped() == 200);
        Traffic.pass(origin, port, Rig.bind(portless, PORT));
        stop(Await.TIMEOUT);
        assertThat(targets.stream().map(Target::describe))
                .containsExactly(
                        absent + ": 0 forwarded, 201 dropped (201 skipped, 0 no such port, 0 unconfirmed)",
                        unbound + ": 1 forwarded, 200 dropped (0 skipped, 200 no such port, 0 unconfirmed)");
        assertThat(log).hasSize(3);
    }

    @Test
    void aDrainGivesUpATargetThatIsNotReadingAndServesTheRest() throws Exception {
        RdsSocket healthy = target();
        RdsSocket stuck = target();
        relay(Await.TIMEOUT, stuck.localAddress(), healthy.localAddress());
        congest(stuck, healthy);
        Traffic.send(origin, port, 0, 100);
        Traffic.drain(origin);
        stop(Duration.ofSeconds(2));
        Traffic.expect(healthy, 0, 100);
        assertThat(targets.stream().map(Target::abandoned)).containsExactly(100L, 0L);
    }

    @Test
    void stoppingUnderTrafficKeepsAllThatSendersSawDelivered() throws Exception {
        RdsSocket target = target();
        target.setReceiveLimit(64 << 20);
        relay(Await.TIMEOUT, target.localAddress());
        Task sending = rig.start(() -> {
            for (int i = 0; ; i++) {
                origin.send(Traffic.numbered(0, i), port);
                linger = i < 2_000 ? null : Await.TIMEOUT;
            }
        });
        running.join();
        sending.awaitBlocked();
        stop(Await.TIMEOUT);
        Traffic.expect(target, 0, (int) relay.received());
        assertThat(origin.trySend(ByteBuffer.allocate(0), port)).isEqualTo(SendStatus.CONGESTED);
    }
}
