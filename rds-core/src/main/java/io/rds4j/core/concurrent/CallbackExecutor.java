package io.rds4j.core.concurrent;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs users' code, so that a task which blocks delays no other. While none blocks, one thread runs the tasks in order.
 * A watchdog, which ticks only while tasks wait, doubles the threads when they are held up. A thread that finds no task
 * ends if another is idle already, but the first thread takes that one's place. Thread-safe.
 */
public final class CallbackExecutor implements Executor {
    private static final Logger LOG = LoggerFactory.getLogger(CallbackExecutor.class);
    private static final int MAX_THREADS = 1024;
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(4);

    /** One tick could catch a task in a brief wait for a lock. */
    private static final int BLOCKED_TICKS = 2;

    /** Counted in ticks, so that a pause of the whole JVM does not look like a slow task. */
    private static final int WINDOW_TICKS = 25;

    /** A thread that begins fewer tasks in a window spends over a millisecond on each. */
    private static final int SLOW_TASKS_PER_WINDOW = 100;

    /** What fills the heap may be the queued tasks themselves, which only running them frees. */
    private static final long MOST_HEAP_WAIT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final String threadName;
    private final boolean spins;
    private final WorkQueue.Work watchdog;
    private final FaultLog faults = new FaultLog(LOG, System::nanoTime);
    private final LinkedQueue<Task> tasks = new LinkedQueue<>();

    /** The thread that waits for a task. Whoever clears this wakes it. */
    private final AtomicReference<@Nullable Thread> idle = new AtomicReference<>();

    private volatile boolean started;
    private volatile boolean shutDown;

    /** Whether the heap has stayed full for the longest wait, so that all that is queued runs regardless. */
    private volatile boolean flushing;

    /** Guards the fields below, and taking from the queue. */
    private final BriefLock lock = new BriefLock();

    private final List<Runner> runners = new ArrayList<>();
    private @Nullable Thread lastWatchdog;
    private int blockedTicks;
    private int windowTicks;
    private long begunInWindow;
    private long begunBeforeDoubling;

    /**
     * Makes one with no thread yet.
     *
     * @param spins whether an idle thread follows the {@link SpinPolicy}, or parks at once
     * @param timers makes the watchdog's work item, on a thread that runs no users' code
     */
    public CallbackExecutor(String threadName, boolean spins, Function<Runnable, WorkQueue.Work> timers) {
        this.spins = spins;
        this.threadName = threadName;
        watchdog = timers.apply(this::onTick);
    }

    /** Starts the first thread, unless that has been done. One thread calls it at a time. */
    public void start() {
        if (!started) {
            Heap.hasRoom(); // Loads the class and takes the reserve before the heap can fill.
            startThreads(1);
            started = true;
            execute(() -> {}); // The JVM allocates when it first links these calls, so make them now.
        }
    }

    /** Queues a task. It may be called under any lock, and for a {@link Task} it allocates nothing. */
    @Override
    public void execute(Runnable task) {
        enqueue(Task.of(task));
        signal();
    }

    /** Queues one of a batch of tasks, which {@link #signal} must follow. A thread that woke at once would take this one's core. */
    public void enqueue(Task task) {
        tasks.add(task);
    }

    /** Sees to it that the queued tasks run. */
    public void signal() {
        if (!wakeIdle() && started) {
            watchdog.queueAfter(TICK_NANOS);
        }
    }

    /** Runs what is queued on the caller's thread, for an executor that was not started. Returns whether there was any. */
    public boolean runQueued() {
        boolean any = false;
        for (Task task; (task = poll()) != null; any = true) {
            runGuarded(task);
        }
        return any;
    }

    /** Lets the threads end once they have run what is queued. It does not wait, and the timers may have stopped. */
    public void shutdown() {
        shutDown = true;
        wakeIdle();
        if (started && hasTasks()) {
            try {
                Thread thread = Threads.daemon(threadName, this::watchUntilEmpty);
                thread.start();
                lock.run(() -> lastWatchdog = thread);
            } catch (OutOfMemoryError noThread) {
                faults.error("Cannot start a thread for callbacks", noThread);
            }
        }
    }

    /** Waits after {@link #shutdown} for every task but the caller's own, or until the deadline. */
    public void awaitTermination(long deadline) {
        Thread watching = lock.<@Nullable Thread>get(() -> lastWatchdog);
        if (watching != null) {
            Threads.join(watching, deadline);
        }
        lock.get(() -> List.copyOf(runners)).forEach(runner -> Threads.join(runner.thread, deadline));
        faults.summarize();
    }

    /** Waits, before users' code runs, until the heap has room or has stayed full for five seconds. */
    public void awaitHeap() {
        if (!Heap.hasRoom()) {
            for (long since = System.nanoTime(); !flushing && !Heap.hasRoom(); Heap.pause()) {
                if (System.nanoTime() - since >= MOST_HEAP_WAIT_NANOS) {
                    flushing = true;
                }
            }
        }
    }

    /** Runs users' code here and now, and logs what it throws. */
    private void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error failure) {
            faults.error("A listener failed", failure);
        }
    }

    /** Returns an action whose every call runs {@code step} once, and never two at a time: a call that finds one running leaves its run to that thread. */
    public Runnable oneAtATime(Runnable step) {
        AtomicInteger due = new AtomicInteger();
        return () -> {
            for (boolean serving = due.getAndIncrement() == 0; serving; serving = due.decrementAndGet() > 0) {
                runGuarded(step);
            }
        };
    }

    private boolean wakeIdle() {
        Thread thread = idle.get() == null ? null : idle.getAndSet(null);
        LockSupport.unpark(thread);
        return thread != null;
    }

    private @Nullable Task poll() {
        lock.lock();
        try {
            Task task = tasks.poll();
            if (task == null) {
                blockedTicks = windowTicks = 0;
                begunInWindow = begunBeforeDoubling = 0;
                flushing = false;
            } else {
                begunInWindow++;
            }
            return task;
        } finally {
            lock.unlock();
        }
    }

    private boolean hasTasks() {
        lock.lock();
        try {
            return !tasks.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    private void onTick() {
        if (hasTasks()) {
            watchdog.queueAfter(TICK_NANOS);
            addThreads(threadsWanted());
        }
    }

    private void watchUntilEmpty() {
        while (hasTasks()) {
            LockSupport.parkNanos(TICK_NANOS);
            addThreads(threadsWanted());
        }
    }

    /** Counts a tick at which tasks wait, and returns how many threads to add. */
    private int threadsWanted() {
        lock.lock();
        try {
            blockedTicks = areAllBlocked() ? blockedTicks + 1 : 0;
            boolean heldUp = blockedTicks == BLOCKED_TICKS;
            if (heldUp || ++windowTicks == WINDOW_TICKS) {
                heldUp = heldUp || wasWindowSlow();
                blockedTicks = windowTicks = 0;
                begunInWindow = 0;
            }
            return heldUp ? Math.max(1, runners.size()) : 0;
        } finally {
            lock.unlock();
        }
    }

    private boolean areAllBlocked() {
        for (int i = 0; i < runners.size(); i++) {
            Runner runner = runners.get(i);
            if (!runner.inTask || runner.thread.getState() == Thread.State.RUNNABLE) {
                return false;
            }
        }
        return true;
    }

    /**
     * A thread that blocks in a system call looks as busy as one that computes. More threads help only the first kind,
     * so slow tasks get more only while the last doubling made them go at least half as fast again.
     */
    private boolean wasWindowSlow() {
        boolean slow = begunInWindow == 0
                || (begunInWindow < (long) SLOW_TASKS_PER_WINDOW * runners.size()
                        && 2 * begunInWindow >= 3 * begunBeforeDoubling);
        if (slow) {
            begunBeforeDoubling = begunInWindow;
        }
        return slow;
    }

    private void addThreads(int count) {
        try {
            if (count > 0 && hasTasks()) {
                startThreads(count);
            }
        } catch (OutOfMemoryError noThread) {
            faults.error("Cannot start a thread for callbacks", noThread);
        }
    }

    /** Starts one thread, which starts the next while tasks wait. So the watchdog's thread is not kept for long. */
    private void startThreads(int count) {
        Runner runner = new Runner(count - 1);
        lock.lock();
        try {
            if (runners.size() < MAX_THREADS) {
                runners.add(runner);
                runner.thread.start();
            }
        } catch (OutOfMemoryError noThread) {
            runners.remove(runner);
            throw noThread;
        } finally {
            lock.unlock();
        }
    }

    private final class Runner {
        final Thread thread = Threads.daemon(threadName, this::run);
        volatile boolean inTask;

        private final SpinPolicy spin = new SpinPolicy(false);
        private final int followers;
        private final boolean first = !started;

        Runner(int followers) {
            this.followers = followers;
        }

        private void run() {
            addThreads(followers);
            for (boolean needed = true; needed; ) {
                try {
                    needed = runNext() || awaitTask();
                } catch (OutOfMemoryError full) {
                    Heap.pause();
                }
            }
            lock.lock();
            runners.remove(this);
            lock.unlock();
        }

        private boolean runNext() {
            Thread.interrupted(); // A task may leave the status set, and park would then never block.
            awaitHeap();
            Task task = poll();
            if (task != null) {
                inTask = true;
                runGuarded(task);
                inTask = false;
            }
            return task != null;
        }

        /** Returns false if this thread should end. */
        @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed alone; nothing depends on it.
        private boolean awaitTask() {
            if (first) {
                LockSupport.unpark(idle.getAndSet(thread));
            } else if (!idle.compareAndSet(null, thread)) {
                return false;
            }
            // Checked only now, so that whoever queues or shuts down later wakes us.
            boolean ending = shutDown;
            boolean more = hasTasks();
            if (more || ending) {
                return !idle.compareAndSet(thread, null) || more;
            }
            long since = System.nanoTime();
            long spinUntil = since + (spins ? spin.budgetNanos() : 0);
            while (thread.equals(idle.get())) {
                if (System.nanoTime() - spinUntil < 0) {
                    Thread.yield(); // Lets a bursting sender on this core continue, which a wake-up would preempt.
                } else {
                    Thread.interrupted();
                    LockSupport.park(this);
                }
            }
            spin.waited(System.nanoTime() - since);
            return true;
        }
    }
}
