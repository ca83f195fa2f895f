package io.rds4j.core.node;

import io.rds4j.Counter;
import io.rds4j.PeerEvent;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.LinkedQueue;
import io.rds4j.core.concurrent.Task;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.flow.Counters;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs listeners and completes futures on a thread of their own, so that users' code cannot stall the protocol. */
final class Events implements Executor {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);
    private static final int MAX_QUEUED_PEER_EVENTS = 1 << 16;

    final List<Consumer<PeerEvent>> listeners = new CopyOnWriteArrayList<>();

    /** Bounded by the limit above and by each socket's limit on open receipts. */
    private final LinkedQueue<Task> tasks = new LinkedQueue<>();

    private final AtomicInteger queuedPeerEvents = new AtomicInteger();
    private final FaultLog faults = new FaultLog(LOG, System::nanoTime);
    private final Counters counters;
    private final WorkQueue queue;
    private final WorkQueue.Work runTasks;

    Events(String threadName, Counters counters) {
        this.counters = counters;
        queue = new WorkQueue(threadName, System::nanoTime);
        runTasks = queue.newWork(this::runTasks);
    }

    void start() {
        queue.start();
    }

    /** Does the thread's work, for a node that has none. Returns whether there was any. */
    boolean step() {
        boolean any = runTasks.isPending();
        queue.runDue();
        return any;
    }

    /** A {@link Task} is queued without allocating. */
    @Override
    public void execute(Runnable task) {
        tasks.add(Task.of(task));
        runTasks.queue();
    }

    /** Queues an event for the listeners that are registered now. Under the control lock. */
    void publish(PeerEvent event) {
        List<Consumer<PeerEvent>> recipients = List.copyOf(listeners);
        if (recipients.isEmpty()) {
            return;
        }
        if (queuedPeerEvents.get() >= MAX_QUEUED_PEER_EVENTS) {
            counters.increment(Counter.DROPPED_EVENTS);
            return;
        }
        execute(() -> {
            queuedPeerEvents.decrementAndGet();
            recipients.stream().filter(listeners::contains).forEach(listener -> guard(() -> listener.accept(event)));
        });
        queuedPeerEvents.incrementAndGet();
    }

    /** Runs what is queued and ends the thread. It does not wait past the deadline for a listener that is stuck. */
    void close(long deadline) {
        queue.destroy(deadline);
        faults.summarize();
    }

    private void runTasks() {
        for (Runnable task; (task = tasks.poll()) != null; ) {
            Heap.awaitRoom();
            guard(task);
        }
    }

    private void guard(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error failure) {
            faults.error("A listener failed", failure);
        }
    }
}
