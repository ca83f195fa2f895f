package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rds4j.Counter;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.LoopTask;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node's I/O loops, with real threads and sockets. */
class IoThreadsTest {
    private static final int PATHS = 4;

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void aQuietNodeHasThreeThreadsWhateverItsPeers() throws Exception {
        RdsNode node = rig.open(tcp().name("quiet"));
        RdsSocket socket = bind(node);
        for (int i = 0; i < 4; i++) {
            RdsSocket peer = bind(rig.open(tcp()));
            peer.send(Traffic.text("hello"), socket.localAddress());
            socket.receive();
        }

        assertThat(threadsOf("quiet")).containsExactlyInAnyOrder("rds4j-control", "rds4j-events", "rds4j-io-0");
    }

    @Test
    void theThreadsThatWereAskedForStartWithTheirLinksAndEndWithTheNode() throws Exception {
        RdsNode node = rig.open(tcp().name("wide").ioThreads(3));
        RdsSocket receiver = bind(node);
        RdsNode peer = rig.open(tcp());
        for (int path = 0; path < PATHS; path++) {
            RdsSocket sender = bind(peer);
            sender.setPath(path);
            Traffic.pass(sender, receiver.localAddress(), receiver);
        }

        Await.until("the third loop starts", () -> threadsOf("wide").contains("rds4j-io-2"));
        assertThat(threadsOf("wide")).hasSize(5);
        node.close();
        assertThat(threadsOf("wide")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 257})
    void aNumberOfThreadsOutOfRangeIsRefused(int count) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> tcp().ioThreads(count))
                .withMessage("the number of I/O threads must be from 1 to 256, not " + count);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nothingIsLostOrReorderedWhileLanesMoveAndLinksBreak(boolean tls) throws Exception {
        Authority authority = new Authority();
        List<CoreNode> nodes = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            RdsNode.Builder builder = tcp().ioThreads(3);
            nodes.add(rig.open(tls ? builder.tls(authority.context("127.0.0.1")) : builder, new SystemPlatform()));
        }
        MovingLanes.check(rig, nodes);
    }

    @Test
    void aLoopThatIsNeverIdleStarvesNoTimerFirstSendStatisticsOrClose() throws Exception {
        CoreNode node = rig.open(tcp().ioThreads(1), new SystemPlatform());
        RdsSocket socket = bind(node);
        RdsSocket earlier = bind(rig.open(tcp()));
        Traffic.pass(socket, earlier.localAddress(), earlier);
        IoLoop loop = node.loops().first();
        AtomicLong polls = keepBusy(loop);

        for (int i = 0; i < 20; i++) {
            CompletableFuture<Long> ranAt = new CompletableFuture<>();
            long queuedAt = loop.lock().get(() -> {
                loop.newWork(() -> ranAt.complete(polls.get())).queueAfter(0);
                return polls.get();
            });
            assertThat(Await.result(ranAt) - queuedAt)
                    .as("polls before a due timer")
                    .isLessThan(10);
        }
        RdsSocket later = bind(rig.open(tcp()));
        Traffic.pass(socket, later.localAddress(), later);
        assertThat(node.statistics().get(Counter.CONNECTS)).isGreaterThanOrEqualTo(2);
        node.close();

        long atClose = polls.get();
        assertThat(threadsOf(node.name())).isEmpty();
        assertThat(polls).hasValue(atClose);
    }

    /** Gives a loop work for ever, which holds its lock for a millisecond at a time. Returns the count of those polls. */
    private static AtomicLong keepBusy(IoLoop loop) {
        AtomicLong polls = new AtomicLong();
        new LoopTask(loop) {
            @Override
            protected boolean run() {
                polls.incrementAndGet();
                LockSupport.parkNanos(1_000_000);
                schedule();
                return true;
            }
        }.schedule();
        return polls;
    }

    private static List<String> threadsOf(String node) {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.endsWith(" " + node))
                .map(name -> name.substring(0, name.indexOf(' ')))
                .toList();
    }
}
