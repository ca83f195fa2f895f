package io.rds4j.core.contract;

import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsClosedException;
import io.rds4j.RdsSelector.Interest;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Callbacks for other event loops. */
interface ReadyContract {
    @Test
    default void aCallbackRunsOnceWhenTheSocketIsReadable(Ends ends) throws Exception {
        Semaphore runs = new Semaphore(0);
        Semaphore replaced = new Semaphore(0);
        ends.receiver.onReady(Interest.READ, replaced::release);
        ends.receiver.onReady(Interest.READ, runs::release);
        assertNoRun(ends.receiver, runs);

        ends.deliver("one");
        awaitRun(runs);
        ends.deliver("two");
        assertNoRun(ends.receiver, runs);
        ends.receiver.onReady(Interest.READ, runs::release);

        awaitRun(runs);
        assertThat(replaced.availablePermits()).isZero();
    }

    @Test
    default void callbacksAloneDriveAStreamThroughBackPressure(Ends ends) throws Exception {
        int count = ends.volume(5_000);
        ends.sender.setSendLimit(16 << 10);
        ends.receiver.setReceiveLimit(8 << 10);
        Task sending = ends.rig.start(() -> {
            Semaphore writable = new Semaphore(0);
            for (int i = 0; i < count; i++) {
                while (ends.sender.trySend(ByteBuffer.allocate(200).putInt(0, i), ends.to) != SendStatus.QUEUED) {
                    ends.sender.onReady(Interest.WRITE, writable::release);
                    awaitRun(writable);
                }
            }
        });

        Semaphore readable = new Semaphore(0);
        AtomicInteger next = new AtomicInteger();
        while (next.get() < count) {
            ends.receiver.onReady(Interest.READ, readable::release);
            awaitRun(readable);
            int taken = ends.receiver.poll(
                    datagram -> assertThat(datagram.getInt(0)).isEqualTo(next.getAndIncrement()), 7);
            assertThat(taken).isPositive();
        }
        sending.join();
    }

    @Test
    default void aRefusalForOneDestinationDoesNotHideRoomAtAnother(Ends ends) throws Exception {
        RdsSocket unread = Rig.bind(ends.far);
        unread.setReceiveLimit(1);
        ends.sender.send(text("x"), unread.localAddress());
        ends.congest();
        assertThat(ends.sender.trySend(text("x"), ends.to)).isEqualTo(SendStatus.CONGESTED);
        ends.relieve();
        ends.assertUnharmed();
        Traffic.drain(ends.sender);

        assertThat(ends.sender.trySend(text("x"), unread.localAddress())).isEqualTo(SendStatus.CONGESTED);
        Semaphore runs = new Semaphore(0);
        ends.sender.onReady(Interest.WRITE, runs::release);

        awaitRun(runs);
    }

    @Test
    default void closingTheNodeRunsTheCallbacksThatWait(Ends ends) throws Exception {
        ends.congest();
        assertThat(ends.sender.trySend(text("x"), ends.to)).isEqualTo(SendStatus.CONGESTED);
        Semaphore reads = new Semaphore(0);
        Semaphore writes = new Semaphore(0);
        ends.sender.onReady(Interest.READ, reads::release);
        ends.sender.onReady(Interest.WRITE, writes::release);

        ends.near.close();

        awaitRun(reads);
        awaitRun(writes);
        assertThatThrownBy(() -> ends.sender.onReady(Interest.READ, reads::release))
                .isInstanceOf(RdsClosedException.class);
    }

    private static void awaitRun(Semaphore runs) throws InterruptedException {
        assertThat(runs.tryAcquire(Await.TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();
    }

    /** Callbacks run in order, so one that was due has run before that of a socket which is writable now. */
    private static void assertNoRun(RdsSocket writable, Semaphore runs) throws Exception {
        Semaphore later = new Semaphore(0);
        writable.onReady(Interest.WRITE, later::release);
        awaitRun(later);
        assertThat(runs.availablePermits()).isZero();
    }
}
