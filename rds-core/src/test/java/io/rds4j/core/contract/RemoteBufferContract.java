package io.rds4j.core.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Errno;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsTimeoutException;
import io.rds4j.RemoteBuffer;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How the calls of a {@link RemoteBuffer} fail, and what they leave of the caller's buffer. */
interface RemoteBufferContract {
    static List<Callable<CompletableFuture<?>>> everyAsyncCall(RemoteBuffer remote, long offset, ByteBuffer buffer) {
        return List.of(
                () -> remote.readAsync(offset, buffer),
                () -> remote.writeAsync(offset, buffer),
                () -> remote.fetchAndAddAsync(offset, 1),
                () -> remote.compareAndSwapAsync(offset, 0, 1));
    }

    @Test
    @Tag("atomics")
    default void aFailureIsNotWrappedAndPutsThePositionBack(Ends ends) throws Exception {
        RemoteBuffer stale = ends.sender.remote(ends.to, new RdmaCookie(0x5A5A_5A5AL));
        ByteBuffer buffer = ByteBuffer.allocate(16).position(3).limit(11);

        for (Callable<CompletableFuture<?>> call : everyAsyncCall(stale, 0, buffer)) {
            assertThat(Rdma.failure(call.call())).isInstanceOf(RdmaException.class);
            assertThat(List.of(buffer.position(), buffer.limit())).containsExactly(3, 11);
            ends.settle();
        }
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> stale.read(0, buffer));
        ends.settle();
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> stale.write(0, buffer));
        assertThat(List.of(buffer.position(), buffer.limit())).containsExactly(3, 11);
    }

    @Test
    default void aBadCallThrowsAndLeavesItsBuffer(Ends ends) throws Exception {
        RemoteBuffer remote = ends.sender.remote(
                ends.to, Rdma.open(ends.receiver, Rdma.direct(8, 1)).cookie());
        ByteBuffer buffer = ByteBuffer.allocate(8);

        everyAsyncCall(remote, -8, buffer)
                .forEach(call -> Rdma.assertRefusedWith(Errno.EINVAL, "negative", call::call));
        Rdma.assertRefusedWith(
                Errno.EINVAL,
                "read-only",
                () -> remote.readAsync(0, buffer.asReadOnlyBuffer()).isDone());
        ends.sender.close();
        everyAsyncCall(remote, 0, buffer)
                .forEach(call -> assertThatThrownBy(call::call).isInstanceOf(RdsClosedException.class));

        assertThat(buffer.position()).isZero();
    }

    @Test
    default void anOperationWithNoTimeLeftNeverBegins(Ends ends) throws Exception {
        ByteBuffer memory = Rdma.direct(8, 1);
        RemoteBuffer remote =
                ends.sender.remote(ends.to, Rdma.open(ends.receiver, memory).cookie());
        RemoteBuffer late = remote.withTimeout(Duration.ofMillis(-1));
        ByteBuffer buffer = ByteBuffer.allocate(8);

        assertThatThrownBy(() -> late.write(0, buffer)).isInstanceOf(RdsTimeoutException.class);
        for (Callable<CompletableFuture<?>> call : everyAsyncCall(late, 0, buffer)) {
            assertThat(Rdma.failure(call.call()))
                    .isInstanceOf(RdsTimeoutException.class)
                    .hasMessageContaining("never began");
        }

        ends.sender.setSendTimeout(Duration.ZERO);
        remote.withTimeout(Await.TIMEOUT).read(0, buffer);
        assertThat(buffer.position()).isEqualTo(8);
        Rdma.assertBytes(buffer, Rdma.direct(8, 1));
    }
}
