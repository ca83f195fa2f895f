package io.rds4j.core.contract;

import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.DatagramTooLargeException;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.SendBuffer;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Datagrams that are written in place. */
interface ClaimContract {
    @Test
    default void aClaimSendsOnlyWhatWasAppended(Ends ends) throws Exception {
        SendBuffer buffer = ends.sender.claim(100);
        buffer.putInt(0).put((byte) 1).putShort((short) 2).putLong(3);
        buffer.put(new byte[] {9, 4, 9}, 1, 1).put(ByteBuffer.wrap(new byte[] {5}));
        buffer.setInt(0, buffer.length());

        assertThatThrownBy(() -> buffer.setInt(14, 0)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> buffer.put(new byte[84], 0, 84)).isInstanceOf(BufferOverflowException.class);
        assertThatThrownBy(() -> buffer.put(new byte[1], 0, 2)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> buffer.put(new byte[1], 0, -1)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(buffer.remaining()).isEqualTo(83);
        buffer.commit(ends.to);

        assertThat(ends.receiver.receive().bytes()).containsExactly(0, 0, 0, 17, 1, 0, 2, 0, 0, 0, 0, 0, 0, 0, 3, 4, 5);
    }

    @Test
    default void claimsOfAnySizeKeepTheirOrderAmongSends(Ends ends) throws Exception {
        int count = ends.volume(120);
        Task sending = ends.rig.start(() -> {
            for (int i = 0; i < count; i++) {
                byte[] payload = payload(i);
                int capacity = i % 5 == 0 ? RdsSocket.MAX_DATAGRAM_BYTES : payload.length;
                if (i % 3 == 0) {
                    ends.sender.send(payload, ends.to);
                } else {
                    ends.sender.claim(capacity).put(payload, 0, payload.length).commit(ends.to);
                }
            }
        });

        for (int i = 0; i < count; i++) {
            assertThat(ByteBuffer.wrap(ends.receiver.receive().bytes())).isEqualTo(ByteBuffer.wrap(payload(i)));
        }
        sending.join();
    }

    @Test
    default void aClaimThatIsNeverCommittedHoldsUpNobody(Ends ends) throws Exception {
        ends.sender.setSendLimit(4096);
        SendBuffer late = ends.sender.claim(RdsSocket.MAX_DATAGRAM_BYTES).put(text("late"));
        ends.sender.claim(RdsSocket.MAX_DATAGRAM_BYTES).put(text("forgotten"));
        try (SendBuffer aborted = ends.sender.claim(10)) {
            aborted.put(text("aborted"));
        }

        ends.deliver("first");
        late.commit(ends.to);

        assertThat(ends.receiver.receive().text()).isEqualTo("first");
        assertThat(ends.receiver.receive().text()).isEqualTo("late");
        ends.assertUnharmed();
        assertThat(ends.sender.close(Await.TIMEOUT)).isZero();
    }

    @Test
    default void aClaimIsUselessAfterItsTimeAndOnAnotherThread(Ends ends) throws Exception {
        SendBuffer committed = ends.sender.claim(8).put(text("sent"));
        assertThatThrownBy(ends.rig.start(() -> committed.put((byte) 1))::join)
                .isInstanceOf(IllegalStateException.class);
        committed.commit(ends.to);
        SendBuffer closed = ends.sender.claim(8).putInt(1);
        closed.close();
        SendBuffer next = ends.sender.claim(8).put(text("next"));

        for (SendBuffer spent : List.of(committed, closed)) {
            List<Task.Work> uses = List.of(
                    () -> spent.put((byte) 1),
                    () -> spent.setInt(0, 1),
                    () -> spent.commit(ends.to),
                    () -> spent.tryCommit(ends.to));
            uses.forEach(use -> assertThatThrownBy(use::run).isInstanceOf(IllegalStateException.class));
            spent.close();
        }
        ends.sender.claim(8).put(text("other")).close();
        next.commit(ends.to);

        assertThat(ends.receiver.receive().text()).isEqualTo("sent");
        assertThat(ends.receiver.receive().text()).isEqualTo("next");
    }

    @Test
    default void aRefusedCommitCanBeRepeated(Ends ends) throws Exception {
        ends.congest();
        SendBuffer buffer = ends.sender.claim(4).put(text("kept"));

        assertThat(buffer.tryCommit(ends.to)).isEqualTo(SendStatus.CONGESTED);
        ends.sender.setSendTimeout(Await.BRIEFLY);
        assertThatThrownBy(() -> buffer.commit(ends.to)).isInstanceOf(RdsTimeoutException.class);
        ends.sender.setSendTimeout(Await.TIMEOUT);
        ends.relieve();
        buffer.commit(ends.to);

        assertThat(ends.receiver.receive().text()).isEqualTo("kept");
    }

    @Test
    default void aViewCanBeForwardedThroughAClaim(Ends ends) throws Exception {
        ends.deliver("<echo>");

        ends.receiver.poll(
                datagram -> ends.receiver.claim(4).put(datagram, 1, 4).commit(datagram.source()), 1);

        assertThat(ends.sender.receive().text()).isEqualTo("echo");
    }

    @Test
    default void aBadClaimIsRefused(Ends ends) throws Exception {
        assertThatThrownBy(() -> ends.sender.claim(-1)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> ends.sender.claim(RdsSocket.MAX_DATAGRAM_BYTES + 1))
                .isInstanceOf(DatagramTooLargeException.class);
        SendBuffer early = ends.sender.claim(0);
        ends.sender.close();

        assertThatThrownBy(() -> early.commit(ends.to)).isInstanceOf(RdsClosedException.class);
        assertThatThrownBy(() -> ends.sender.claim(0)).isInstanceOf(RdsClosedException.class);
    }

    /** Lengths are near a power of two, up to the limit, since that is where chunk sizes change. */
    private static byte[] payload(int index) {
        Random random = new Random(index);
        int length = (1 << (index % 21)) + (index % 2) * random.nextInt(600);
        byte[] payload = new byte[Math.min(length, RdsSocket.MAX_DATAGRAM_BYTES)];
        random.nextBytes(payload);
        return payload;
    }
}
