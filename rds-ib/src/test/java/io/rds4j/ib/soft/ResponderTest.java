package io.rds4j.ib.soft;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.queue.Syndrome;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.Memory;
import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a queue pair answers requests. */
class ResponderTest extends ScriptedPeerTest {
    private static final int MTU = ScriptedPeer.MTU;

    private Memory memory;

    @BeforeEach
    void connectAndRegister() throws IOException {
        connect();
        memory = side.memory(200 * MTU, Side.ALL_RIGHTS);
    }

    private Consumer<TransportHeaders> range(int offset, int length) {
        return headers -> {
            headers.remoteAddress = memory.address(offset);
            headers.remoteKey = memory.key();
            headers.transferLength = length;
            headers.swapOrAdd = 1;
        };
    }

    @Test
    void aGapGetsOneNakUntilItIsFilled() throws IOException {
        peer.send(Opcode.WRITE_ONLY, 1, 0);
        peer.expect(Syndrome.SEQUENCE_ERROR, 0);
        peer.send(Opcode.WRITE_ONLY, 2, 0);
        assertThat(peer.drain()).isEmpty();
        peer.send(Opcode.WRITE_ONLY, 0, 0);
        peer.expect(Syndrome.UNLIMITED, 0);
        peer.send(Opcode.WRITE_ONLY, 2, 0);
        peer.expect(Syndrome.SEQUENCE_ERROR, 1);
    }

    @Test
    void acksComeOnRequestAndCountMessages() throws IOException {
        peer.send(Opcode.WRITE_ONLY, 0, 0, headers -> headers.ackRequest = false);
        assertThat(peer.drain()).isEmpty();
        peer.send(Opcode.WRITE_ONLY, 1, 0);
        assertThat(peer.next().headers().msn).isEqualTo(2);
    }

    @Test
    void aDuplicateIsAckedAndNotCarriedOut() throws IOException {
        side.receive(1, memory, 0, 8);
        side.receive(2, memory, 8, 8);
        peer.send(Opcode.SEND_ONLY, 0, 8);
        peer.send(Opcode.WRITE_ONLY, 1, 0);
        peer.expect(Syndrome.UNLIMITED, 1);
        peer.send(Opcode.SEND_ONLY, 0, 8, headers -> headers.ackRequest = false);
        peer.expect(Syndrome.UNLIMITED, 1);
        assertThat(side.completions).hasSize(1);
    }

    @Test
    void aDuplicateAtomicGetsTheSavedResult() throws IOException {
        long before = memory.bytes.getLong(0);
        for (int copy = 0; copy < 2; copy++) {
            peer.send(Opcode.FETCH_AND_ADD, 0, 0, range(0, 0));
            assertThat(peer.next().headers().original).isEqualTo(before);
        }
        memory.assertHolds(0, before + 1);
    }

    @Test
    void aReadIsResumedOnlyWithinWhatWasAskedFor() throws IOException {
        peer.send(Opcode.READ_REQUEST, 0, 0, range(0, 3 * MTU));
        assertThat(peer.drain()).hasSize(3);
        peer.send(Opcode.READ_REQUEST, 1, 0, range(MTU, 2 * MTU));
        List<ScriptedPeer.Packet> again = peer.drain();
        assertThat(again)
                .extracting(packet -> packet.headers().opcode)
                .containsExactly(Opcode.READ_RESPONSE_FIRST, Opcode.READ_RESPONSE_LAST);
        assertThat(again.get(0).payload()).isEqualTo(memory.bytes.slice(MTU, MTU));

        peer.send(Opcode.READ_REQUEST, 1, 0, range(MTU + 1, 2 * MTU));
        peer.send(Opcode.READ_REQUEST, 1, 0, range(0, -1));
        peer.send(Opcode.READ_REQUEST, 1, 0, range(MTU, MTU).andThen(headers -> headers.remoteKey++));
        peer.send(Opcode.FETCH_AND_ADD, 1, 0, range(0, 0));
        assertThat(peer.drain()).isEmpty();
        memory.assertUntouched();
    }

    @Test
    void anAckWaitsForTheLongReadBeforeIt() throws IOException {
        peer.send(Opcode.READ_REQUEST, 0, 0, range(0, 200 * MTU));
        peer.send(Opcode.WRITE_ONLY, 200, 0);
        fabric.pass(Duration.ofMillis(2));
        List<ScriptedPeer.Packet> packets = peer.drain();
        assertThat(packets).hasSize(201);
        assertThat(packets.get(200).headers().opcode).isEqualTo(Opcode.ACKNOWLEDGE);
    }

    @Test
    void aRegionThatIsClosedInMidWriteIsNotTouchedAgain() throws IOException {
        peer.send(Opcode.WRITE_FIRST, 0, MTU, range(0, 2 * MTU));
        peer.expect(Syndrome.UNLIMITED, 0);
        memory.region.close();
        peer.send(Opcode.WRITE_LAST, 1, MTU);
        peer.expect(Syndrome.ACCESS_ERROR, 1);
        memory.assertHolds(0, ByteBuffer.wrap("x".repeat(MTU).getBytes(StandardCharsets.US_ASCII)));
    }

    @Test
    void aRepeatedReadOfAClosedRegionIsRefusedAndTheConnectionLives() throws IOException {
        peer.send(Opcode.READ_REQUEST, 0, 0, range(0, 8));
        peer.next();
        memory.region.close();
        peer.send(Opcode.READ_REQUEST, 0, 0, range(0, 8));
        peer.expect(Syndrome.ACCESS_ERROR, 0);
        peer.send(Opcode.WRITE_ONLY, 1, 0);
        peer.expect(Syndrome.UNLIMITED, 1);
    }

    @Test
    void aSendWithNoReceiveGetsTheChosenDelay() throws IOException {
        side.queuePair.setRnrDelay(10_000);
        peer.send(Opcode.SEND_ONLY, 0, 8);
        peer.send(Opcode.SEND_ONLY, 1, 8);
        peer.expect(Syndrome.NOT_READY | 20, 0);
        side.receive(1, memory, 0, 8);
        peer.send(Opcode.SEND_ONLY, 0, 8);
        peer.expect(Syndrome.UNLIMITED, 0);
    }

    @Test
    void aBurstWaitsForAUserWhoIsRepostingAndNotForOneWhoIsNot() throws IOException {
        side.receive(1, memory, 0, 8);
        for (int number = 0; number < 3; number++) {
            peer.send(Opcode.SEND_ONLY, number, 8);
        }
        assertThat(side.queue.poll()).isOne();
        side.receive(2, memory, 0, 8);
        side.polling = false;
        fabric.pass(Duration.ofMillis(20));
        assertThat(peer.drain())
                .extracting(packet -> Syndrome.kind(packet.headers().syndrome))
                .containsExactly(Syndrome.ACK, Syndrome.ACK, Syndrome.NOT_READY);
    }

    @ParameterizedTest
    @CsvSource({
        "1, 256, 0", // a middle with no first
        "2, 1, 0", // a last with no first
        "0, 252, 0", // a first of under one MTU
        "4, 260, 0", // over the MTU
        "10, 8, 4", // more than the RETH says
        "10, 4, 8", // less
        "6, 256, 256", // a first that is all of it
        "6, 256, -1", // over 2 GiB
        "12, 0, -1",
        "23, 8, 0" // a SEND with invalidate
    })
    void anInvalidRequestFailsTheQueuePairAndTouchesNothing(int opcode, int payload, int length) throws IOException {
        side.receive(1, memory, 0, 1024);
        for (int copy = 0; copy < 2; copy++) {
            peer.send(opcode, 0, payload, range(0, length));
            peer.expect(Syndrome.INVALID_REQUEST, 0);
        }
        side.expect(1, CompletionStatus.FLUSHED);
        assertThat(side.events(AsyncEvent.Type.QUEUE_PAIR_ERROR)).hasSize(1);
        memory.assertUntouched();
    }

    @Test
    void aMessageWhoseCompletionIsLostIsNotAcked() throws IOException {
        side.polling = false;
        int capacity = 0;
        for (; side.events.isEmpty(); capacity++) {
            side.receive(1, memory, 0, 8);
            peer.send(Opcode.SEND_ONLY, capacity, 8);
            int syndrome = peer.next().headers().syndrome;
            assertThat(syndrome).isEqualTo(side.events.isEmpty() ? Syndrome.UNLIMITED : Syndrome.OPERATIONAL_ERROR);
        }
        assertThat(side.events.get(0).message()).contains((capacity - 1) + " entries overran");
    }

    @Test
    void anotherOperationInsideAMessageIsInvalid() throws IOException {
        side.receive(1, memory, 0, 1024);
        peer.send(Opcode.SEND_FIRST, 0, MTU);
        peer.send(Opcode.READ_REQUEST, 1, 0, range(0, 8));
        peer.expect(Syndrome.INVALID_REQUEST, 1);
    }

    @Test
    void moreReadsThanWereAgreedAreInvalid() throws IOException {
        for (int number = 0; number <= DeviceEngine.MAX_READS; number++) {
            peer.send(Opcode.READ_REQUEST, number, 0, range(0, 8));
        }
        List<ScriptedPeer.Packet> packets = peer.drain();
        assertThat(packets).hasSize(DeviceEngine.MAX_READS + 1);
        assertThat(packets.get(DeviceEngine.MAX_READS).headers().syndrome).isEqualTo(Syndrome.INVALID_REQUEST);
    }
}
