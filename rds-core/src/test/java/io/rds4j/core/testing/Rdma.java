package io.rds4j.core.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage;
import io.rds4j.Errno;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Buffers, messages and checks for tests of RDMA. */
public final class Rdma {
    private Rdma() {}

    /** Returns a direct buffer of seeded bytes, in the byte order of atomics. */
    public static ByteBuffer direct(int size, long seed) {
        return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder()).put(0, Traffic.random(size, seed));
    }

    public static Region open(RdsSocket owner, ByteBuffer buffer) throws RdsException {
        return owner.getRegion(buffer, RegionOption.READ, RegionOption.WRITE, RegionOption.ATOMIC);
    }

    public static void send(RdsSocket socket, RdsAddress to, String text, ControlMessage.Outgoing... controls)
            throws RdsException {
        socket.sendmsg(new OutgoingMessage(Traffic.text(text)).to(to).with(controls));
    }

    /** Waits for this many notifications, of which there must be no more at hand. */
    public static List<ControlMessage.Incoming> notifications(RdsSocket socket, int count) throws RdsException {
        List<ControlMessage.Incoming> all = new ArrayList<>();
        for (IncomingMessage message = new IncomingMessage(); all.size() < count; ) {
            socket.recvmsg(message);
            assertThat(message.isNotification()).isTrue();
            all.addAll(message.controls());
        }
        assertThat(all).hasSize(count);
        return all;
    }

    /** Checks all of a buffer's bytes, whatever its position. */
    public static void assertBytes(ByteBuffer actual, ByteBuffer expected) {
        assertThat(actual.duplicate().clear().mismatch(expected.duplicate().clear()))
                .as("the first wrong byte")
                .isEqualTo(-1);
    }

    public static void assertEndsAs(RdmaOutcome outcome, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        RdmaException.class,
                        failure -> assertThat(failure.outcome()).isEqualTo(outcome));
    }

    public static void assertRefusedWith(Errno errno, String words, ThrowingCallable call) {
        assertThatThrownBy(call)
                .hasMessageContaining(words)
                .isInstanceOfSatisfying(
                        RdsException.class,
                        failure -> assertThat(failure.errno()).contains(errno));
    }

    public static RdmaOutcome outcome(CompletableFuture<?> future) throws Exception {
        return Await.result(future.handle(
                (value, failure) -> failure == null ? RdmaOutcome.SUCCESS : ((RdmaException) failure).outcome()));
    }

    /** Returns what a future's dependents are given when it fails, or null if it succeeds. */
    public static Throwable failure(CompletableFuture<?> future) throws Exception {
        return Await.result(future.handle((value, failure) -> failure));
    }
}
