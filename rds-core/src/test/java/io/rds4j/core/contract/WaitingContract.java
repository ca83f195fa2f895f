package io.rds4j.core.contract;

import static io.rds4j.core.testing.Await.BRIEFLY;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Every wait can have a deadline and can be interrupted, and neither does any harm. */
interface WaitingContract {
    @Test
    default void everyReceiveTimesOut(Ends ends) throws Exception {
        ends.assertUnharmed();
        assertTimesOut(() -> ends.receiver.recvmsg(new IncomingMessage().timeout(BRIEFLY)));
        ends.receiver.setReceiveTimeout(BRIEFLY);
        receives(ends.receiver).forEach(WaitingContract::assertTimesOut);
        ends.receiver.setReceiveTimeout(Duration.ZERO);
        assertTimesOut(ends.receiver::receive);

        Rig.patient(ends.receiver);
        ends.assertUnharmed();
    }

    @Test
    default void everySendTimesOutAndSendsNothing(Ends ends) throws Exception {
        ends.congest();
        ByteBuffer payload = text("late");
        assertTimesOut(() ->
                ends.sender.sendmsg(new OutgoingMessage(payload).to(ends.to).timeout(BRIEFLY)));
        ends.sender.setSendTimeout(BRIEFLY);
        sends(ends.sender, payload, ends.to).forEach(WaitingContract::assertTimesOut);
        assertThat(payload.position()).isZero();

        ends.relieve();
        Rig.patient(ends.sender);
        ends.assertUnharmed();
    }

    @Test
    default void aBatchThatTimesOutSaysHowFarItGot(Ends ends) throws Exception {
        ends.sender.setSendLimit(8 * 1024);
        ends.receiver.setReceiveLimit(1024);
        ends.sender.setSendTimeout(BRIEFLY);
        ByteBuffer[] payloads = new ByteBuffer[1_000];
        Arrays.setAll(payloads, i -> ByteBuffer.wrap(Traffic.numbered(0, i)));

        int queued = ends.sender.sendBatch(payloads, 0, payloads.length, ends.to);

        assertThat(queued).isBetween(1, payloads.length - 1);
        assertThat(payloads[queued].position()).isZero();
        Traffic.expect(ends.receiver, 0, queued);
        Traffic.drain(ends.sender);
        Traffic.expectNothing(ends.receiver);
    }

    @Test
    default void aWaitWithNoLimitOrAHugeOneEndsWhenADatagramComes(Ends ends) throws Exception {
        for (Duration timeout : Arrays.asList(null, ChronoUnit.FOREVER.getDuration())) {
            ends.receiver.setReceiveTimeout(timeout);
            Task waiting = ends.rig.blocked(
                    () -> assertThat(ends.receiver.receive().text()).isEqualTo("at last"));
            ends.sender.send(text("at last"), ends.to);
            waiting.join();
        }
        assertThat(ends.sender.drain(ChronoUnit.FOREVER.getDuration()).allDelivered())
                .isTrue();
    }

    @Test
    default void everyReceiveCanBeInterrupted(Ends ends) throws Exception {
        ends.assertUnharmed();
        for (Task.Work receive : receives(ends.receiver)) {
            assertInterruptible(ends, receive);
        }
        ends.assertUnharmed();
    }

    @Test
    default void everySendCanBeInterruptedAndSendsNothing(Ends ends) throws Exception {
        ends.congest();
        for (Task.Work send : sends(ends.sender, text("interrupted"), ends.to)) {
            assertInterruptible(ends, send);
        }
        ends.relieve();
        ends.assertUnharmed();
    }

    @Test
    default void anInterruptedThreadNeverClosesTheSharedConnection(Ends ends) throws Exception {
        for (int i = 0; i < ends.volume(100); i++) {
            int index = i;
            ends.rig
                    .start(() -> {
                        Thread.currentThread().interrupt();
                        Traffic.expectNothing(ends.receiver);
                        assertThatThrownBy(ends.receiver::receive).isInstanceOf(RdsInterruptedException.class);
                        assertThat(ends.sender.trySend(ByteBuffer.wrap(Traffic.numbered(0, index)), ends.to))
                                .isEqualTo(SendStatus.QUEUED);
                        assertThat(Thread.currentThread().isInterrupted()).isTrue();
                    })
                    .join();
            Traffic.expect(ends.receiver, i, i + 1);
        }
        ends.assertUnharmed();
    }

    @Test
    default void aStormOfInterruptsLosesAndDoublesNothing(Ends ends) throws Exception {
        int count = ends.volume(5_000);
        ends.receiver.setReceiveLimit(8 * 1024);
        Task sending = ends.rig.start(() -> {
            for (int i = 0; i < count; i++) {
                ByteBuffer payload = ByteBuffer.wrap(Traffic.numbered(0, i));
                despiteInterrupts(() -> ends.sender.send(payload, ends.to));
            }
        });
        Task reading = ends.rig.start(() -> {
            for (int i = 0; i < count; i++) {
                int index = i;
                despiteInterrupts(() -> Traffic.expect(ends.receiver, index, index + 1));
            }
        });
        Await.until("the stream ends", () -> {
            for (int i = 0; i < 100; i++) {
                sending.interrupt();
                reading.interrupt();
            }
            return reading.isDone();
        });
        reading.join();
        sending.join();
        ends.assertUnharmed();
    }

    private static void despiteInterrupts(Task.Work work) throws Exception {
        while (true) {
            try {
                work.run();
                return;
            } catch (RdsInterruptedException interrupted) {
                assertThat(Thread.interrupted()).isTrue();
            }
        }
    }

    /** Returns each receive that waits. */
    static List<Task.Work> receives(RdsSocket socket) {
        return List.of(
                socket::receive,
                () -> socket.receive(ByteBuffer.allocate(16)),
                () -> socket.receiveBatch(new ByteBuffer[] {ByteBuffer.allocate(16)}, new RdsAddress[1]),
                () -> socket.recvmsg(new IncomingMessage(ByteBuffer.allocate(16))));
    }

    /** Returns each send that waits. */
    static List<Task.Work> sends(RdsSocket socket, ByteBuffer payload, RdsAddress to) {
        return List.of(
                () -> socket.send(payload, to),
                () -> socket.sendBatch(new ByteBuffer[] {payload}, 0, 1, to),
                () -> Await.result(socket.sendWithReceipt(payload, to)),
                () -> socket.sendmsg(new OutgoingMessage(payload).to(to).with(new ReceiptRequest(1))));
    }

    static void assertTimesOut(Task.Work work) {
        assertThatExceptionOfType(RdsTimeoutException.class)
                .isThrownBy(work::run)
                .withMessageEndingWith("(ETIMEDOUT)");
    }

    static void assertInterruptible(Ends ends, Task.Work work) throws Exception {
        Task task = ends.rig.blocked(work);
        task.interrupt();
        assertThatExceptionOfType(RdsInterruptedException.class)
                .isThrownBy(task::join)
                .withMessageEndingWith("(EINTR)");
        assertThat(task.endedInterrupted()).isTrue();
    }
}
