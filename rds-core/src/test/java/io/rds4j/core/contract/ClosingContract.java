package io.rds4j.core.contract;

import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Closing wakes every waiter, frees the port and accounts for every datagram. */
interface ClosingContract {
    @Test
    default void closingASocketFailsEveryWait(Ends ends) throws Exception {
        List<Task> waiters = blockEveryWay(ends);

        assertThat(ends.sender.close(Duration.ZERO)).isZero();

        for (Task waiter : waiters) {
            assertClosed(waiter::join);
        }
    }

    @Test
    default void shuttingDownTheInputKeepsTheQueueHoldsSendersAndEndsReaders(Ends ends) throws Exception {
        ends.deliver("queued");

        ends.receiver.shutdownInput(Duration.ZERO);

        assertThat(ends.receiver.receive().text()).isEqualTo("queued");
        assertThat(ends.receiver.tryReceive(ByteBuffer.allocate(1))).isNull();
        assertThatThrownBy(ends.receiver::receive)
                .isInstanceOf(RdsClosedException.class)
                .hasMessageContaining("shut down");
        Await.until(
                "the sender is held",
                () -> ends.sender.trySend(ByteBuffer.allocate(0), ends.to) == SendStatus.CONGESTED);
        assertThat(ends.sender.drain(TIMEOUT).count(Delivery.DELIVERED)).isOne();
        Traffic.pass(ends.receiver, ends.sender.localAddress(), ends.sender);
        ends.receiver.close();
        assertThat(Traffic.outcome(ends.sender, "late", ends.to)).isEqualTo(Delivery.NO_SUCH_PORT);
        assertClosed(() -> ends.receiver.shutdownInput(Duration.ZERO));

        Task reader = ends.rig.blocked(ends.sender::receive);
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> ends.sender.shutdownInput(TIMEOUT)).isInstanceOf(RdsInterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThatThrownBy(reader::join).hasMessageContaining("shut down");
    }

    @Test
    default void aServiceThatStopsUnderLoadReadsAllThatItsSenderWasToldIsDelivered(Ends ends) throws Exception {
        AtomicInteger read = new AtomicInteger();
        Task reader = ends.rig.start(() -> {
            while (true) {
                Traffic.check(ends.receiver.receive().bytes(), 0, read.get());
                read.incrementAndGet();
            }
        });
        Task writer = ends.rig.start(() -> Traffic.send(ends.sender, ends.to, 0, Integer.MAX_VALUE));
        Await.until("traffic flows", () -> read.get() > 0);

        ends.receiver.shutdownInput(TIMEOUT);

        assertThatThrownBy(reader::join).hasMessageContaining("shut down");
        writer.interrupt();
        assertThatThrownBy(writer::join).isInstanceOf(RdsInterruptedException.class);
        assertThat(ends.sender.drain(TIMEOUT).count(Delivery.DELIVERED)).isEqualTo(read.get());
    }

    @Test
    default void closingANodeFailsEveryWaitAndEveryLaterCall(Ends ends) throws Exception {
        List<Task> waiters = blockEveryWay(ends);
        RdsSelector selector = ends.near.openSelector();
        waiters.add(ends.rig.blocked(() -> selector.select(TIMEOUT, (socket, ready) -> {})));

        assertThat(ends.near.close(Duration.ZERO)).isZero();

        for (Task waiter : waiters) {
            assertClosed(waiter::join);
        }
        assertThat(ends.sender.isOpen()).isFalse();
        assertClosed(() -> ends.near.bind(0));
        assertClosed(ends.near::openSelector);
        assertClosed(ends.near::start);
        assertThat(ends.near.close(Duration.ZERO)).isZero();
        assertThat(ends.near.resetConnections()).isZero();
        assertThat(ends.near.statistics().get(Counter.DATAGRAMS_SENT)).isEqualTo(1);
        assertThat(ends.near.statistics().sendMemory()).isZero();
        assertThat(ends.near.statistics().receiveMemory()).isZero();
    }

    @Test
    default void aClosedSocketRefusesEveryCallButKeepsItsSummary(Ends ends) throws Exception {
        RdsSocket socket = ends.sender;
        ends.deliver("x");
        assertThat(socket.isOpen()).isTrue();

        socket.close();

        assertThat(socket.isOpen()).isFalse();
        WaitingContract.receives(socket).forEach(ClosingContract::assertClosed);
        WaitingContract.sends(socket, text("x"), ends.to).forEach(ClosingContract::assertClosed);
        assertClosed(() -> socket.trySend(text("x"), ends.to));
        assertClosed(() -> socket.tryReceive(ByteBuffer.allocate(1)));
        assertClosed(() -> socket.connect(ends.to));
        assertClosed(() -> socket.cancelSentTo(ends.to));
        assertThat(socket.close(Duration.ZERO)).isZero();
        assertThat(socket.sendSummary().count(Delivery.DELIVERED)).isEqualTo(1);
    }

    @Test
    default void closeCountsWhatWasUnreadAndFreesThePort(Ends ends) throws Exception {
        ends.deliver("read", "unread", "");
        ends.receiver.receive();

        ends.receiver.close();

        assertThat(ends.far.statistics().get(Counter.DROPPED_UNREAD)).isEqualTo(2);
        assertThat(Traffic.outcome(ends.sender, "x", ends.to)).isEqualTo(Delivery.NO_SUCH_PORT);
        RdsSocket successor = bind(ends.far, ends.to.port());
        ends.receiver.close();
        Traffic.pass(ends.sender, ends.to, successor);
    }

    @Test
    default void closeLingersUntilWhatWasSentIsDelivered(Ends ends) throws Exception {
        int count = ends.volume(2_000);
        Traffic.send(ends.sender, ends.to, 0, count);

        assertThat(ends.sender.close(TIMEOUT)).isZero();

        assertThat(ends.sender.sendSummary().count(Delivery.DELIVERED)).isEqualTo(count);
        Traffic.expect(ends.receiver, 0, count);
    }

    @Test
    default void aCloseThatRacesWithSendsAccountsForEachOne(Ends ends) throws Exception {
        for (int round = 0; round < ends.volume(30); round++) {
            RdsSocket socket = bind(ends.near, 6000);
            AtomicInteger sent = new AtomicInteger();
            List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
            Task sending = ends.rig.start(() -> assertClosed(() -> {
                while (sent.get() < 200) {
                    receipts.add(socket.sendWithReceipt(ByteBuffer.wrap(Traffic.numbered(0, sent.get())), ends.to));
                    sent.incrementAndGet();
                }
                socket.receive();
            }));
            Await.until("sending has begun", () -> sent.get() > 0);

            long givenUp = socket.close(Duration.ZERO);

            sending.join();
            List<Delivery> outcomes = Traffic.outcomes(receipts);
            assertThat(socket.sendSummary().pending()).isZero();
            assertThat(givenUp).isEqualTo(outcomes.size() - Collections.frequency(outcomes, Delivery.DELIVERED));
            assertOutcomesAreTrue(ends, outcomes);
        }
    }

    /** Checks the outcomes of stream 0 against what reaches the receiver ahead of a new datagram. */
    static void assertOutcomesAreTrue(Ends ends, List<Delivery> outcomes) throws Exception {
        ends.sender.send(new byte[0], ends.to);
        List<Integer> arrived = new ArrayList<>();
        byte[] bytes = ends.receiver.receive().bytes();
        while (bytes.length > 0) {
            int index = ByteBuffer.wrap(bytes).getInt(Integer.BYTES);
            Traffic.check(bytes, 0, index);
            arrived.add(index);
            bytes = ends.receiver.receive().bytes();
        }
        assertThat(arrived).isSorted().doesNotHaveDuplicates();
        Set<Integer> found = Set.copyOf(arrived);
        for (int i = 0; i < outcomes.size(); i++) {
            if (outcomes.get(i) != Delivery.UNKNOWN) {
                assertThat(outcomes.get(i))
                        .as("the outcome of datagram %d", i)
                        .isEqualTo(found.contains(i) ? Delivery.DELIVERED : Delivery.CANCELLED);
            }
        }
    }

    private static List<Task> blockEveryWay(Ends ends) throws Exception {
        ends.congest();
        List<Task.Work> waits = new ArrayList<>(WaitingContract.receives(ends.sender));
        waits.addAll(WaitingContract.sends(ends.sender, text("x"), ends.to));
        List<Task> waiters = new ArrayList<>();
        for (Task.Work wait : waits) {
            waiters.add(ends.rig.blocked(wait));
        }
        return waiters;
    }

    static void assertClosed(Task.Work work) {
        assertThatExceptionOfType(RdsClosedException.class)
                .isThrownBy(work::run)
                .withMessageContaining("closed")
                .withMessageEndingWith("(EBADF)");
    }
}
