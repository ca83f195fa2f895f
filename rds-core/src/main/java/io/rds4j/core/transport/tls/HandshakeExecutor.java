package io.rds4j.core.transport.tls;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Threads;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * Runs the slow steps of handshakes on one thread, since no link should wait for a signature under the control lock.
 *
 * <p>In arrival order, a long queue would be served just as each dialler gives up, and none would finish. So handshakes
 * past the signing step go first, and the rest are last in, first out. Addresses take turns. Thread-safe.
 */
final class HandshakeExecutor {
    private final ExecutorService thread = Threads.onDemand("rds4j-tls", 1);
    private final BriefLock lock = new BriefLock();
    private final Deque<Runnable> finishing = new ArrayDeque<>();
    private final Map<InetAddress, Deque<Runnable>> beginning = new HashMap<>();
    private final Deque<InetAddress> turns = new ArrayDeque<>();
    private boolean running;

    /** Queues a step, which throws nothing. */
    void submit(InetAddress remote, boolean underWay, Runnable step) {
        lock.run(() -> {
            if (underWay) {
                finishing.addLast(step);
            } else {
                Deque<Runnable> line = beginning.computeIfAbsent(remote, address -> new ArrayDeque<>(1));
                if (line.isEmpty()) {
                    turns.addFirst(remote);
                }
                line.addFirst(step);
            }
            if (!running) {
                thread.execute(this::work);
                running = true;
            }
        });
    }

    /** Drops a step, if it still waits. Under a flood the oldest would otherwise stay for ever. */
    void withdraw(InetAddress remote, Runnable step) {
        lock.run(() -> {
            Deque<Runnable> line = beginning.get(remote);
            if (line != null && line.removeLastOccurrence(step) && line.isEmpty()) {
                beginning.remove(remote);
                turns.removeLastOccurrence(remote);
            }
        });
    }

    void close() {
        thread.shutdownNow();
    }

    private void work() {
        while (true) {
            Heap.awaitRoom();
            Runnable step;
            lock.lock();
            try {
                step = next();
            } finally {
                lock.unlock();
            }
            if (step == null) {
                return;
            }
            step.run();
        }
    }

    private @Nullable Runnable next() {
        running = !finishing.isEmpty() || !turns.isEmpty();
        if (!running || !finishing.isEmpty()) {
            return finishing.pollFirst();
        }
        InetAddress remote = turns.removeFirst();
        Deque<Runnable> line = Objects.requireNonNull(beginning.get(remote));
        if (line.size() == 1) {
            beginning.remove(remote);
        } else {
            turns.addLast(remote);
        }
        return line.removeFirst();
    }
}
