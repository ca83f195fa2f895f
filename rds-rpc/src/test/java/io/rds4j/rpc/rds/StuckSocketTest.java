package io.rds4j.rpc.rds;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.NodeAddress;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.transport.SocketServices;
import io.rds4j.core.transport.SocketServices.Reach;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.support.Scheduler;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A server's operations and replies, on a socket that gets nowhere. */
class StuckSocketTest {
    private static final NodeAddress NODE = NodeAddress.parse("127.0.0.1");
    private static final Transfer TRANSFER = new Transfer(Segment.ofCookie(1, 0, 8), ByteBuffer.allocate(8));

    private final Scheduler scheduler = new Scheduler(null);
    private final CompletableFuture<IOException> ended = new CompletableFuture<>();
    private final AtomicInteger sends = new AtomicInteger();
    private ChunkTransfers operations;

    @AfterEach
    void close() {
        scheduler.close();
    }

    @Test
    void aJobThatIsAbortedEndsOnlyWithItsLastOperation() {
        ChunkTransfers.Job job = start(TRANSFER, TRANSFER);

        job.abort("it was given up");

        drop(1);
        assertThat(ended).isNotDone();
        drop(2);
        assertThat(ended.getNow(null)).hasMessage("it was given up");
        assertThat(operations.isIdle()).isTrue();
    }

    @Test
    void aDroppedOperationIsRepeatedOnlyWhileItsCallIsWanted() {
        ChunkTransfers.Job job = start(TRANSFER);

        drop(1);
        job.abort("the call was given up");
        drop(2);

        assertThat(ended.getNow(null)).hasMessage("the call was given up");
        assertThat(sends).hasValue(2);
    }

    private ChunkTransfers.Job start(Transfer... transfers) {
        RdsSocket socket = socket(() -> {
            sends.incrementAndGet();
            return SendStatus.QUEUED;
        });
        operations = new ChunkTransfers(socket, stub(SocketServices.class, () -> Reach.UP), scheduler);
        ChunkTransfers.Job job = operations.newJob(NODE.port(1), List.of(transfers), true, ended::complete);
        job.start();
        return job;
    }

    @Test
    void whenTooManyBytesOfRepliesWaitTheClientWithTheMostLosesSome() {
        Outbox outbox = new Outbox(
                socket(() -> SendStatus.CONGESTED),
                (message, to) -> SendStatus.CONGESTED,
                scheduler,
                Await.TIMEOUT.toNanos());
        ByteBuffer reply = ByteBuffer.allocate((64 << 10) - 256);
        AtomicInteger lostByMost = new AtomicInteger();
        AtomicInteger lostByOthers = new AtomicInteger();
        for (int i = 0; i < 2000; i++) {
            outbox.send(reply, NODE.port(1), lostByMost::incrementAndGet);
        }
        for (int i = 0; i < 48; i++) {
            outbox.send(reply, NODE.port(2), lostByOthers::incrementAndGet);
        }
        assertThat(lostByMost).hasValue(0);

        outbox.send(reply, NODE.port(2), lostByOthers::incrementAndGet);

        assertThat(lostByMost).hasValue(1000);
        assertThat(lostByOthers).hasValue(0);
    }

    /** The wake-up for that room may have gone to another client's replies already. */
    @Test
    void aReplyGoesAtOnceIfRoomCameJustAfterItsRefusal() {
        RdsSocket socket = socket(() -> sends.getAndIncrement() == 0 ? SendStatus.FULL : SendStatus.QUEUED);
        AtomicInteger gone = new AtomicInteger();

        new Outbox(socket, socket::trySend, scheduler, Await.TIMEOUT.toNanos())
                .send(ByteBuffer.allocate(8), NODE.port(1), gone::incrementAndGet);

        assertThat(gone).hasValue(1);
        assertThat(sends).hasValue(2);
    }

    private void drop(long token) {
        operations.onNotifications(List.of(new RdmaStatus(token, RdmaOutcome.DROPPED, 0)));
    }

    private static RdsSocket socket(Supplier<SendStatus> send) {
        return stub(RdsSocket.class, send);
    }

    private static <T> T stub(Class<T> type, Supplier<?> answer) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> answer.get()));
    }
}
