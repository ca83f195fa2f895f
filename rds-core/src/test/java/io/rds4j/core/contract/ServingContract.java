package io.rds4j.core.contract;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import io.rds4j.ControlMessage.PortGone;
import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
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

/** The calls with which one thread serves many peers, and waits for none. */
interface ServingContract {
    @Test
    default void asyncSendsQueueForACongestedPortAndKeepTheirOrderWithOthers(Ends ends) throws Exception {
        ends.congest();
        List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            receipts.add(ends.sender.sendAsync(ByteBuffer.wrap(Traffic.numbered(0, i)), ends.to));
        }
        Task plain = ends.rig.blocked(() -> Traffic.send(ends.sender, ends.to, 200, 300));

        assertThat(receipts).noneMatch(CompletableFuture::isDone);
        assertThat(ends.sender.sendSummary().pending()).isEqualTo(200);
        assertThat(ends.far.statistics().unreadDatagrams()).isEqualTo(1);
        ends.relieve();
        Traffic.expect(ends.receiver, 0, 300);
        assertThat(Traffic.outcomes(receipts)).containsOnly(Delivery.DELIVERED);
        plain.join();
    }

    @Test
    default void anAsyncSendBeyondItsBoundFailsAtOnceAndTakesNothing(Ends ends) throws Exception {
        ends.congest();
        ends.sender.setDestinationLimit(3 * 1024);
        ByteBuffer payload = ByteBuffer.allocate(1024 - RdsSocket.DATAGRAM_OVERHEAD_BYTES);
        List<CompletableFuture<Delivery>> taken = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            taken.add(ends.sender.sendAsync(payload.clear(), ends.to));
        }

        var refused = ends.sender.sendAsync(payload.clear(), ends.to);

        assertThatThrownBy(() -> refused.getNow(null))
                .cause()
                .isInstanceOfSatisfying(
                        RdsException.class, cause -> assertThat(cause.errno()).contains(Errno.ENOBUFS))
                .hasMessageContaining("congested");
        assertThat(payload.position()).isZero();
        assertThat(ends.near.statistics().get(Counter.SEND_OVERFLOWED)).isEqualTo(1);
        RdsSocket other = bind(ends.far);
        assertThat(Await.result(ends.sender.sendAsync(payload, other.localAddress())))
                .isEqualTo(Delivery.DELIVERED);
        assertThat(ends.sender.cancelSentTo(ends.to)).isEqualTo(3);
        assertThat(Traffic.outcomes(taken)).containsOnly(Delivery.CANCELLED);
    }

    @Test
    default void aSendThatWaitsWhileUpWaitsForAReader(Ends ends) throws Exception {
        ends.congest();
        Task waiting = ends.rig.blocked(
                () -> assertThat(ends.sender.sendWhileUp(text("late"), ends.to)).isEqualTo(SendStatus.QUEUED));

        ends.relieve();

        waiting.join();
        assertThat(ends.receiver.receive().text()).isEqualTo("late");
    }

    @Test
    default void thePortMonitorReportsAGonePortOnceForManyDatagrams(Ends ends) throws Exception {
        RdsSocket unmonitored = bind(ends.near);
        IncomingMessage message = new IncomingMessage().timeout(Duration.ZERO);
        ends.sender.setPortMonitor(true);
        ends.settle();
        assertThat(ends.sender.recvmsg(message)).isFalse();
        ends.receiver.close();

        for (int round = 0; round < 2; round++) {
            for (RdsSocket socket : List.of(ends.sender, unmonitored)) {
                Traffic.send(socket, ends.to, 0, 100);
                assertThat(socket.drain(Await.TIMEOUT).pending()).isZero();
            }

            assertThat(ends.sender.recvmsg(message)).isTrue();
            assertThat(message.controls()).containsExactly(new PortGone(ends.to, Delivery.NO_SUCH_PORT));
            assertThat(ends.sender.recvmsg(message)).isFalse();
            assertThat(unmonitored.recvmsg(message)).isFalse();
        }
    }

    @Test
    default void anAsyncCloseReturnsAtOnceAndStillDeliversWhatIsPending(Ends ends) throws Exception {
        ends.congest();
        var receipt = ends.sender.sendAsync(text("pending"), ends.to);
        Task sending = ends.rig.blocked(() -> ends.sender.send(text("waits"), ends.to));
        Task receiving = ends.rig.blocked(ends.sender::receive);

        var closed = ends.sender.closeAsync();

        assertThat(ends.sender.isOpen()).isFalse();
        ClosingContract.assertClosed(sending::join);
        ClosingContract.assertClosed(receiving::join);
        assertThat(Traffic.outcome(ends.receiver, "late", ends.sender.localAddress()))
                .isEqualTo(Delivery.NO_SUCH_PORT);
        assertThat(closed).isNotDone();
        ends.relieve();
        assertThat(ends.receiver.receive().text()).isEqualTo("pending");
        assertThat(Await.result(receipt)).isEqualTo(Delivery.DELIVERED);
        assertThat(Await.result(closed).allDelivered()).isTrue();
        Traffic.pass(bind(ends.near, ends.sender.localAddress().port()), ends.to, ends.receiver);
    }

    @Test
    default void anAsyncCloseLeavesTheUnreadToBeReadAndThenFreesThePort(Ends ends) throws Exception {
        ends.deliver("one", "two");

        assertThat(Await.result(ends.receiver.closeAsync()).pending()).isZero();

        assertThat(ends.receiver.receive().text()).isEqualTo("one");
        assertThat(ends.receiver.receive().text()).isEqualTo("two");
        ClosingContract.assertClosed(ends.receiver::receive);
        Await.until("the port is free", () -> isFree(ends));
        assertThat(ends.far.statistics().get(Counter.DROPPED_UNREAD)).isZero();
    }

    @Test
    default void aCloseOfTheSocketOrTheNodeEndsAnAsyncClose(Ends ends) throws Exception {
        ends.congest();
        ends.receiver.shutdownInput(Duration.ZERO); // It holds its senders even while their node closes.
        RdsSocket other = bind(ends.near);
        List<CompletableFuture<SendSummary>> closes = new ArrayList<>();
        for (RdsSocket socket : List.of(ends.sender, other)) {
            assertThat(socket.sendAsync(text("given up"), ends.to)).isNotDone();
            closes.add(socket.closeAsync());
        }

        assertThat(other.close(Duration.ZERO)).isEqualTo(1);
        assertThat(ends.near.close(Duration.ZERO)).isEqualTo(1);

        for (var closed : closes) {
            assertThat(Await.result(closed).count(Delivery.CANCELLED)).isEqualTo(1);
        }
        assertThat(ends.sender.closeAsync()).isDone();
    }

    private static boolean isFree(Ends ends) throws RdsException {
        try {
            ends.far.bind(ends.to.port()).close();
            return true;
        } catch (AddressInUseException taken) {
            return false;
        }
    }
}
