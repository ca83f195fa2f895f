package io.rds4j.core.contract;

import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.ControlMessage;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsException;
import io.rds4j.SendSummary;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Nothing is lost silently: receipts, summaries and drop counters. */
interface ReceiptContract {
    @Test
    default void deliveredMeansInTheDestinationsQueue(Ends ends) throws Exception {
        for (int i = 0; i < ends.volume(200); i++) {
            assertThat(Traffic.outcome(ends.sender, "number " + i, ends.to)).isEqualTo(Delivery.DELIVERED);
            ByteBuffer into = ByteBuffer.allocate(16);
            assertThat(ends.receiver.tryReceive(into)).isNotNull();
            assertThat(Traffic.writtenText(into)).isEqualTo("number " + i);
        }
        assertThat(ends.sender.recvmsg(new IncomingMessage().timeout(Duration.ZERO)))
                .as("a future's receipt also came as a notification")
                .isFalse();
    }

    @Test
    default void anUnboundPortIsReportedAndCountedAtBothEnds(Ends ends) throws Exception {
        int count = ends.volume(600);
        SplittableRandom random = new SplittableRandom(4);
        List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
        List<Delivery> expected = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            boolean bound = random.nextBoolean();
            receipts.add(ends.sender.sendWithReceipt(text("x"), bound ? ends.to : ends.unbound()));
            expected.add(bound ? Delivery.DELIVERED : Delivery.NO_SUCH_PORT);
        }
        ends.sender.send(text("counted even without a receipt"), ends.unbound());

        assertThat(Traffic.outcomes(receipts)).isEqualTo(expected);
        long refused = Collections.frequency(expected, Delivery.NO_SUCH_PORT) + 1L;
        SendSummary summary = ends.sender.drain(TIMEOUT);
        assertThat(summary.pending()).isZero();
        assertThat(summary.count(Delivery.NO_SUCH_PORT)).isEqualTo(refused);
        assertThat(summary.count(Delivery.DELIVERED)).isEqualTo(count + 1 - refused);
        assertThat(ends.sender.sendSummary()).isEqualTo(summary);
        assertThat(ends.near.statistics().get(Counter.SEND_REFUSED)).isEqualTo(refused);
        assertThat(ends.far.statistics().get(Counter.DROPPED_NO_SUCH_PORT)).isEqualTo(refused);
    }

    @Test
    default void theProbePortHasNoSocket(Ends ends) throws Exception {
        assertThat(Traffic.outcome(ends.sender, "x", ends.far.address().port(1)))
                .isEqualTo(Delivery.NO_SUCH_PORT);
        ends.assertUnharmed();
    }

    @Test
    default void receiptsComeAsNotificationsWithTheirTokens(Ends ends) throws Exception {
        int count = 300;
        List<ControlMessage> expected = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            long token = i * 0x9E37_79B9_7F4A_7C15L;
            boolean bound = i % 7 != 0;
            ends.sender.sendmsg(new OutgoingMessage(text("x"))
                    .to(bound ? ends.to : ends.unbound())
                    .with(new ReceiptRequest(token)));
            expected.add(new Receipt(token, bound ? Delivery.DELIVERED : Delivery.NO_SUCH_PORT));
        }
        assertThat(ends.sender.drain(TIMEOUT).pending()).isZero();

        IncomingMessage message = new IncomingMessage().timeout(Duration.ZERO);
        assertThat(ends.sender.recvmsg(message)).isTrue();
        assertThat(message.controls()).hasSize(256);
        List<ControlMessage> receipts = new ArrayList<>(message.controls());
        assertThat(ends.sender.recvmsg(message)).isTrue();
        receipts.addAll(message.controls());

        assertThat(receipts).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(ends.sender.recvmsg(message)).isFalse();
    }

    @Test
    default void onlyRecvmsgTakesNotificationsAndItTakesThemFirst(Ends ends) throws Exception {
        ends.receiver.send(text("one"), ends.sender.localAddress());
        ends.receiver.send(text("two"), ends.sender.localAddress());
        Traffic.drain(ends.receiver);
        ends.sender.sendmsg(new OutgoingMessage(text("x")).to(ends.to).with(new ReceiptRequest(7)));
        Traffic.drain(ends.sender);

        assertThat(ends.sender.receive().text()).isEqualTo("one");

        ByteBuffer into = ByteBuffer.allocate(16);
        IncomingMessage message = new IncomingMessage(into);
        for (boolean peek : new boolean[] {true, false}) {
            ends.sender.recvmsg(message.peek(peek));
            assertThat(message.isNotification()).isTrue();
            assertThat(message.controls()).containsExactly(new Receipt(7, Delivery.DELIVERED));
        }
        ends.sender.recvmsg(message);
        assertThat(message.controls()).isEmpty();
        assertThat(Traffic.writtenText(into)).isEqualTo("two");
    }

    @Test
    default void aReceiptWakesRecvmsgEvenBehindAPlainReceive(Ends ends) throws Exception {
        Task plain = ends.rig.blocked(ends.sender::receive);
        IncomingMessage message = new IncomingMessage();
        Task waiting = ends.rig.blocked(() -> ends.sender.recvmsg(message));

        ends.sender.sendmsg(new OutgoingMessage(text("x")).to(ends.to).with(new ReceiptRequest(8)));

        waiting.join();
        assertThat(message.controls()).containsExactly(new Receipt(8, Delivery.DELIVERED));
        assertThat(plain.isDone()).isFalse();
    }

    @Test
    default void aRepeatedControlMessageIsRefused(Ends ends) throws Exception {
        OutgoingMessage twice =
                new OutgoingMessage(text("x")).to(ends.to).with(new ReceiptRequest(1), new ReceiptRequest(2));

        assertThatExceptionOfType(RdsException.class)
                .isThrownBy(() -> ends.sender.sendmsg(twice))
                .satisfies(failure -> assertThat(failure.errno()).contains(Errno.EINVAL));
        ends.assertUnharmed();
    }

    @Test
    default void aReceiptsActionMayUseTheSocket(Ends ends) throws Exception {
        var second = ends.sender.sendWithReceipt(text("first"), ends.to).thenCompose(outcome -> {
            try {
                return ends.sender.sendWithReceipt(text("second"), ends.to);
            } catch (RdsException failure) {
                return CompletableFuture.<Delivery>failedFuture(failure);
            }
        });

        assertThat(Await.result(second)).isEqualTo(Delivery.DELIVERED);
        assertThat(ends.receiver.receive().text()).isEqualTo("first");
        assertThat(ends.receiver.receive().text()).isEqualTo("second");
    }

    @Test
    default void drainWaitsForEveryAckButNotForTheReader(Ends ends) throws Exception {
        assertThat(ends.sender.drain(Duration.ZERO).allDelivered()).isTrue();
        int count = ends.volume(2_000);
        Traffic.send(ends.sender, ends.to, 0, count);

        SendSummary summary = ends.sender.drain(TIMEOUT);

        assertThat(summary.allDelivered()).isTrue();
        assertThat(summary.count(Delivery.DELIVERED)).isEqualTo(count);
        assertThat(ends.sender.cancelSentTo(ends.to)).isZero();
        assertThat(ends.far.statistics().receiveMemory()).isPositive();
        ends.receiver.setReceiveTimeout(Duration.ZERO);
        Traffic.expect(ends.receiver, 0, count);
    }
}
