package io.rds4j.core.contract;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ControlMessage.CongestionUpdate;
import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An unread port holds back its senders, and nothing else. */
interface CongestionContract {
    @Test
    default void aCongestedPortRefusesEverySenderWhileOtherPortsCarryOn(Ends ends) throws Exception {
        ends.congest();
        ByteBuffer payload = text("refused");

        assertThat(ends.sender.trySend(payload, ends.to)).isEqualTo(SendStatus.CONGESTED);
        assertThat(bind(ends.near).trySend(payload, ends.to)).isEqualTo(SendStatus.CONGESTED);
        assertThat(ends.sender.sendmsg(new OutgoingMessage(payload).to(ends.to).timeout(Duration.ZERO)))
                .isEqualTo(SendStatus.CONGESTED);
        assertThat(payload.position()).isZero();
        assertThat(ends.far.statistics().get(Counter.CONGESTIONS)).isEqualTo(1);

        // The neighbours in the map's byte and word.
        for (int distance : new int[] {1, 8, 64}) {
            RdsSocket other = bind(ends.far, ends.to.port() + distance);
            Traffic.pass(ends.sender, other.localAddress(), other);
        }
        Traffic.pass(ends.receiver, ends.sender.localAddress(), ends.sender);
    }

    @Test
    default void emptyDatagramsCongestAboveTheLimitAndClearBelowHalf(Ends ends) throws Exception {
        RdsSocket marker = bind(ends.near);
        ends.receiver.setReceiveLimit(10 * RdsSocket.DATAGRAM_OVERHEAD_BYTES);
        for (int i = 0; i < 11; i++) {
            assertThat(ends.sender.trySend(text(""), ends.to)).isEqualTo(SendStatus.QUEUED);
            Traffic.drain(ends.sender);
        }
        assertThat(ends.sender.trySend(text(""), ends.to)).isEqualTo(SendStatus.CONGESTED);

        for (int i = 0; i < 6; i++) {
            assertThat(ends.receiver.receive().bytes()).isEmpty();
        }
        // A changed map would have come no later than this datagram.
        Traffic.pass(ends.receiver, marker.localAddress(), marker);
        assertThat(ends.sender.trySend(text(""), ends.to)).isEqualTo(SendStatus.CONGESTED);

        ends.receiver.receive();
        Await.until("the port clears", () -> ends.sender.trySend(text(""), ends.to) == SendStatus.QUEUED);
    }

    @Test
    default void everyWaitingSenderResumesWhenThePortIsRead(Ends ends) throws Exception {
        ends.congest();
        List<Task> senders = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            byte[] payload = Traffic.numbered(i, 0);
            RdsSocket socket = i % 2 == 0 ? ends.sender : bind(ends.near);
            senders.add(ends.rig.blocked(() -> socket.send(payload, ends.to)));
        }
        ends.relieve();

        Traffic.expectStreams(ends.receiver, senders.size(), 1);
        for (Task sender : senders) {
            sender.join();
        }
    }

    @Test
    default void raisingTheLimitClearsThePort(Ends ends) throws Exception {
        ends.congest();
        Task waiting = ends.rig.blocked(() -> ends.sender.send(text("more"), ends.to));

        ends.receiver.setReceiveLimit(1 << 20);

        waiting.join();
        ends.relieve();
        assertThat(ends.receiver.receive().text()).isEqualTo("more");
    }

    @Test
    default void closingACongestedSocketReleasesItsSenders(Ends ends) throws Exception {
        ends.congest();
        Task waiting = ends.rig.blocked(() ->
                assertThat(Traffic.outcome(ends.sender, "too late", ends.to)).isEqualTo(Delivery.NO_SUCH_PORT));

        ends.receiver.close();

        waiting.join();
    }

    @Test
    default void anUnreadPortHoldsNoMoreThanTheLimitsAllow(Ends ends) throws Exception {
        int receiveLimit = 16 * 1024;
        int sendLimit = 64 * 1024;
        int charge = 100 + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        int most = (receiveLimit + sendLimit / 4) / charge + 2;
        ends.receiver.setReceiveLimit(receiveLimit);
        ends.sender.setSendLimit(sendLimit);

        int queued = 0;
        for (SendStatus status = SendStatus.QUEUED; status != SendStatus.CONGESTED && queued <= most; ) {
            status = ends.sender.trySend(ByteBuffer.wrap(Traffic.random(100, queued)), ends.to);
            if (status == SendStatus.QUEUED) {
                queued++;
            } else {
                Traffic.drain(ends.sender);
            }
        }

        assertThat(queued).isBetween(receiveLimit / charge, most);
        for (int i = 0; i < queued; i++) {
            assertThat(ends.receiver.receive().bytes()).isEqualTo(Traffic.random(100, i));
        }
    }

    @Test
    default void theSmallestLimitsStillPassTheLargestDatagram(Ends ends) throws Exception {
        ends.sender.setSendLimit(1);
        ends.receiver.setReceiveLimit(1);
        byte[] largest = Traffic.random(RdsSocket.MAX_DATAGRAM_BYTES, 3);

        assertThat(ends.sender.trySend(ByteBuffer.wrap(largest), ends.to)).isEqualTo(SendStatus.QUEUED);
        Task sending = ends.rig.start(() -> Traffic.send(ends.sender, ends.to, 0, 20));

        assertThat(Arrays.mismatch(ends.receiver.receive().bytes(), largest)).isEqualTo(-1);
        Traffic.expect(ends.receiver, 0, 20);
        sending.join();
    }

    @Test
    default void theMonitorReportsOnceThatARefusingDestinationHasCleared(Ends ends) throws Exception {
        RdsSocket unmonitored = bind(ends.near);
        ends.sender.setCongestionMonitor(true);
        IncomingMessage message = new IncomingMessage();
        IncomingMessage now = new IncomingMessage().timeout(Duration.ZERO);
        for (int round = 0; round < 2; round++) {
            ends.congest();
            for (RdsSocket socket : List.of(ends.sender, ends.sender, unmonitored)) {
                assertThat(socket.trySend(text("refused"), ends.to)).isEqualTo(SendStatus.CONGESTED);
            }
            assertThat(ends.sender.recvmsg(now)).isFalse();

            ends.relieve();

            ends.sender.recvmsg(message);
            assertThat(message.isNotification()).isTrue();
            assertThat(message.controls()).containsExactly(new CongestionUpdate(ends.to));
            assertThat(ends.sender.trySend(text("taken"), ends.to)).isEqualTo(SendStatus.QUEUED);
            assertThat(ends.receiver.receive().text()).isEqualTo("taken");
            assertThat(ends.sender.recvmsg(now)).isFalse();
            assertThat(unmonitored.recvmsg(now)).isFalse();
        }
    }

    @Test
    default void aCongestedPingerGetsNoPongAndThatIsCounted(Ends ends) throws Exception {
        ends.congest();

        ends.receiver.send(new byte[0], ends.near.address().port(0));

        Await.until("the pong is dropped", () -> ends.near.statistics().get(Counter.DROPPED_PONGS) == 1);
        ends.relieve();
        ends.assertUnharmed();
    }
}
