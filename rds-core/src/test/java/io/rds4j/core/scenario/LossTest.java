package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.SendSummary;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy.Direction;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Frames and acks vanish on the way. Nothing is lost or doubled, and no receipt lies. */
class LossTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private Proxied pair;

    @BeforeEach
    void connect() throws IOException {
        pair = new Proxied(rig);
        pair.exchange();
    }

    @Test
    void framesThatAProxySwallowsAreSentAgain() throws Exception {
        pair.proxy.swallow(Direction.TO_TARGET);
        Traffic.send(pair.client, pair.to, 0, 128);
        // The last is longer than all the headers together, so these bytes reach into it.
        long bytes = IntStream.range(0, 128)
                .mapToLong(i -> Traffic.numbered(0, i).length)
                .sum();
        Await.until("all are swallowed", () -> pair.proxy.swallowed(Direction.TO_TARGET) >= bytes);
        assertThat(pair.client.sendSummary().pending()).isEqualTo(128);

        pair.proxy.heal();

        Traffic.expect(pair.server, 0, 128);
        pair.exchange();
        assertThat(pair.clientNode.statistics().get(Counter.RETRANSMISSIONS)).isEqualTo(128);
        pair.assertClean();
    }

    @Test
    void lostAcksCauseNoDuplicates() throws Exception {
        pair.proxy.swallow(Direction.FROM_TARGET);
        var receipts = Traffic.sendWithReceipts(pair.client, pair.to, 0, 100);
        Traffic.expect(pair.server, 0, 100);
        assertThat(receipts).noneMatch(CompletableFuture::isDone);

        pair.proxy.heal();

        assertThat(Traffic.outcomes(receipts)).containsOnly(Delivery.DELIVERED);
        pair.exchange();
        pair.assertClean();
    }

    @Test
    void aLostRefusalIsRepeatedEvenIfThePortIsBoundMeanwhile() throws Exception {
        RdsAddress unbound = pair.proxy.address().port(5000);
        pair.proxy.swallow(Direction.FROM_TARGET);
        var refused = Traffic.sendWithReceipts(pair.client, unbound, 0, 10);
        var delivered = Traffic.sendWithReceipts(pair.client, pair.to, 0, 10);
        Traffic.expect(pair.server, 0, 10);
        RdsSocket late = bind(pair.serverNode, 5000);

        // The second connection loses the refusals too.
        pair.proxy.cutNextAfter(Direction.FROM_TARGET, Frame.HEADER_BYTES);
        pair.proxy.heal();

        assertThat(Traffic.outcomes(refused)).containsOnly(Delivery.NO_SUCH_PORT);
        assertThat(Traffic.outcomes(delivered)).containsOnly(Delivery.DELIVERED);
        Traffic.pass(pair.client, unbound, late);
        assertThat(pair.serverNode.statistics().get(Counter.DROPPED_NO_SUCH_PORT))
                .isEqualTo(10);
    }

    @Test
    void receiptsStayTrueWhenRefusalsAreCutAtRandom() throws Exception {
        SplittableRandom random = new SplittableRandom(5);
        RdsAddress unbound = pair.proxy.address().port(5000);
        for (int round = 0; round < 100; round++) {
            pair.proxy.cutAfter(Direction.FROM_TARGET, random.nextInt(200));
            pair.proxy.cutNextAfter(Direction.FROM_TARGET, random.nextInt(600));
            List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
            List<Delivery> expected = new ArrayList<>();
            int delivered = 0;
            for (int i = 0; i < 30; i++) {
                boolean bound = random.nextBoolean();
                ByteBuffer payload = ByteBuffer.wrap(Traffic.numbered(0, bound ? delivered++ : 0));
                receipts.add(pair.client.sendWithReceipt(payload, bound ? pair.to : unbound));
                expected.add(bound ? Delivery.DELIVERED : Delivery.NO_SUCH_PORT);
            }
            assertThat(Traffic.outcomes(receipts)).as("round %d", round).isEqualTo(expected);
            Traffic.expect(pair.server, 0, delivered);
        }
        assertThat(pair.proxy.cuts()).isGreaterThan(10);
        pair.assertClean();
    }

    @Test
    void thousandsOfSeparateRefusalsSurviveOneBreak() throws Exception {
        // Credit would stop the sender long before, since no answer gets through.
        pair = new Proxied(rig, rig.openWithoutCredit(Rig.dialOnly()), Rig.tcp());
        pair.exchange();
        RdsAddress unbound = pair.proxy.address().port(5000);
        int count = 20_000;
        pair.client.setSendLimit(64 << 20);
        pair.proxy.swallow(Direction.FROM_TARGET);
        for (int i = 0; i < count; i++) {
            pair.client.send(new byte[0], unbound);
            pair.client.send(new byte[0], pair.to);
        }
        Await.until("all have arrived", () -> pair.serverNode.statistics().get(Counter.DATAGRAMS_RECEIVED) > count);

        pair.proxy.heal();

        SendSummary summary = pair.client.drain(TIMEOUT);
        assertThat(summary.count(Delivery.NO_SUCH_PORT)).isEqualTo(count);
        assertThat(summary.count(Delivery.DELIVERED)).isEqualTo(count + 1);
    }

    @Test
    void aCancelledTransmissionIsUnknownAndNeverSentAgain() throws Exception {
        pair.proxy.swallow(Direction.TO_TARGET);
        var transmitted = pair.client.sendWithReceipt(ByteBuffer.allocate(5_000), pair.to);
        Await.until("it is swallowed", () -> pair.proxy.swallowed(Direction.TO_TARGET) >= 5_000);
        pair.partition();
        var queued = pair.client.sendWithReceipt(text("queued"), pair.to);

        assertThat(pair.client.cancelSentTo(pair.to)).isEqualTo(2);

        assertThat(Await.result(transmitted)).isEqualTo(Delivery.UNKNOWN);
        assertThat(Await.result(queued)).isEqualTo(Delivery.CANCELLED);
        assertThat(pair.clientNode.statistics().get(Counter.SEND_UNKNOWN)).isEqualTo(1);
        pair.proxy.heal();
        Traffic.pass(pair.client, pair.to, pair.server);
        pair.assertClean();
    }

    @Test
    void aPartlyWrittenFrameIsFinishedAfterACancel() throws Exception {
        pair.client.setSendLimit(Integer.MAX_VALUE);
        pair.server.setReceiveLimit(Integer.MAX_VALUE);
        pair.proxy.freeze();
        List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
        for (int i = 0; i < 24; i++) {
            receipts.add(pair.client.sendWithReceipt(ByteBuffer.wrap(Traffic.random(1_000_000, i)), pair.to));
        }

        assertThat(pair.client.cancelSentTo(pair.to)).isEqualTo(24);
        pair.proxy.heal();
        pair.client.send(new byte[0], pair.to);

        int arrived = 0;
        for (Datagram next = pair.server.receive(); next.bytes().length > 0; next = pair.server.receive()) {
            assertThat(Arrays.mismatch(next.bytes(), Traffic.random(1_000_000, arrived++)))
                    .isEqualTo(-1);
        }
        List<Delivery> outcomes = Traffic.outcomes(receipts);
        assertThat(outcomes.subList(0, arrived)).allMatch(Delivery.UNKNOWN::equals);
        assertThat(outcomes).endsWith(Delivery.CANCELLED);
        assertThat(pair.proxy.accepted()).isEqualTo(1);
        pair.assertClean();
    }

    @Test
    void sendersResumeThoughTheEndOfCongestionIsLost() throws Exception {
        pair.server.setReceiveLimit(4_096);
        pair.client.send(new byte[5_000], pair.to);
        assertThat(pair.client.drain(TIMEOUT).pending()).isZero();
        List<Task> senders = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            byte[] payload = Traffic.numbered(i, 0);
            senders.add(rig.blocked(() -> pair.client.send(payload, pair.to)));
        }
        pair.proxy.swallow(Direction.FROM_TARGET);
        pair.server.receive();
        Await.until("the map is swallowed", () -> pair.proxy.swallowed(Direction.FROM_TARGET) > 0);

        pair.proxy.heal();

        Traffic.expectStreams(pair.server, senders.size(), 1);
        for (Task sender : senders) {
            sender.join();
        }
    }

    @Test
    void aClosingNodeAcceptsAReconnectToHandOverItsLastAcks() throws Exception {
        pair.proxy.swallow(Direction.FROM_TARGET);
        var receipts = Traffic.sendWithReceipts(pair.client, pair.to, 0, 10);
        Traffic.expect(pair.server, 0, 10);
        Task closing = rig.blocked(() -> pair.serverNode.close(Duration.ZERO));

        pair.proxy.heal();

        assertThat(Traffic.outcomes(receipts)).containsOnly(Delivery.DELIVERED);
        closing.join();
    }
}
