package io.rds4j.core.contract;

import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Two live nodes: their one connection, its breaks, their events, goodbyes and restarts. */
interface PeerContract {
    @Test
    default void theFirstSendMakesOneConnectionThatAllSocketsShare(Ends ends) throws Exception {
        Events nearEvents = Events.of(ends.near);
        Events farEvents = Events.of(ends.far);
        assertThat(ends.near.peers()).isEmpty();

        for (int port = 5000; port < 5005; port++) {
            RdsSocket near = bind(ends.near, port);
            RdsSocket far = bind(ends.far, port);
            Traffic.pass(far, Traffic.pass(near, far.localAddress(), far), near);
        }

        assertThat(nearEvents.await(PeerEvent.Kind.UP).peer().name()).isEqualTo(ends.far.name());
        assertThat(farEvents.await(PeerEvent.Kind.UP).peer().name()).isEqualTo(ends.near.name());
        assertThat(nearEvents.kinds()).containsExactly(PeerEvent.Kind.UP);
        assertThat(ends.far.name()).isEqualTo(ends.far.address().toString());
        assertThat(ends.near.peers()).singleElement().satisfies(peer -> {
            assertThat(peer.local()).isEqualTo(ends.near.address());
            assertThat(peer.address()).isEqualTo(ends.far.address());
            assertThat(peer.transport()).isPresent();
            assertThat(peer.isKernel()).isFalse();
        });
        assertThat(ends.near.statistics().get(Counter.CONNECTS)).isEqualTo(1);
        assertThat(ends.far.statistics().get(Counter.CONNECTS)).isEqualTo(1);
    }

    @Test
    default void streamsBothWaysStayExactWhileConnectionsAreReset(Ends ends) throws Exception {
        int rounds = ends.volume(40);
        int burst = 200;
        RdsAddress back = ends.sender.localAddress();
        for (int round = 0; round < rounds; round++) {
            int first = round * burst;
            Task forth = ends.rig.start(() -> Traffic.send(ends.sender, ends.to, first, first + burst));
            Task reverse = ends.rig.start(() -> Traffic.send(ends.receiver, back, first, first + burst));
            Traffic.expect(ends.receiver, first, first + 1);
            RdsNode breaker = round % 2 == 0 ? ends.near : ends.far;
            Await.until("a link is reset", () -> breaker.resetConnections() > 0);
            Traffic.expect(ends.receiver, first + 1, first + burst);
            Traffic.expect(ends.sender, first, first + burst);
            forth.join();
            reverse.join();
        }
        for (RdsSocket socket : List.of(ends.sender, ends.receiver)) {
            Traffic.drain(socket);
        }
        Traffic.expectNothing(ends.sender);
        Traffic.expectNothing(ends.receiver);
        for (RdsNode node : List.of(ends.near, ends.far)) {
            assertThat(node.statistics().get(Counter.DISCONNECTS)).isGreaterThanOrEqualTo(rounds / 2);
            assertThat(node.statistics().get(Counter.PEER_RESTARTS)).isZero();
            assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isZero();
        }
    }

    @Test
    default void theLargestDatagramsSurviveResets(Ends ends) throws Exception {
        ends.assertUnharmed();
        for (int round = 0; round < ends.volume(10); round++) {
            byte[] payload = Traffic.random(RdsSocket.MAX_DATAGRAM_BYTES, round);
            ends.sender.send(payload, ends.to);
            (round % 2 == 0 ? ends.near : ends.far).resetConnections();
            assertThat(Arrays.mismatch(ends.receiver.receive().bytes(), payload))
                    .isEqualTo(-1);
        }
        Traffic.pass(ends.sender, ends.to, ends.receiver);
    }

    @Test
    default void congestionOutlivesAResetAndSoDoesItsEnd(Ends ends) throws Exception {
        ends.congest();
        assertThat(ends.far.resetConnections()).isEqualTo(1);
        RdsSocket other = bind(ends.far);
        Traffic.pass(ends.sender, other.localAddress(), other);
        assertThat(ends.sender.trySend(text("x"), ends.to)).isEqualTo(SendStatus.CONGESTED);

        Task waiting = ends.rig.blocked(() -> ends.sender.send(text("resumed"), ends.to));
        ends.far.resetConnections();
        ends.relieve();

        waiting.join();
        assertThat(ends.receiver.receive().text()).isEqualTo("resumed");
    }

    @Test
    default void aCancelThatRacesWithTransmissionNeverLies(Ends ends) throws Exception {
        ends.assertUnharmed();
        for (int round = 0; round < ends.volume(30); round++) {
            var receipts = Traffic.sendWithReceipts(ends.sender, ends.to, 0, 200);
            if (round % 3 == 0) {
                ends.near.resetConnections();
            }
            long givenUp = ends.sender.cancelSentTo(ends.to);

            List<Delivery> outcomes = Traffic.outcomes(receipts);
            assertThat(givenUp).isEqualTo(outcomes.size() - Collections.frequency(outcomes, Delivery.DELIVERED));
            ClosingContract.assertOutcomesAreTrue(ends, outcomes);
            assertThat(ends.sender.drain(TIMEOUT).pending()).isZero();
        }
    }

    @Test
    default void aNodeThatClosesAtOnceStillAcknowledgesWhatItTook(Ends ends) throws Exception {
        Events events = Events.of(ends.near);
        int count = ends.volume(500);
        Traffic.send(ends.sender, ends.to, 0, count);
        Traffic.expect(ends.receiver, 0, count);

        ends.far.close(Duration.ZERO);

        Traffic.drain(ends.sender);
        PeerStatus gone = events.await(PeerEvent.Kind.DOWN).peer();
        assertThat(gone.name()).isEqualTo(ends.far.name());
        assertThat(gone.transport()).isEmpty();
        assertThat(events.kinds()).containsExactly(PeerEvent.Kind.UP, PeerEvent.Kind.DOWN);
    }

    @Test
    default void aNodeThatClosesDeliversWhatItSentFirst(Ends ends) throws Exception {
        int count = ends.volume(2_000);
        Traffic.send(ends.sender, ends.to, 0, count);

        assertThat(ends.near.close(TIMEOUT)).isZero();

        Traffic.expect(ends.receiver, 0, count);
    }

    @Test
    default void aRestartedPeerGetsWhatWasNeverTransmitted(Ends ends) throws Exception {
        Events events = Events.of(ends.near);
        RdsNode old = ends.rig.open(ends.newNode().name("service"));
        RdsSocket oldSocket = bind(old, 7000);
        RdsAddress service = oldSocket.localAddress();
        Traffic.pass(oldSocket, Traffic.pass(ends.sender, service, oldSocket), ends.sender);
        old.close(Duration.ZERO);
        events.await(PeerEvent.Kind.DOWN);
        var receipts = Traffic.sendWithReceipts(ends.sender, service, 0, 10);

        RdsSocket newSocket = bind(ends.rig.open(ends.newNode().name("service")), 7000);
        Traffic.send(newSocket, ends.sender.localAddress(), 0, 10);

        Traffic.expect(ends.sender, 0, 10);
        Traffic.expect(newSocket, 0, 10);
        assertThat(Traffic.outcomes(receipts)).containsOnly(Delivery.DELIVERED);
        events.await(PeerEvent.Kind.UP, 2);
        assertThat(events.await(PeerEvent.Kind.RESTARTED).peer().name()).isEqualTo("service");
        assertThat(events.kinds()).containsOnlyOnce(PeerEvent.Kind.RESTARTED);
        assertThat(ends.near.statistics().get(Counter.PEER_RESTARTS)).isEqualTo(1);
        assertThat(ends.near.peers()).hasSize(1);
    }

    @Test
    default void aListenerThatBlocksOrThrowsStopsNoDatagramAndNoOtherListener(Ends ends) throws Exception {
        CompletableFuture<Void> release = new CompletableFuture<>();
        Events removed = Events.of(ends.near);
        ends.near.removePeerListener(removed);
        ends.near.addPeerListener(event -> {
            release.join();
            throw new IllegalStateException("thrown by a test's listener, on purpose");
        });
        Events events = Events.of(ends.near);
        try {
            ends.deliver("forth");
            ends.receiver.send(text("back"), ends.receiver.receive().source());
            assertThat(ends.sender.receive().text()).isEqualTo("back");
        } finally {
            release.complete(null);
        }
        events.await(PeerEvent.Kind.UP);
        assertThat(removed.kinds()).isEmpty();
    }

    @Test
    default void aNodeThatShutsDownItsInputHoldsItsSendersUntilItsGoodbye(Ends ends) throws Exception {
        ends.settle();
        RdsSocket lingering = bind(ends.far);
        lingering.send(
                text("never acknowledged"),
                ends.rig.build(ends.newNode()).address().port(4000));
        ends.receiver.shutdownInput(Duration.ZERO);
        Task closing = ends.rig.blocked(() -> ends.far.close(Await.TIMEOUT));
        Await.until("its sockets are closed", () -> !ends.receiver.isOpen());

        // The map goes ahead of the refusal, so the sender has the latest.
        assertThat(Traffic.outcome(ends.sender, "any", ends.unbound())).isEqualTo(Delivery.NO_SUCH_PORT);
        assertThat(ends.sender.trySend(text("held"), ends.to)).isEqualTo(SendStatus.CONGESTED);

        closing.interrupt();
        ends.sender.send(text("for its next incarnation"), ends.to);
        assertThat(ends.sender.sendSummary().failed()).isOne();
    }

    @Test
    default void aProbeTimesTheRoundTripAndAnAdapterShowsItsMemory(Ends ends) throws Exception {
        ends.settle();

        ends.near.probe();

        Await.until(
                "it is timed", () -> ends.near.peers().get(0).roundTripTime().isPresent());
        PeerStatus peer = ends.near.peers().get(0);
        assertThat(peer.state()).isEqualTo(PeerStatus.State.UP);
        assertThat(peer.roundTripTime().orElseThrow()).isPositive();
        assertThat(ends.near.statistics().adapterMemory() > 0)
                .isEqualTo(peer.transport().orElseThrow() == TransportKind.IB);
    }

    @Test
    default void anAllowListKeepsOtherAddressesOutBothWays(Ends ends) throws Exception {
        RdsNode closed = ends.rig.open(ends.newNode().allow("192.0.2.0/24"));
        RdsSocket inside = bind(closed);
        ends.sender.send(text("in"), inside.localAddress());
        inside.send(text("out"), ends.to);
        Await.until("a link is refused", () -> closed.statistics().get(Counter.FORBIDDEN_LINKS) > 0);
        Await.until(
                "a dial is withheld",
                () -> closed.peers().get(0).lastFailure().orElse("").contains("allow-list"));
        assertThat(closed.statistics().get(Counter.CONNECTS)).isZero();

        RdsSocket open = bind(ends.rig.open(
                ends.newNode().allow("192.0.2.0/24").allow(ends.far.address().host())));
        Traffic.pass(open, Traffic.pass(ends.receiver, open.localAddress(), open), ends.receiver);
    }
}
