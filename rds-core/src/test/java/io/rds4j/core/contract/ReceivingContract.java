package io.rds4j.core.contract;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage.Timestamp;
import io.rds4j.Counter;
import io.rds4j.DatagramTooLargeException;
import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The ways to take a datagram: without waiting, peeking, truncating, in batches, with a timestamp. */
interface ReceivingContract {
    @Test
    default void callsThatDoNotWaitReturnWhatIsThere(Ends ends) throws Exception {
        ByteBuffer into = ByteBuffer.allocate(16);
        IncomingMessage message = new IncomingMessage(into).timeout(Duration.ZERO);
        assertThat(ends.receiver.tryReceive(into)).isNull();
        assertThat(ends.receiver.recvmsg(message)).isFalse();

        assertThat(ends.sender.trySend(text("one"), ends.to)).isEqualTo(SendStatus.QUEUED);
        assertThat(ends.sender.sendmsg(
                        new OutgoingMessage(text("two")).to(ends.to).timeout(Duration.ZERO)))
                .isEqualTo(SendStatus.QUEUED);
        Await.until("polling finds a datagram", () -> ends.receiver.tryReceive(into) != null);
        Await.until("polling finds another", () -> ends.receiver.recvmsg(message));

        assertThat(Traffic.writtenText(into)).isEqualTo("onetwo");
    }

    @Test
    default void aDatagramThatDoesNotFitStaysInTheQueue(Ends ends) throws Exception {
        ends.deliver("0123456789");
        ByteBuffer small = ByteBuffer.allocate(9);
        List<Task.Work> receives = List.of(
                () -> ends.receiver.receive(small),
                () -> ends.receiver.tryReceive(small),
                () -> ends.receiver.receiveBatch(new ByteBuffer[] {small}, new RdsAddress[1]));
        for (Task.Work receive : receives) {
            assertThatExceptionOfType(DatagramTooLargeException.class)
                    .isThrownBy(receive::run)
                    .withMessageContaining("10")
                    .withMessageEndingWith("(EMSGSIZE)");
        }
        assertThat(small.position()).isZero();

        ByteBuffer exact = ByteBuffer.allocate(10);
        ends.receiver.receive(exact);
        assertThat(Traffic.writtenText(exact)).isEqualTo("0123456789");
    }

    @Test
    default void aReadOnlyBufferLosesNoDatagram(Ends ends) throws Exception {
        ends.deliver("kept");
        ByteBuffer readOnly = ByteBuffer.allocate(16).asReadOnlyBuffer();
        List<Task.Work> receives = List.of(
                () -> ends.receiver.receive(readOnly),
                () -> ends.receiver.recvmsg(new IncomingMessage(ByteBuffer.allocate(1), readOnly)),
                () -> ends.receiver.receiveBatch(new ByteBuffer[] {readOnly}, new RdsAddress[1]));
        for (Task.Work receive : receives) {
            assertThatThrownBy(receive::run)
                    .isInstanceOfAny(ReadOnlyBufferException.class, IllegalArgumentException.class);
        }
        assertThat(ends.receiver.receive().text()).isEqualTo("kept");
    }

    @Test
    default void aPeekLeavesTheDatagram(Ends ends) throws Exception {
        ends.deliver("0123456789");

        IncomingMessage length = new IncomingMessage().peek(true);
        ends.receiver.recvmsg(length);
        assertThat(length.length()).isEqualTo(10);
        assertThat(length.source()).isEqualTo(ends.sender.localAddress());

        ByteBuffer start = ByteBuffer.allocate(4);
        IncomingMessage peek = new IncomingMessage(start).peek(true);
        ends.receiver.recvmsg(peek);
        assertThat(peek.isTruncated()).isTrue();
        assertThat(Traffic.writtenText(start)).isEqualTo("0123");

        assertThat(ends.receiver.receive().text()).isEqualTo("0123456789");
        assertThat(ends.far.statistics().get(Counter.DROPPED_TRUNCATED)).isZero();
    }

    @Test
    default void recvmsgDiscardsAndCountsWhatDoesNotFit(Ends ends) throws Exception {
        ends.deliver("0123456789".repeat(10_000), "next");
        ByteBuffer into = ByteBuffer.allocate(4);
        IncomingMessage message = new IncomingMessage(into);

        ends.receiver.recvmsg(message);
        assertThat(message.isTruncated()).isTrue();
        assertThat(message.length()).isEqualTo(100_000);
        assertThat(Traffic.writtenText(into)).isEqualTo("0123");

        into.clear();
        ends.receiver.recvmsg(message);
        assertThat(message.isTruncated()).isFalse();
        assertThat(Traffic.writtenText(into)).isEqualTo("next");
        assertThat(ends.far.statistics().get(Counter.DROPPED_TRUNCATED)).isEqualTo(1);
    }

    @Test
    default void aBatchTakesWhatIsQueuedAndStopsBeforeWhatDoesNotFit(Ends ends) throws Exception {
        RdsSocket other = bind(ends.near);
        ends.deliver("a", "", "ccc", "d");
        assertThat(Traffic.outcome(other, "e", ends.to)).isEqualTo(Delivery.DELIVERED);
        ends.deliver("far too long", "g");
        ByteBuffer[] into = {ByteBuffer.allocate(4), ByteBuffer.allocateDirect(4), ByteBuffer.allocate(4)};
        RdsAddress[] sources = new RdsAddress[3];

        assertThat(ends.receiver.receiveBatch(new ByteBuffer[0], sources)).isZero();
        assertThatThrownBy(() -> ends.receiver.receiveBatch(into, new RdsAddress[2]))
                .isInstanceOfAny(IllegalArgumentException.class, IndexOutOfBoundsException.class);

        assertThat(ends.receiver.receiveBatch(into, sources)).isEqualTo(3);
        assertThat(into).extracting(Traffic::writtenText).containsExactly("a", "", "ccc");

        Arrays.stream(into).forEach(ByteBuffer::clear);
        assertThat(ends.receiver.receiveBatch(into, sources)).isEqualTo(2);
        assertThat(into).extracting(Traffic::writtenText).containsExactly("d", "e", "");
        assertThat(sources).startsWith(ends.sender.localAddress(), other.localAddress());

        assertThat(ends.receiver.receive().text()).isEqualTo("far too long");
        assertThat(ends.receiver.receiveBatch(into, sources)).isEqualTo(1);
    }

    @Test
    default void aTimestampTellsWhenTheDatagramWasQueued(Ends ends) throws Exception {
        ends.deliver("before");
        ends.receiver.setTimestamps(true);
        Instant earliest = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        ends.deliver("during");
        Instant latest = Instant.now();
        ends.receiver.setTimestamps(false);
        ends.deliver("after");
        IncomingMessage message = new IncomingMessage(ByteBuffer.allocate(64));

        ends.receiver.recvmsg(message);
        assertThat(message.controls()).isEmpty();
        ends.receiver.recvmsg(message);
        assertThat(message.controls())
                .singleElement()
                .isInstanceOfSatisfying(
                        Timestamp.class, stamp -> assertThat(stamp.queuedAt()).isBetween(earliest, latest));
        ends.receiver.recvmsg(message);
        assertThat(message.controls()).isEmpty();
        assertThat(Traffic.writtenText(message.buffers()[0])).isEqualTo("beforeduringafter");
    }
}
