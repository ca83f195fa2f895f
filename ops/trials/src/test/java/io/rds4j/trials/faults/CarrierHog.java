package io.rds4j.trials.faults;

import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import io.rds4j.trials.Child;
import io.rds4j.trials.Nodes;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Runs in a JDK with virtual threads, on one carrier. Its virtual senders never wait for room, so they give up the carrier only
 * inside the library, where they meet a platform thread. A virtual thread then keeps it, while platform threads use the node.
 */
public final class CarrierHog {
    private static final int VIRTUAL_SENDERS = 3;

    /** The senders may never meet, and then there is nothing to check in that round. */
    private static final long MOST_MEETING_MILLIS = 500;

    private static final long MOST_REPORT_MILLIS = 1000;

    private final List<Thread> threads = new ArrayList<>();
    private final CountDownLatch hogging = new CountDownLatch(1);
    private volatile boolean sending = true;
    private volatile boolean ended;

    private CarrierHog() {}

    /** Answers with the number of rounds in which a sender lost the carrier. */
    public static void main(String[] arguments) throws Exception {
        Child.serve(words -> {
            int hogged = 0;
            for (int round = 0; round < Integer.parseInt(words[1]); round++) {
                hogged += new CarrierHog().run(TransportKind.valueOf(words[0]), 1 << (round % 17)) ? 1 : 0;
            }
            return hogged;
        });
    }

    private boolean run(TransportKind kind, int payloadBytes) throws Exception {
        try (RdsNode near = Nodes.over(kind).linger(Duration.ZERO).open();
                RdsNode far = Nodes.over(kind).open()) {
            RdsSocket asker = near.bind(0);
            RdsSocket answerer = far.bind(0);
            Traffic.pass(asker, answerer.localAddress(), answerer);
            // Nothing is bound there, so the far node refuses each datagram and there is soon room for more.
            RdsAddress nobody = new RdsAddress(answerer.localAddress().node(), 9);

            Thread rival = start(Thread::new, flood(near.bind(0), nobody, payloadBytes));
            ThreadFactory virtual = VirtualThreads.factory();
            for (int i = 0; i < VIRTUAL_SENDERS; i++) {
                start(virtual, flood(near.bind(0), nobody, payloadBytes));
            }
            start(virtual, this::hog);
            boolean hogged = hogging.await(MOST_MEETING_MILLIS, TimeUnit.MILLISECONDS);
            sending = false;

            finish(near, "a platform thread's send", rival::join);
            finish(near, "statistics", near::statistics);
            finish(near, "a reset", near::resetConnections);
            finish(near, "a send on the next link", () -> Traffic.pass(asker, answerer.localAddress(), answerer));
            finish(near, "close", () -> near.close(Duration.ZERO));

            ended = true;
            for (Thread thread : threads) {
                thread.join();
            }
            return hogged;
        }
    }

    private Task.Work flood(RdsSocket socket, RdsAddress to, int payloadBytes) throws Exception {
        ByteBuffer payload = ByteBuffer.allocate(payloadBytes);
        socket.send(payload, to); // So that the route is known.
        return () -> {
            try {
                while (sending) {
                    var unused = socket.trySend(payload.clear(), to);
                }
            } catch (RdsClosedException closed) {
                // It was inside a send when it lost the carrier, and the node has closed since.
            }
        };
    }

    private void hog() {
        hogging.countDown();
        while (!ended) {
            Thread.onSpinWait();
        }
    }

    /** Runs a step on a platform thread. If it hangs, this prints every thread's stack and the node's state, and ends the JVM. */
    private void finish(RdsNode node, String step, Task.Work work) throws InterruptedException {
        Thread thread = start(Thread::new, work);
        thread.join(Await.TIMEOUT.toMillis());
        if (thread.isAlive()) {
            System.err.println(step + " hangs while a virtual thread keeps the only carrier");
            Stream.concat(threads.stream(), Thread.getAllStackTraces().keySet().stream())
                    .distinct()
                    .forEach(each -> {
                        System.err.println(each + " " + each.getState());
                        Arrays.stream(each.getStackTrace()).forEach(frame -> System.err.println("    at " + frame));
                    });
            // On another thread, since the node may not answer either.
            start(Thread::new, () -> System.err.println(node.statistics() + "\n" + node.peers()))
                    .join(MOST_REPORT_MILLIS);
            Runtime.getRuntime().halt(1);
        }
    }

    private Thread start(ThreadFactory factory, Task.Work work) {
        Thread thread = factory.newThread(() -> {
            try {
                work.run();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        });
        threads.add(thread);
        thread.start();
        return thread;
    }
}
