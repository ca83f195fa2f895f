package io.rds4j.rpc.rds;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.NodeAddress;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.SendStatus;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.testing.Await;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.Transfer;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A server's operations and replies, on a socket that gets nowhere. */
class StuckSocketTest {
    private static final NodeAddress NODE = NodeAddress.parse("127.0.0.1");
    private static final Transfer TRANSFER = new Transfer(Segment.ofCookie(1, 0, 8), ByteBuffer.allocate(8));

    private final Owner owner = new Owner();
    private ChunkTransfers operations;

    @Test
    void anOperationThatOutlastsItsTransferIsFollowedToItsEnd() {
        operations = new ChunkTransfers(socket(() -> SendStatus.QUEUED), Await.BRIEFLY.toNanos());
        assertThatThrownBy(() -> operations.perform(owner, List.of(TRANSFER, TRANSFER), true))
                .isInstanceOf(RdsTimeoutException.class);
        assertThat(owner.stragglers).extracting(CompletableFuture::isDone).containsExactly(false, false);
        drop(1);
        assertThat(owner.stragglers).extracting(CompletableFuture::isDone).containsExactly(true, false);
        operations.onSocketClosed();
        assertThat(owner.stragglers).allMatch(CompletableFuture::isDone);
    }

    @Test
    void aDroppedOperationIsRepeatedOnlyWhileItsCallIsWanted() {
        AtomicInteger sends = new AtomicInteger();
        RdsSocket dropping = socket(() -> {
            drop(sends.incrementAndGet());
            owner.wanted = sends.get() < 2;
            return SendStatus.QUEUED;
        });
        operations = new ChunkTransfers(dropping, Await.TIMEOUT.toNanos());
        assertThatThrownBy(() -> operations.perform(owner, List.of(TRANSFER), true))
                .hasMessage("the call was given up");
        assertThat(sends).hasValue(2);
    }

    @Test
    void onlySoManyRepliesWaitForOneClient() {
        assertThat(repliesGivenUp(256 + 3, 100, 1)).isEqualTo(3);
    }

    @Test
    void onlySoManyBytesOfRepliesWaitInAll() {
        assertThat(repliesGivenUp(2048 + 3, (64 << 10) - 255, 16)).isEqualTo(3);
    }

    /** The wake-up for that room may have gone to another client's replies already. */
    @Test
    void aReplyGoesAtOnceIfRoomCameJustAfterItsRefusal() {
        AtomicInteger sends = new AtomicInteger();
        RdsSocket socket = socket(() -> sends.getAndIncrement() == 0 ? SendStatus.FULL : SendStatus.QUEUED);
        WorkQueue stopped = new WorkQueue("stopped", System::nanoTime);
        AtomicInteger gone = new AtomicInteger();

        new ReplySender(socket, stopped, Await.TIMEOUT.toNanos())
                .send(ByteBuffer.allocate(8), NODE.port(1), gone::incrementAndGet);

        assertThat(gone).hasValue(1);
        assertThat(sends).hasValue(2);
    }

    private static int repliesGivenUp(int count, int bytes, int clients) {
        WorkQueue stopped = new WorkQueue("stopped", System::nanoTime);
        ReplySender replies = new ReplySender(socket(() -> SendStatus.CONGESTED), stopped, Await.TIMEOUT.toNanos());
        ByteBuffer reply = ByteBuffer.allocate(bytes);
        AtomicInteger gone = new AtomicInteger();
        for (int i = 0; i < count; i++) {
            replies.send(reply, NODE.port(1 + i % clients), gone::incrementAndGet);
        }
        return gone.get();
    }

    private void drop(long token) {
        operations.onStatus(new RdmaStatus(token, RdmaOutcome.DROPPED, 0));
    }

    private static RdsSocket socket(Supplier<SendStatus> send) {
        return (RdsSocket) Proxy.newProxyInstance(
                RdsSocket.class.getClassLoader(),
                new Class<?>[] {RdsSocket.class},
                (proxy, method, arguments) -> send.get());
    }

    private static final class Owner implements ChunkTransfers.Owner {
        final List<CompletableFuture<Void>> stragglers = new ArrayList<>();
        boolean wanted = true;

        @Override
        public RdsAddress source() {
            return NODE.port(1);
        }

        @Override
        public boolean isWanted() {
            return wanted;
        }

        @Override
        public void onStalled() {}

        @Override
        public void onStraggler(CompletableFuture<Void> ended) {
            stragglers.add(ended);
        }
    }
}
