package io.rds4j.ib.soft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.queue.Syndrome;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.Memory;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** How a queue pair sends, and sends again. */
class RequesterTest extends ScriptedPeerTest {
    private static final int MTU = ScriptedPeer.MTU;

    private void send(long id, int packets) throws IOException {
        Memory memory = side.memory(packets * MTU);
        side.post(list -> list.addSend(id, memory.region, 0, packets * MTU, SendList.SIGNALLED));
    }

    private void read(long id, int packets) throws IOException {
        Memory memory = side.memory(packets * MTU);
        side.post(list -> list.addRead(id, memory.region, 0, packets * MTU, 1000, 7, SendList.SIGNALLED));
    }

    @Test
    void aNakResendsFromMidMessageOnceHoweverOftenItComes() throws IOException {
        connect();
        send(1, 4);
        assertThat(peer.numbers()).containsExactly(0, 1, 2, 3);
        peer.answer(Opcode.ACKNOWLEDGE, 2, Syndrome.SEQUENCE_ERROR, 0);
        assertThat(peer.drain())
                .extracting(packet -> packet.headers().opcode)
                .containsExactly(Opcode.SEND_MIDDLE, Opcode.SEND_LAST);
        peer.answer(Opcode.ACKNOWLEDGE, 2, Syndrome.SEQUENCE_ERROR, 0);
        assertThat(peer.drain()).isEmpty();
        peer.answer(Opcode.ACKNOWLEDGE, 3, Syndrome.UNLIMITED, 0);
        side.expect(1);
    }

    @Test
    void anAckForWhatWasNeverSentCompletesNothing() throws IOException {
        connect();
        send(1, 1);
        peer.next();
        peer.answer(Opcode.ACKNOWLEDGE, 1, Syndrome.UNLIMITED, 0);
        peer.answer(Opcode.ACKNOWLEDGE, -1, Syndrome.ACCESS_ERROR, 0);
        assertThat(peer.drain()).isEmpty();
        assertThat(side.completions).isEmpty();
    }

    @Test
    void anAckPastAnUnansweredReadAsksForTheRestOfIt() throws IOException {
        connect();
        read(1, 3);
        send(2, 1);
        assertThat(peer.numbers()).containsExactly(0, 3);
        peer.answer(Opcode.READ_RESPONSE_FIRST, 0, Syndrome.UNLIMITED, MTU);
        peer.answer(Opcode.ACKNOWLEDGE, 3, Syndrome.UNLIMITED, 0);
        TransportHeaders again = peer.drain().get(0).headers();
        assertThat(List.of(again.remoteAddress, (long) again.transferLength)).containsExactly(1000L + MTU, 2L * MTU);
        assertThat(side.completions).isEmpty();
        // As Soft-RoCE labels a resumed response.
        peer.answer(Opcode.READ_RESPONSE_MIDDLE, 1, 0, MTU);
        peer.answer(Opcode.READ_RESPONSE_LAST, 2, Syndrome.UNLIMITED, MTU);
        side.expect(1);
    }

    @Test
    void aResponseOfTheWrongLengthTouchesNothing() throws IOException {
        connect();
        Memory memory = side.memory(8);
        side.post(list -> list.addRead(1, memory.region, 0, 8, 0, 7, 0));
        peer.answer(Opcode.READ_RESPONSE_ONLY, 0, Syndrome.UNLIMITED, 12);
        side.expect(1, CompletionStatus.BAD_RESPONSE);
        memory.assertUntouched();
    }

    @Test
    void readsKeepWithinThePeersResources() throws IOException {
        peer.connect(request -> request.set(CmField.REQ_RESPONDER_RESOURCES, 1));
        read(1, 1);
        read(2, 1);
        assertThat(peer.numbers()).containsExactly(0);
        peer.answer(Opcode.READ_RESPONSE_ONLY, 0, Syndrome.UNLIMITED, MTU);
        assertThat(peer.numbers()).containsExactly(1);
    }

    @Test
    void aPeerWithNoResourcesIsAskedForNoRead() throws IOException {
        peer.connect(request -> request.set(CmField.REQ_RESPONDER_RESOURCES, 0));
        assertThatThrownBy(() -> read(1, 1)).hasMessageContaining("serves no READs");
    }

    @Test
    void notReadyIsWaitedOutAsOftenAsThePeerAllows() throws IOException {
        peer.connect(request -> request.set(CmField.REQ_RNR_RETRY_COUNT, 1));
        send(1, 2);
        peer.drain();
        peer.answer(Opcode.ACKNOWLEDGE, 0, Syndrome.NOT_READY, 0);
        peer.answer(Opcode.ACKNOWLEDGE, 0, Syndrome.SEQUENCE_ERROR, 0);
        fabric.pass(Duration.ofMillis(650));
        assertThat(peer.drain()).isEmpty();
        fabric.pass(Duration.ofMillis(10));
        assertThat(peer.numbers()).containsExactly(0);
        peer.answer(Opcode.ACKNOWLEDGE, 0, Syndrome.NOT_READY, 0);
        side.expect(1, CompletionStatus.RNR_RETRIES_EXCEEDED);
    }

    @Test
    void aSilentPeerFailsTheOldestRequestAndFlushesTheRest() throws IOException {
        connect();
        send(1, 1);
        send(2, 1);
        long start = fabric.now;
        side.expect(1, CompletionStatus.RETRIES_EXCEEDED);
        side.expect(2, CompletionStatus.FLUSHED);
        assertThat(Duration.ofNanos(fabric.now - start)).isBetween(Duration.ofMillis(4290), Duration.ofMillis(4310));
        assertThat(peer.drain()).hasSizeLessThan(20);
    }

    @Test
    void aPauseOfOurOwnIsNotThePeersSilence() throws IOException {
        connect();
        send(1, 1);
        fabric.now += TimeUnit.MINUTES.toNanos(1);
        assertThat(peer.numbers()).containsExactly(0, 0);
        peer.answer(Opcode.ACKNOWLEDGE, 0, Syndrome.UNLIMITED, 0);
        side.expect(1);
    }

    @Test
    void aRegionThatIsClosedUnderARequestFailsItInItsTurn() throws IOException {
        connect();
        send(1, 1);
        Memory closed = side.memory(8);
        closed.region.close();
        side.post(list -> list.addSend(2, closed.region, 0, 8, 0));
        assertThat(peer.numbers()).containsExactly(0);
        peer.answer(Opcode.ACKNOWLEDGE, 0, Syndrome.UNLIMITED, 0);
        side.expect(1);
        side.expect(2, CompletionStatus.LOCAL_PROTECTION_ERROR);
    }
}
