package io.rds4j.trials.faults;

import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import io.rds4j.trials.Child;
import io.rds4j.trials.Nodes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;

/** Runs in a JDK with virtual threads. It blocks a crowd of them in send and in receive, and then lets them go. */
public final class Crowd {
    private static final int PAYLOAD_BYTES = 1_000;

    private final ThreadFactory factory;
    private final List<Thread> threads = new ArrayList<>();
    private final Set<String> carriers = ConcurrentHashMap.newKeySet();
    private final Set<Integer> received = ConcurrentHashMap.newKeySet();

    private Crowd() throws ReflectiveOperationException {
        factory = VirtualThreads.factory();
    }

    public static void main(String[] arguments) throws Exception {
        Child.serve(words -> new Crowd().run(TransportKind.valueOf(words[0]), Integer.parseInt(words[1])));
    }

    private String run(TransportKind kind, int each) throws Exception {
        try (RdsNode near = Nodes.over(kind).open();
                RdsNode far = Nodes.over(kind).build()) {
            RdsSocket sender = near.bind(0);
            RdsSocket receiver = far.bind(0);
            sender.setSendLimit(16 * PAYLOAD_BYTES);
            receiver.setReceiveLimit(2 * PAYLOAD_BYTES);
            // The far node has not started, and this takes all the room that there is for it.
            Traffic.fill(sender, receiver.localAddress(), PAYLOAD_BYTES);
            for (int i = 0; i < each; i++) {
                ByteBuffer payload = ByteBuffer.allocate(PAYLOAD_BYTES).putInt(0, i + 1);
                start(() -> sender.send(payload, receiver.localAddress()));
                start(() -> receiveOne(receiver));
            }
            Await.until(
                    "all block", () -> threads.stream().allMatch(thread -> thread.getState() == Thread.State.WAITING));

            far.start();

            for (Thread thread : threads) {
                thread.join();
            }
            return received.size() + " received on " + carriers.size() + " carrier";
        }
    }

    /** The datagrams that filled the queue are all zeros, and do not count. */
    private void receiveOne(RdsSocket receiver) throws RdsException {
        int number;
        do {
            number = ByteBuffer.wrap(receiver.receive().bytes()).getInt();
        } while (number == 0);
        received.add(number);
    }

    private void start(Task.Work work) {
        Thread thread = factory.newThread(() -> {
            try {
                work.run();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
            // A mounted virtual thread names its carrier after an '@'.
            String self = Thread.currentThread().toString();
            carriers.add(self.substring(self.indexOf('@')));
        });
        threads.add(thread);
        thread.start();
    }
}
