package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.CallbackExecutor;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Task;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.core.transport.SocketServices;
import java.security.SecureRandom;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The clock, the timers and the threads of one client or server. On a node with no threads, as in the simulator, they are that
 * node's. Thread-safe.
 */
public final class Scheduler {
    public final Random random;
    private final SocketServices.@Nullable Stepper stepper;
    private final LongSupplier clock;
    private final WorkQueue timers;
    private final CallbackExecutor events;

    /** Starts the timers' thread, unless there is a stepper. */
    public Scheduler(SocketServices.@Nullable Stepper stepper) {
        this.stepper = stepper;
        clock = stepper == null ? System::nanoTime : stepper.clock();
        random = stepper == null ? new Random(new SecureRandom().nextLong()) : new Random(stepper.seed());
        timers = new WorkQueue("rds4j-rpc-timers", clock);
        events = new CallbackExecutor("rds4j-rpc-events", false, timers::newWork);
        if (stepper == null) {
            timers.start();
        }
    }

    public boolean hasThreads() {
        return stepper == null;
    }

    public long now() {
        return clock.getAsLong();
    }

    /** Makes a work item, which runs no users' code. It is run again if it finds the heap full. */
    public Work newWork(Runnable action) {
        return stepper == null ? timers.newWork(action) : stepper.timers().apply(action);
    }

    /** Starts the first event thread, if there is none. One thread calls it at a time, before it first needs {@link #tell}. */
    public void startEvents() {
        if (stepper == null) {
            events.start();
        }
    }

    /** Runs users' code on an event thread. It may be called under any lock, and for a {@link Task} it allocates nothing. */
    public void tell(Runnable event) {
        (stepper == null ? events : stepper.tasks()).execute(event);
    }

    /** As {@link #tell}, for one of a batch, which {@link #endBatch} must follow. */
    public void tellInBatch(Task event) {
        if (stepper == null) {
            events.enqueue(event);
        } else {
            tell(event);
        }
    }

    public void endBatch() {
        events.signal();
    }

    /** Makes a pool that gives each task an idle or a new {@link HandlerThread}. */
    public Pool newPool(String threadName) {
        return new Pool(
                stepper == null ? Threads.onDemand(body -> new HandlerThread(threadName, body)) : stepper.tasks());
    }

    /** Ends the timers' thread, and the event threads once they have run what is queued. */
    public void close() {
        timers.destroy(System.nanoTime());
        events.shutdown();
    }

    /** Threads that exist only while there is work. */
    public static final class Pool implements Executor {
        private final Executor threads;
        private volatile boolean closed;

        public Pool(Executor threads) {
            this.threads = threads;
        }

        @Override
        public void execute(Runnable task) {
            threads.execute(task);
        }

        public boolean isClosed() {
            return closed;
        }

        /** Blocks one of its threads, which holds no lock, until the {@link Heap} has room or the pool is closed. */
        public void awaitHeap() {
            while (!Heap.hasRoom() && !closed) {
                Thread.interrupted(); // With the status set, the pause would not block.
                Heap.pause();
            }
        }

        /** Interrupts its threads, and drops later tasks. */
        public void close() {
            closed = true;
            if (threads instanceof ExecutorService own) {
                own.shutdownNow();
            }
        }
    }
}
