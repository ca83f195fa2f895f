package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ManyThreadsTest {
    private static final int THREADS = 200;

    @RegisterExtension
    final Rig rig = new Rig();

    /** The threads are virtual where the JDK has them, and then share the one carrier that the build allows. */
    @Test
    void threadsThatBlockInSendAndReceiveAllFinish() throws Exception {
        RdsSocket sender = bind(rig.open(tcp()));
        RdsSocket receiver = bind(rig.open(tcp()));
        sender.setSendLimit(4096);
        receiver.setReceiveLimit(1024);
        ExecutorService threads = Runtime.version().feature() < 21
                ? Executors.newCachedThreadPool()
                : (ExecutorService) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor")
                        .invoke(null);
        rig.own(threads::shutdownNow);

        List<Future<Integer>> received = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            received.add(threads.submit(
                    () -> ByteBuffer.wrap(receiver.receive().bytes()).getInt()));
        }
        for (int i = 0; i < THREADS; i++) {
            byte[] payload = Traffic.numbered(i, 0);
            var unused = threads.submit(() -> {
                sender.send(payload, receiver.localAddress());
                return null;
            });
        }

        Set<Integer> streams = new HashSet<>();
        for (Future<Integer> stream : received) {
            streams.add(Await.result(stream));
        }
        assertThat(streams).hasSize(THREADS);
    }
}
