package io.rds4j.core.contract;

import static io.rds4j.core.testing.Await.BRIEFLY;
import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ControlMessage.PortGone;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.NodeAddress;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSelector.Interest;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.SendSummary;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A peer that does not answer: limits, drain, cancel, expiry and close. An unstarted node plays it. */
interface DeadPeerContract {
    @Test
    default void aDeadPeerHoldsBackOnlyWhatIsSentToIt(Ends ends) throws Exception {
        RdsNode dead = ends.rig.build(ends.newNode());
        RdsSocket late = bind(dead, 7000);
        ends.sender.setSendLimit(4 * 10 * 1024);

        int queued = Traffic.fill(ends.sender, late.localAddress(), 1024 - RdsSocket.DATAGRAM_OVERHEAD_BYTES);

        assertThat(queued).isEqualTo(10);
        assertThat(ends.near.statistics().sendMemory()).isPositive();
        Task waiting = ends.rig.blocked(() -> ends.sender.send(text("last"), late.localAddress()));
        Traffic.send(ends.sender, ends.to, 0, ends.volume(500));
        Traffic.expect(ends.receiver, 0, ends.volume(500));

        dead.start();
        waiting.join();
        for (int i = 0; i < queued; i++) {
            assertThat(late.receive().bytes()).hasSize(1024 - RdsSocket.DATAGRAM_OVERHEAD_BYTES);
        }
        assertThat(late.receive().text()).isEqualTo("last");
        Traffic.drain(ends.sender);
    }

    @Test
    default void stalledDestinationsShareHalfOfTheSocket(Ends ends) throws Exception {
        NodeAddress dead = deadPort(ends).node();
        ends.sender.setSendLimit(4 * 10 * RdsSocket.DATAGRAM_OVERHEAD_BYTES);

        List<Integer> queued = new ArrayList<>();
        for (int port = 7000; port < 7004; port++) {
            queued.add(Traffic.fill(ends.sender, dead.port(port), 0));
        }

        assertThat(queued).containsExactly(10, 5, 3, 1);
        assertThat(Traffic.fill(ends.sender, dead.port(7004), 0))
                .as("what a full socket admits for a destination that holds nothing")
                .isEqualTo(1);
        Traffic.send(ends.sender, ends.to, 0, 10);
        Traffic.expect(ends.receiver, 0, 10);
    }

    @Test
    default void aWaitForRoomEndsByTimeoutInterruptOrAHigherLimit(Ends ends) throws Exception {
        RdsAddress dead = deadPort(ends);
        ends.sender.setSendLimit(4_096);
        int queued = Traffic.fill(ends.sender, dead, 0);
        OutgoingMessage message = new OutgoingMessage(text("x")).to(dead);

        assertThat(ends.sender.sendmsg(message.timeout(Duration.ZERO))).isEqualTo(SendStatus.FULL);
        WaitingContract.assertTimesOut(() -> ends.sender.sendmsg(message.timeout(BRIEFLY)));
        WaitingContract.assertInterruptible(ends, () -> ends.sender.send(text("x"), dead));
        assertThat(ends.sender.sendSummary().pending()).isEqualTo(queued);

        Task waiting = ends.rig.blocked(() -> ends.sender.send(text("x"), dead));
        ends.sender.setSendLimit(1 << 20);
        waiting.join();
    }

    @Test
    default void drainSaysHowManyAreLeftAndEndsOnInterruptOrClose(Ends ends) throws Exception {
        Traffic.send(ends.sender, deadPort(ends), 0, 5);

        SendSummary summary = ends.sender.drain(BRIEFLY);
        assertThat(summary.pending()).isEqualTo(5);
        assertThat(summary.allDelivered()).isFalse();
        WaitingContract.assertInterruptible(ends, () -> ends.sender.drain(TIMEOUT));

        Task draining = ends.rig.blocked(() -> ends.sender.drain(TIMEOUT));
        assertThat(ends.sender.close(Duration.ZERO)).isEqualTo(5);
        ClosingContract.assertClosed(draining::join);
    }

    @Test
    default void closingTheNodeFailsASendAReceiveAndADrainThatWait(Ends ends) throws Exception {
        RdsAddress dead = deadPort(ends);
        int queued = Traffic.fill(ends.sender, dead, 100_000);
        List<Task> waiters = List.of(
                ends.rig.blocked(() -> ends.sender.send(new byte[100_000], dead)),
                ends.rig.blocked(ends.sender::receive),
                ends.rig.blocked(() -> ends.sender.drain(TIMEOUT)));

        assertThat(ends.near.close(Duration.ZERO)).isEqualTo(queued);

        for (Task waiter : waiters) {
            ClosingContract.assertClosed(waiter::join);
        }
    }

    @Test
    default void cancelGivesUpOneSocketsDatagramsToOneDestination(Ends ends) throws Exception {
        RdsNode dead = ends.rig.build(ends.newNode());
        RdsSocket cancelled = bind(dead, 7000);
        RdsSocket kept = bind(dead, 7001);
        RdsSocket neighbour = bind(ends.near);
        List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            receipts.add(ends.sender.sendWithReceipt(text("cancelled"), cancelled.localAddress()));
            Traffic.send(ends.sender, kept.localAddress(), i, i + 1);
            Traffic.send(neighbour, cancelled.localAddress(), i, i + 1);
        }
        ends.sender.sendmsg(new OutgoingMessage(text("cancelled"))
                .to(cancelled.localAddress())
                .with(new ReceiptRequest(9)));

        assertThat(ends.sender.cancelSentTo(cancelled.localAddress())).isEqualTo(6);

        assertThat(ends.sender.cancelSentTo(cancelled.localAddress())).isZero();
        assertThat(Traffic.outcomes(receipts)).containsOnly(Delivery.CANCELLED);
        IncomingMessage message = new IncomingMessage();
        ends.sender.recvmsg(message);
        assertThat(message.controls()).containsExactly(new Receipt(9, Delivery.CANCELLED));
        assertThat(ends.near.statistics().get(Counter.SEND_CANCELLED)).isEqualTo(6);

        dead.start();
        Traffic.expect(kept, 0, 5);
        Traffic.expect(cancelled, 0, 5);
        Traffic.pass(ends.sender, cancelled.localAddress(), cancelled);
    }

    @Test
    default void cancelMakesRoomForWaitersAndSelectors(Ends ends) throws Exception {
        RdsAddress dead = deadPort(ends);
        RdsSelector selector = ends.near.openSelector();
        selector.register(ends.sender, Interest.WRITE);
        ends.sender.setSendLimit(4_096);
        int queued = Traffic.fill(ends.sender, dead, 0);
        assertThat(selector.select(Duration.ZERO, (socket, ready) -> {})).isZero();
        Task waiting = ends.rig.blocked(() -> ends.sender.send(text("x"), dead));

        assertThat(ends.sender.cancelSentTo(dead)).isEqualTo(queued);

        waiting.join();
        assertThat(selector.select(TIMEOUT, (socket, ready) -> {})).isEqualTo(1);
    }

    @Test
    default void datagramsExpireAfterTheForgetTimeAndAreNeverSent(Ends ends) throws Exception {
        RdsNode impatient = ends.rig.open(ends.newNode().forgetTime(Duration.ofMillis(200)));
        RdsSocket socket = bind(impatient);
        RdsNode dead = ends.rig.build(ends.newNode());
        RdsSocket late = bind(dead, 7000);

        var receipts = Traffic.sendWithReceipts(socket, late.localAddress(), 0, 5);

        assertThat(Traffic.outcomes(receipts)).containsOnly(Delivery.EXPIRED);
        assertThat(socket.drain(TIMEOUT).count(Delivery.EXPIRED)).isEqualTo(5);
        assertThat(impatient.statistics().get(Counter.SEND_EXPIRED)).isEqualTo(5);
        Await.until("the peer is forgotten", () -> impatient.peers().isEmpty());
        assertThat(impatient.statistics().sendMemory()).isZero();
        Traffic.expectNothing(late);
    }

    @Test
    default void closeSaysHowManyDatagramsItGaveUp(Ends ends) throws Exception {
        RdsAddress dead = deadPort(ends);
        var receipts = Traffic.sendWithReceipts(ends.sender, dead, 0, 3);
        receipts.addAll(Traffic.sendWithReceipts(bind(ends.near), dead, 0, 4));
        receipts.addAll(Traffic.sendWithReceipts(bind(ends.near), dead, 0, 5));

        assertThat(ends.sender.close(BRIEFLY)).isEqualTo(3);
        assertThat(ends.sender.sendSummary().count(Delivery.CANCELLED)).isEqualTo(3);
        assertThat(ends.near.close(BRIEFLY)).isEqualTo(9);

        assertThat(Traffic.outcomes(receipts)).containsOnly(Delivery.CANCELLED);
        assertThat(ends.near.statistics().get(Counter.SEND_CANCELLED)).isEqualTo(12);
    }

    @Test
    default void aLingeringCloseEndsOnInterruptAndFreesThePort(Ends ends) throws Exception {
        Traffic.send(ends.sender, deadPort(ends), 0, 3);
        Task closing = ends.rig.blocked(
                () -> assertThat(ends.sender.close(TIMEOUT.multipliedBy(2))).isEqualTo(3));
        Await.until("the close has begun", () -> !ends.sender.isOpen());

        closing.interrupt();

        closing.join();
        assertThat(closing.endedInterrupted()).isTrue();
        Traffic.pass(bind(ends.near, ends.sender.localAddress().port()), ends.to, ends.receiver);
    }

    @Test
    default void aLingeringCloseDeliversToAPeerThatComesUp(Ends ends) throws Exception {
        RdsNode dead = ends.rig.build(ends.newNode());
        RdsSocket late = bind(dead, 7000);
        Traffic.send(ends.sender, late.localAddress(), 0, 5);
        Task closing =
                ends.rig.blocked(() -> assertThat(ends.near.close(TIMEOUT)).isZero());

        dead.start();

        closing.join();
        Traffic.expect(late, 0, 5);
    }

    @Test
    default void aSendThatWaitsWhileUpEndsWhenThePeerGoesDown(Ends ends) throws Exception {
        ends.congest();
        ends.sender.setDestinationLimit(1);
        assertThat(ends.sender.sendAsync(text("fills the destination"), ends.to))
                .isNotDone();
        Task plain = ends.rig.blocked(() -> ends.sender.send(text("waits on"), ends.to));
        ends.receiver.shutdownInput(Duration.ZERO); // So that closing frees nothing before the goodbye.
        ByteBuffer payload = text("refused");
        Task whileUp = ends.rig.blocked(
                () -> assertThat(ends.sender.sendWhileUp(payload, ends.to)).isNotEqualTo(SendStatus.QUEUED));

        ends.far.close(Duration.ZERO);

        whileUp.join();
        assertThat(payload.position()).isZero();
        assertThat(plain.isDone()).isFalse();
    }

    @Test
    default void aSendThatWaitsWhileUpQueuesWhatFitsForAPeerThatIsDown(Ends ends) throws Exception {
        RdsNode dead = ends.rig.build(ends.newNode());
        RdsAddress gone = dead.address().port(7000);
        dead.close();
        ends.sender.setDestinationLimit(3 * 1024);
        ByteBuffer payload = ByteBuffer.allocate(1024 - RdsSocket.DATAGRAM_OVERHEAD_BYTES);

        List<SendStatus> statuses = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            statuses.add(ends.sender.sendWhileUp(payload.clear(), gone));
        }

        assertThat(statuses).containsExactly(SendStatus.QUEUED, SendStatus.QUEUED, SendStatus.QUEUED, SendStatus.FULL);
    }

    @Test
    default void anAsyncCloseDeliversToAPeerThatComesUpLater(Ends ends) throws Exception {
        RdsNode dead = ends.rig.build(ends.newNode());
        RdsSocket late = bind(dead, 7000);
        Traffic.send(ends.sender, late.localAddress(), 0, 5);

        var closed = ends.sender.closeAsync();

        assertThat(closed).isNotDone();
        dead.start();
        assertThat(Await.result(closed).allDelivered()).isTrue();
        Traffic.expect(late, 0, 5);
    }

    @Test
    default void thePortMonitorReportsAPeerThatIsForgotten(Ends ends) throws Exception {
        RdsSocket socket = bind(ends.rig.open(ends.newNode().forgetTime(Duration.ofMillis(200))));
        RdsAddress dead = deadPort(ends);
        socket.setPortMonitor(true);

        Traffic.send(socket, dead, 0, 5);

        IncomingMessage message = new IncomingMessage();
        socket.recvmsg(message);
        assertThat(message.controls()).containsExactly(new PortGone(dead, Delivery.EXPIRED));
    }

    private static RdsAddress deadPort(Ends ends) throws RdsException {
        return ends.rig.build(ends.newNode()).address().port(7000);
    }
}
