package io.rds4j.core.loop;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.LinkedQueue;
import io.rds4j.core.concurrent.WorkQueue;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One I/O loop: a lock, pollers, a queue of timers and flushes, and chunk caches, with a thread for each poller. The lock guards the
 * reading of the loop's links. Nobody holds it while blocking, and a busy loop hands it over between polls.
 *
 * <p>The control loop is one too. Its lock is the control lock, and its links are those in their handshake or yet to move. Only the holder of
 * the control lock may take the locks of other loops, or of several.
 */
public final class IoLoop {
    private static final int TASKS_PER_POLL = 64;

    final LoadMeter load;

    private final BriefLock lock = BriefLock.fair();
    private final Burst burst = new Burst();
    private final AtomicInteger parkedCallers = new AtomicInteger();
    private final LinkedQueue<LoopTask> tasks = new LinkedQueue<>();
    private final AtomicInteger taskCount = new AtomicInteger();
    private final IoLoops loops;
    private final String role;
    private final LoopMemory memory;
    private final WorkQueue work;

    /** The first also runs the timers and the flushes. Replaced under the control lock. */
    private volatile PollerThread[] threads;

    private volatile boolean stopped;
    private boolean started;
    private long pollStartNanos;

    IoLoop(IoLoops loops, String role, LoopMemory memory, boolean busyPoll) {
        this.loops = loops;
        this.role = role;
        this.memory = memory;
        load = new LoadMeter(now());
        work = new WorkQueue("the " + role + " loop", loops.clock, this::wakeForWork);
        threads = new PollerThread[] {new PollerThread(this, work, busyPoll, loops.napNanos)};
    }

    public BriefLock lock() {
        return lock;
    }

    public Burst burst() {
        return burst;
    }

    public LoopMemory memory() {
        return memory;
    }

    public boolean isControl() {
        return equals(loops.control());
    }

    /** Returns the time in nanoseconds, on the clock that the timers use. */
    public long now() {
        return loops.clock.getAsLong();
    }

    /** Returns when the latest poll began. Call it under the lock. */
    public long pollStartNanos() {
        return pollStartNanos;
    }

    /** Makes work that runs on the loop's thread, under its lock. It may have been cancelled while it waited for that. */
    public WorkQueue.Work newWork(Runnable action) {
        return work.newWork(() -> {
            try {
                lock.run(action);
            } catch (OutOfMemoryError full) {
                loops.onStepFailed();
                throw full;
            }
        });
    }

    /** Makes work that runs on the loop's thread, without its lock. */
    public WorkQueue.Work newUnlockedWork(Runnable action) {
        return work.newWork(action);
    }

    /** Returns its poller of a class, if it has one. */
    public <T extends Poller> @Nullable T findPoller(Class<T> type) {
        for (PollerThread thread : threads) {
            if (type.isInstance(thread.poller())) {
                return type.cast(thread.poller());
            }
        }
        return null;
    }

    /** Has a poller polled until the node closes, which closes it. Call it under the control lock. */
    public void addPoller(Poller poller) {
        if (threads[0].adopt(poller)) {
            return;
        }
        PollerThread another = threads[0].sibling(poller);
        PollerThread[] more = Arrays.copyOf(threads, threads.length + 1);
        more[threads.length] = another;
        if (started) {
            another.start(loops.threadName(role + "." + threads.length));
        }
        threads = more;
    }

    /**
     * Does a bounded part of what its threads would, for a node that has none.
     *
     * @return 0 if there was work, or else the nanoseconds until the next timer
     */
    public long step() {
        boolean busy = false;
        for (PollerThread thread : threads) {
            lock.lock();
            busy |= pollAndUnlock(thread.poller(), true);
        }
        return work.runReady(false) || busy || hasTasks() ? 0 : work.promoteDue();
    }

    @Override
    public String toString() {
        return role;
    }

    /** Starts its threads. Call it under the control lock. */
    void start() {
        for (int i = 0; !started && i < threads.length; i++) {
            threads[i].start(loops.threadName(i == 0 ? role : role + "." + i));
        }
        started = true;
    }

    /** Ends its threads. No thread polls once it returns. Call it with no loop's lock. */
    void stop() {
        lock.run(() -> stopped = true); // Under the lock, so that no poll is in progress or can begin.
        for (PollerThread thread : threads) {
            thread.stop();
        }
        work.destroy(0);
    }

    void closePollers() {
        for (PollerThread thread : threads) {
            thread.poller().close();
        }
    }

    boolean isStopped() {
        return stopped;
    }

    /** Polls each poller that no other thread is polling, and returns whether any had something to do. */
    boolean pollAsCaller(boolean everywhere) {
        boolean busy = false;
        for (PollerThread thread : threads) {
            busy |= thread.pollAsCaller(everywhere);
        }
        return busy;
    }

    /** Has the loop's own threads poll again, if they were leaving that to callers. */
    void takeOver() {
        for (PollerThread thread : threads) {
            thread.takeOver();
        }
    }

    /** Counts the parked callers that wait for this loop alone. */
    AtomicInteger parkedCallers() {
        return parkedCallers;
    }

    boolean hasParkedCallers() {
        return parkedCallers.get() > 0 || loops.parkedCallers.get() > 0;
    }

    void add(LoopTask task) {
        tasks.add(task);
        taskCount.incrementAndGet();
        threads[0].endAwait();
    }

    /** Returns whether any {@link LoopTask} is scheduled. */
    public boolean hasTasks() {
        return taskCount.get() > 0;
    }

    /** Polls, runs the tasks that are scheduled, and releases the lock. Returns whether there was anything to do. */
    boolean pollAndUnlock(Poller poller, boolean everywhere) {
        try {
            if (stopped || !Heap.hasRoom()) {
                return false;
            }
            pollStartNanos = now();
            boolean busy = everywhere ? poller.poll() : poller.pollLikely();
            for (int left = Math.min(taskCount.get(), TASKS_PER_POLL); left > 0; left--) {
                LoopTask task = Objects.requireNonNull(tasks.poll());
                taskCount.decrementAndGet();
                busy |= task.runOn(this);
            }
            if (busy && load.onPoll(pollStartNanos, now())) {
                loops.onOverload();
            }
            return busy;
        } catch (OutOfMemoryError full) {
            loops.onStepFailed(); // Not thrown on: the thread that polls may be an application's.
            return false;
        } finally {
            lock.unlock();
        }
    }

    private void wakeForWork() {
        threads[0].wakeForWork();
    }
}
