package io.rds4j.trials.faults;

import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Traffic;
import io.rds4j.trials.Child;
import io.rds4j.trials.Nodes;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Runs in JDK 25, on one carrier. It holds the monitor that allocating direct memory takes, and says whether a virtual sender kept its carrier meanwhile. */
public final class MonitorHog {
    private static final long MOST_HANDOVER_MILLIS = 200;

    private MonitorHog() {}

    public static void main(String[] arguments) throws Exception {
        Child.serve(words -> run());
    }

    private static String run() throws Exception {
        RdsSocket socket = Nodes.over(TransportKind.TCP).open().bind(0);
        RdsSocket receiver = Nodes.over(TransportKind.TCP).open().bind(0);
        RdsAddress to = receiver.localAddress();
        Traffic.pass(socket, to, receiver);
        ByteBuffer payload = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
        Thread sender = VirtualThreads.factory().newThread(() -> {
            try {
                var unused = socket.trySend(payload, to);
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        });
        CountDownLatch handedOver = new CountDownLatch(1);
        Thread next = VirtualThreads.factory().newThread(handedOver::countDown);
        synchronized (Class.forName("jdk.internal.ref.Cleaner")) {
            sender.start();
            Await.until("the sender waits for the monitor", () -> sender.getState() == Thread.State.BLOCKED);
            next.start();
            return handedOver.await(MOST_HANDOVER_MILLIS, TimeUnit.MILLISECONDS) ? "lost" : "kept";
        }
    }
}
