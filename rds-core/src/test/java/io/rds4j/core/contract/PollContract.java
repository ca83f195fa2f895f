package io.rds4j.core.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.DatagramView;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** Datagrams that are lent to a handler. */
interface PollContract {
    @Test
    default void aPollTakesUpToItsLimitInOrderAndNeverWaits(Ends ends) throws Exception {
        List<String> seen = new ArrayList<>();
        DatagramView.Handler collect = datagram -> {
            assertThat(datagram.source()).isEqualTo(ends.sender.localAddress());
            assertThat(datagram.cookie()).isEmpty();
            seen.add(textOf(datagram));
        };
        assertThat(ends.receiver.poll(collect, 10)).isZero();
        ends.deliver("one", "", "three");

        assertThat(ends.receiver.poll(collect, 0)).isZero();
        assertThat(ends.receiver.poll(collect, 2)).isEqualTo(2);
        assertThat(ends.receiver.poll(collect, 2)).isEqualTo(1);
        assertThat(seen).containsExactly("one", "", "three");
        assertThatThrownBy(() -> ends.receiver.poll(collect, -1)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    default void aViewShowsNothingOutsideItsDatagramItsTimeOrItsThread(Ends ends) throws Exception {
        ends.deliver("before", "12345678", "after");
        ends.receiver.receive();
        List<DatagramView> kept = new ArrayList<>();

        ends.receiver.poll(
                datagram -> {
                    assertThat(datagram.getLong(0)).isEqualTo(0x3132333435363738L);
                    assertThat(datagram.getShort(6)).isEqualTo((short) 0x3738);
                    List<Task.Work> outside = List.of(
                            () -> datagram.get(-1),
                            () -> datagram.get(8),
                            () -> datagram.getInt(5),
                            () -> datagram.get(1, new byte[9], 0, 8),
                            () -> datagram.get(0, ByteBuffer.allocate(16), 9));
                    outside.forEach(
                            read -> assertThatThrownBy(read::run).isInstanceOf(IndexOutOfBoundsException.class));
                    assertThatThrownBy(ends.rig.start(() -> datagram.get(0))::join)
                            .isInstanceOf(IllegalStateException.class);
                    kept.add(datagram);
                },
                1);

        int taken = ends.receiver.poll(
                next -> assertThatThrownBy(() -> kept.get(0).get(0)).isInstanceOf(IllegalStateException.class), 1);
        assertThat(taken).isEqualTo(1);
    }

    @Test
    default void aHandlerThatThrowsLosesNoOtherDatagram(Ends ends) throws Exception {
        ends.deliver("one", "two");
        IOException failure = new IOException("from the handler");

        assertThatThrownBy(() -> ends.receiver.poll(
                        datagram -> {
                            throw failure;
                        },
                        10))
                .isSameAs(failure);

        assertThat(ends.receiver.receive().text()).isEqualTo("two");
    }

    @Test
    default void aBlockedHandlerHoldsUpNobodyAndItsViewOutlastsAClose(Ends ends) throws Exception {
        ends.deliver("lent");
        Semaphore resume = new Semaphore(0);
        CompletableFuture<Void> entered = new CompletableFuture<>();
        Task polling = ends.rig.start(() -> {
            int taken = ends.receiver.poll(
                    datagram -> {
                        entered.complete(null);
                        resume.acquireUninterruptibly();
                        assertThat(textOf(datagram)).isEqualTo("lent");
                    },
                    10);
            assertThat(taken).isEqualTo(1);
        });
        Await.result(entered);

        try {
            for (int i = 0; i < 20; i++) {
                ends.assertUnharmed();
            }
            ends.receiver.close();
            RdsSocket next = Rig.bind(ends.far, ends.to.port());
            Traffic.pass(ends.sender, ends.to, next);
        } finally {
            resume.release();
        }
        polling.join();
        assertThatThrownBy(() -> ends.receiver.poll(datagram -> {}, 1)).isInstanceOf(RdsClosedException.class);
    }

    @Test
    default void aHandlerMayPollAndReceiveItself(Ends ends) throws Exception {
        ends.deliver("one", "two", "three");
        List<String> seen = new ArrayList<>();

        ends.receiver.poll(
                outer -> {
                    ends.receiver.poll(inner -> seen.add(textOf(inner)), 1);
                    seen.add(ends.receiver.receive().text());
                    seen.add(textOf(outer));
                },
                10);

        assertThat(seen).containsExactly("two", "three", "one");
    }

    @Test
    default void aPollRelievesACongestedPort(Ends ends) throws Exception {
        ends.congest();

        assertThat(ends.receiver.poll(datagram -> {}, 1)).isEqualTo(1);

        ends.assertUnharmed();
    }

    private static String textOf(DatagramView datagram) {
        ByteBuffer copy = ByteBuffer.allocate(datagram.length());
        datagram.get(0, copy, datagram.length());
        return Traffic.writtenText(copy);
    }
}
