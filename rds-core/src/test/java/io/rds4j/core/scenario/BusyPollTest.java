package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsClosedException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A wait that spins still ends in every way that one that sleeps does. */
class BusyPollTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private RdsNode node;
    private RdsSocket socket;

    @BeforeEach
    void open() throws Exception {
        node = rig.open(tcp().busyPoll());
        socket = bind(node);
    }

    @Test
    void itHearsEveryPeerThoughOneHasBeenBusy() throws Exception {
        RdsSocket busy = bind(rig.open(tcp()));
        for (int i = 0; i < 100; i++) {
            Traffic.pass(busy, socket.localAddress(), socket);
        }
        Traffic.pass(bind(rig.open(tcp())), socket.localAddress(), socket);
    }

    @Test
    @SuppressWarnings("deprecation") // Its successor needs Java 19.
    void aTimeoutEndsAWaitThatNeverSlept() {
        socket.setReceiveTimeout(Duration.ofMillis(50));
        long thread = Thread.currentThread().getId();
        long sleeps = ManagementFactory.getThreadMXBean().getThreadInfo(thread).getWaitedCount();

        assertThatThrownBy(socket::receive).isInstanceOf(RdsTimeoutException.class);

        assertThat(ManagementFactory.getThreadMXBean().getThreadInfo(thread).getWaitedCount())
                .isEqualTo(sleeps);
    }

    @Test
    void anInterruptOrACloseEndsAWait() throws Exception {
        CompletableFuture<Exception> interrupted = new CompletableFuture<>();
        spinning(interrupted).interrupt();
        assertThat(interrupted.get()).isInstanceOf(RdsInterruptedException.class);

        CompletableFuture<Exception> closed = new CompletableFuture<>();
        spinning(closed);
        node.close();
        assertThat(closed.get()).isInstanceOf(RdsClosedException.class);
    }

    private Thread spinning(CompletableFuture<Exception> end) throws Exception {
        Thread thread = new Thread(() -> {
            try {
                socket.receive();
                end.complete(null);
            } catch (Exception failure) {
                end.complete(failure);
            }
        });
        thread.start();
        Await.until("it spins", () -> Arrays.toString(thread.getStackTrace()).contains("LoopAffinity.await"));
        return thread;
    }
}
