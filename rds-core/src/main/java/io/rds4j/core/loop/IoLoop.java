package io.rds4j.core.loop;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.SpinPolicy;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Decides which thread runs a node's protocol. All of it runs under one lock, which nobody holds while blocking: each
 * transport's {@link PollerThread}, the work queue's timers, and callers that poll while they wait. Sending and taking
 * datagrams do not need it.
 */
public final class IoLoop {
    /** A spinning caller looks everywhere, and offers its core, first and then once in this many polls. */
    private static final int POLLS_PER_ROUND = 16;

    private final BriefLock lock = new BriefLock();
    private final Burst burst = new Burst();
    private final WorkQueue work;
    private final LongSupplier clock;
    private final boolean busyPoll;
    private final AtomicInteger parkedCallers = new AtomicInteger();
    private volatile PollerThread[] workers = {};
    private volatile boolean timingPolls;
    private long pollStartNanos;
    private final AtomicBoolean stepFailed = new AtomicBoolean();
    private volatile Runnable onHeapFull = () -> {};

    /** Makes one whose workers and waiting platform threads may spin instead of ever blocking. */
    public IoLoop(WorkQueue work, LongSupplier clock, boolean busyPoll) {
        this.busyPoll = busyPoll;
        this.work = work;
        this.clock = clock;
    }

    /** Returns the protocol lock. */
    public BriefLock lock() {
        return lock;
    }

    public Burst burst() {
        return burst;
    }

    /** Returns the time in nanoseconds, on the clock that the timers use. */
    public long now() {
        return clock.getAsLong();
    }

    /** Returns a policy for one kind of wait. */
    public SpinPolicy newSpinPolicy() {
        return new SpinPolicy(busyPoll);
    }

    /** Has each poll read the clock from now on, which few nodes need. */
    public void timePolls() {
        lock.run(() -> {
            pollStartNanos = now();
            timingPolls = true;
        });
    }

    /** Returns when the latest poll began, once polls are timed. Call it under the protocol lock. */
    public long pollStartNanos() {
        return pollStartNanos;
    }

    private void onPoll() {
        if (timingPolls) {
            pollStartNanos = now();
        }
    }

    /** Makes work that runs under the protocol lock. It may have been cancelled while it waited for that. */
    public WorkQueue.Work newWork(Runnable action) {
        return work.newWork(() -> {
            try {
                lock.run(action);
            } catch (OutOfMemoryError full) {
                onStepFailed();
                throw full;
            }
        });
    }

    /** Sets what runs, under any lock, when the node has met a full heap. It should only queue work. */
    public void whenHeapFull(Runnable action) {
        onHeapFull = action;
    }

    /** Says that something was refused or put off because the heap is full. */
    public void onHeapFull() {
        onHeapFull.run();
    }

    /** Says that a step of the protocol ran out of heap halfway. */
    public void onStepFailed() {
        stepFailed.set(true);
        onHeapFull();
    }

    /** Returns, once, whether a step has run out of heap. */
    public boolean takeStepFailed() {
        return stepFailed.getAndSet(false);
    }

    /** Makes work that runs without the protocol lock. */
    public WorkQueue.Work newUnlockedWork(Runnable action) {
        return work.newWork(action);
    }

    /** Gives a transport its worker. Call it under the protocol lock. */
    public void startPoller(Poller transport, String threadName) {
        startPoller(transport, threadName, PollerThread.NAP_NANOS);
    }

    /** A model check makes the nap endless, since its end would hide a hand-over that was missed. */
    public void startPoller(Poller transport, String threadName, long napNanos) {
        PollerThread worker = new PollerThread(
                transport,
                lock,
                parkedCallers,
                threadName,
                this::onPoll,
                this::onStepFailed,
                napNanos,
                newSpinPolicy());
        PollerThread[] more = Arrays.copyOf(workers, workers.length + 1);
        more[workers.length] = worker;
        workers = more;
        worker.start();
    }

    /** Ends the workers. No thread polls once it returns. Call it without the protocol lock. */
    public void stop() {
        for (PollerThread worker : workers) {
            worker.stop();
        }
    }

    /** Polls each transport that no other thread is polling, and returns whether any had something to do. */
    public boolean help() {
        return help(true);
    }

    private boolean help(boolean everywhere) {
        // An interrupted thread would close any interruptible channel that it touched, such as a log file's.
        if (Threads.isVirtual() || Thread.currentThread().isInterrupted()) {
            return false;
        }
        boolean busy = false;
        for (PollerThread worker : workers) {
            busy |= worker.pollAsCaller(everywhere);
        }
        return busy;
    }

    /**
     * Waits for a condition that traffic will bring about. A platform thread first reads the transports itself, which
     * saves two thread switches. A virtual thread parks at once.
     *
     * @return false if the deadline passed first
     */
    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed alone; nothing depends on it.
    public boolean await(WaitQueue queue, BooleanSupplier condition, SpinPolicy spin, long deadline)
            throws InterruptedException {
        long start = System.nanoTime();
        long budget = Threads.isVirtual() ? 0 : Math.min(spin.budgetNanos(), deadline - start);
        for (int polls = 0; ; polls++) {
            boolean beginsRound = polls % POLLS_PER_ROUND == 0;
            boolean busy = help(beginsRound);
            if (condition.getAsBoolean()) {
                spin.waited(0);
                return true;
            }
            if (System.nanoTime() - start >= budget || Thread.currentThread().isInterrupted()) {
                break;
            }
            if (!busy && beginsRound) {
                Thread.yield(); // The thread that we wait for may need this core.
            }
        }
        parkedCallers.incrementAndGet();
        try {
            for (PollerThread worker : workers) {
                worker.takeOver();
            }
            return queue.await(condition, deadline);
        } finally {
            parkedCallers.decrementAndGet();
            spin.waited(System.nanoTime() - start);
        }
    }
}
