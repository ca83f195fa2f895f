package io.rds4j.core.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdmaOutcome;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RemoteBuffer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Closes a socket and a region twice each, from two threads, while RDMA between them is in flight. */
public final class DoubleClose {
    private static final int BYTES = 16 << 10;

    private DoubleClose() {}

    /** Returns how many operations had each outcome. */
    public static Map<RdmaOutcome, Integer> run(RdsNode near, RdsNode far, int rounds) throws Exception {
        Map<RdmaOutcome, Integer> outcomes = new EnumMap<>(RdmaOutcome.class);
        ByteBuffer memory = Rdma.direct(BYTES + Long.BYTES, 1);
        ByteBuffer local = ByteBuffer.allocateDirect(BYTES);
        RdsSocket steady = Rig.bind(near);
        for (int round = 0; round < rounds; round++) {
            RdsSocket owner = Rig.bind(far);
            RdsSocket user = Rig.bind(near);
            // A device that refuses an operation ends its link, and the next round needs one.
            Traffic.pass(steady, owner.localAddress(), owner);
            Region region = Rdma.open(owner, memory.putLong(BYTES, 0));
            RemoteBuffer remote = user.remote(owner.localAddress(), region.cookie());
            List<CompletableFuture<?>> operations = List.of(
                    remote.writeAsync(0, local.duplicate()),
                    remote.fetchAndAddAsync(BYTES, 1),
                    remote.readAsync(0, local.duplicate()));

            List<Task.Work> closes = new ArrayList<>(
                    List.of(region::close, () -> user.close(Duration.ZERO), () -> owner.close(Duration.ZERO)));
            Collections.rotate(closes, round);
            Task.Work closeAll = () -> {
                for (Task.Work close : closes) {
                    close.run();
                }
            };
            Task rival = new Task(closeAll);
            closeAll.run();
            long word = memory.getLong(BYTES);
            rival.join();

            List<RdmaOutcome> ended = new ArrayList<>();
            for (CompletableFuture<?> operation : operations) {
                ended.add(Rdma.outcome(operation));
            }
            check(ended, user, word);
            assertThat(memory.getLong(BYTES)).as("the word of a closed region").isEqualTo(word);
            ended.forEach(outcome -> outcomes.merge(outcome, 1, Integer::sum));
        }
        steady.close();
        return outcomes;
    }

    /** A future hides a second completion, but the socket's books would show it. */
    private static void check(List<RdmaOutcome> ended, RdsSocket user, long word) throws Exception {
        Await.until("no operation is pending", () -> user.sendSummary().pendingOperations() == 0);
        assertThat(user.sendSummary().failedOperations())
                .isEqualTo(ended.size() - Collections.frequency(ended, RdmaOutcome.SUCCESS));
        assertThat(ended).doesNotContain(RdmaOutcome.OTHER_ERROR, RdmaOutcome.UNSUPPORTED);
        RdmaOutcome add = ended.get(1);
        assertThat(word)
                .as("the word after an add that ended as %s", add)
                .isBetween(
                        add == RdmaOutcome.SUCCESS ? 1L : 0L,
                        add == RdmaOutcome.SUCCESS || add == RdmaOutcome.DROPPED ? 1L : 0L);
    }
}
