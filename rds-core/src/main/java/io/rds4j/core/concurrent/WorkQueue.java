package io.rds4j.core.concurrent;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs items of {@link Work}, one at a time, now or after a delay. After {@link #start} it has a thread of its own, which
 * blocks when idle. Otherwise its owner's thread, or a test, calls {@link #runDue}. Any thread may queue.
 *
 * <p>Queueing never allocates. While the heap is full no item begins, and an item that runs out of heap is run again.
 */
public final class WorkQueue {
    private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
    private static final int IDLE = 0;
    private static final int READY = 1;
    private static final int DELAYED = 2;
    private static final int ITEMS_PER_PASS = 256;

    private final LongSupplier clock;
    private final Thread thread;
    private final @Nullable Runnable wakeOwner;
    private final FaultLog faults;
    private final String failed;
    private final AtomicBoolean asleep = new AtomicBoolean();

    /** Holds each item at most once, so the number of items bounds it. */
    private final LinkedQueue<Work> ready = new LinkedQueue<>();

    private final BriefLock timerLock = BriefLock.innermost();
    private final TimerWheel<Work> timers = new TimerWheel<>();
    private final SpinPolicy spin = new SpinPolicy(false);
    private volatile boolean destroyed;

    public WorkQueue(String threadName, LongSupplier clock) {
        this(threadName, clock, null);
    }

    /** Makes a queue that its owner's thread runs. {@code wakeOwner} is called after each item is queued or delayed. */
    public WorkQueue(String threadName, LongSupplier clock, @Nullable Runnable wakeOwner) {
        this.wakeOwner = wakeOwner;
        this.clock = clock;
        faults = new FaultLog(LOG, clock);
        failed = "Work on " + threadName + " failed";
        thread = Threads.looping(threadName, faults, () -> destroyed && ready.isEmpty(), this::turn);
    }

    public void start() {
        newWork(() -> {}).queue(); // The JVM allocates when it first links these calls, so make them now.
        thread.start();
    }

    /** Makes an item that can be queued any number of times. */
    public Work newWork(Runnable action) {
        return new Work(action);
    }

    /** Refuses new work, drops what is delayed, runs what is ready, and waits up to the deadline for the thread. */
    public void destroy(long deadline) {
        destroyed = true;
        LockSupport.unpark(thread);
        Threads.join(thread, deadline);
    }

    /**
     * Runs a bounded number of ready and due items. One thread calls it at a time.
     *
     * @return the nanoseconds until there may be more to run: 0 if there is now, {@link Deadlines#FOREVER} if nothing waits
     */
    public long runDue() {
        runReady(false);
        return promoteDue();
    }

    /** Runs a bounded number of ready and due items, and returns whether there were any. One thread calls it at a time. */
    public boolean runReady(boolean stopIfHeapFull) {
        promoteDue();
        int count = 0;
        for (Work work;
                count < ITEMS_PER_PASS && (!stopIfHeapFull || Heap.hasRoom()) && (work = ready.poll()) != null;
                count++) {
            work.runIfReady();
        }
        return count > 0;
    }

    /** Makes the due items ready, and returns what {@link #runDue} does. Only the thread that runs the items may call it. */
    public long promoteDue() {
        timerLock.lock();
        try {
            long now = clock.getAsLong();
            Work work;
            while ((work = destroyed ? timers.removeAny() : timers.poll(now)) != null) {
                work.state.set(destroyed ? IDLE : READY);
                work.list();
            }
            return ready.isEmpty() ? timers.nanosToNext(now) : 0;
        } finally {
            timerLock.unlock();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed alone; nothing depends on it.
    private void turn() {
        runReady(true);
        long wait = promoteDue();
        long idleSince = System.nanoTime();
        // Yielding lets a bursting sender on this core continue. Waking from a park would preempt it each time.
        long spinUntil = idleSince + Math.min(wait, spin.budgetNanos());
        while (ready.isEmpty() && !destroyed && System.nanoTime() - spinUntil < 0) {
            Thread.yield();
        }
        sleep();
        // A wake-up for a new timer does not count as work for the spin policy.
        spin.waited(ready.isEmpty() ? Deadlines.FOREVER : System.nanoTime() - idleSince);
    }

    private void sleep() {
        asleep.set(true); // Set before the last check, so that a thread which queues later unparks us.
        long wait = promoteDue();
        // Waiting for the timer lock can consume an unpark, so check the flag, which the unparking thread clears.
        if (wait > 0 && asleep.get() && !destroyed) {
            Thread.interrupted(); // Work may leave the interrupt status set, and park would then never block.
            Deadlines.park(this, wait);
        }
        asleep.set(false);
    }

    private void wake() {
        if (wakeOwner != null) {
            wakeOwner.run();
        } else if (asleep.get() && asleep.getAndSet(false)) {
            LockSupport.unpark(thread);
        }
    }

    /** A reusable queue entry with its action. It stops being pending just before it runs, so it may queue itself. */
    public final class Work extends LinkedQueue.Node<Work> {
        private final Runnable action;
        private final AtomicInteger state = new AtomicInteger(IDLE);

        /** Separate from the state, because a cancelled item stays in the ready queue until the runner reaches it. */
        private final AtomicBoolean listed = new AtomicBoolean();

        private final TimerWheel.Timer<Work> timer = new TimerWheel.Timer<>(this);

        private Work(Runnable action) {
            this.action = action;
        }

        /** Makes it ready. Returns false, and does nothing, if it is pending or the queue is destroyed. */
        public boolean queue() {
            if (destroyed || isPending() || !state.compareAndSet(IDLE, READY)) {
                return false;
            }
            list();
            wake();
            return true;
        }

        /** Makes it ready after a delay. Returns false, and does nothing, if it is pending or the queue is destroyed. */
        public boolean queueAfter(long delayNanos) {
            if (destroyed || isPending()) {
                return false;
            }
            timerLock.lock();
            try {
                if (!state.compareAndSet(IDLE, DELAYED)) {
                    return false;
                }
                timers.set(timer, clock.getAsLong(), delayNanos);
            } finally {
                timerLock.unlock();
            }
            wake();
            return true;
        }

        /** Withdraws it, and returns whether it was pending. A run that has begun is neither stopped nor waited for. */
        public boolean cancel() {
            timerLock.lock();
            try {
                int was = state.getAndSet(IDLE);
                if (was == DELAYED) {
                    timers.cancel(timer);
                }
                return was != IDLE;
            } finally {
                timerLock.unlock();
            }
        }

        public boolean isPending() {
            return state.get() != IDLE;
        }

        private void list() {
            if (!listed.getAndSet(true)) {
                ready.add(this);
            }
        }

        private void runIfReady() {
            listed.set(false);
            if (state.compareAndSet(READY, IDLE)) {
                try {
                    action.run();
                } catch (RuntimeException | Error failure) {
                    if (failure instanceof OutOfMemoryError) {
                        queueAfter(Heap.RETRY_NANOS);
                    }
                    faults.error(failed, failure);
                }
            }
        }
    }
}
