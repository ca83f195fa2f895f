package io.rds4j.core.loop;

import io.rds4j.core.concurrent.BitFlags;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.SpinPolicy;
import io.rds4j.core.concurrent.Threads;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that reads one transport when no caller does. While callers poll, and none is parked, it naps instead of
 * blocking in the transport, where each arrival would wake it for nothing. It takes over when a caller parks, or after a
 * nap in which none polled. With nothing to do it blocks without a timer.
 */
final class PollerThread {
    private static final Logger LOG = LoggerFactory.getLogger(PollerThread.class);
    static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** The end of a nap can hold up a caller on the same core, so a long run of naps makes them longer. */
    private static final long MOST_NAP_NANOS = 4 * NAP_NANOS;

    private static final int NAPS_PER_STEP = 4;

    /** Held by the one thread that is in the transport's poll or await. */
    private static final int POLLING = 0;

    private static final int CALLER_POLLED = 1;
    private static final int NAPPING = 2;
    private static final int STOPPED = 3;

    private final BitFlags flags = new BitFlags();
    private final SpinPolicy spin;
    private final Poller transport;
    private final BriefLock lock;
    private final AtomicInteger parkedCallers;
    private final Runnable onPoll;
    private final Runnable onOutOfHeap;
    private final long napNanos;
    private final Thread thread;
    private long idleSince = System.nanoTime();
    private long naps;

    PollerThread(
            Poller transport,
            BriefLock lock,
            AtomicInteger parkedCallers,
            String threadName,
            Runnable onPoll,
            Runnable onOutOfHeap,
            long napNanos,
            SpinPolicy spin) {
        this.spin = spin;
        this.napNanos = napNanos;
        this.onPoll = onPoll;
        this.onOutOfHeap = onOutOfHeap;
        this.transport = transport;
        this.lock = lock;
        this.parkedCallers = parkedCallers;
        this.thread =
                Threads.looping(threadName, new FaultLog(LOG, System::nanoTime), () -> flags.test(STOPPED), this::step);
    }

    void start() {
        thread.start();
    }

    void stop() {
        lock.run(() -> flags.set(STOPPED)); // Under the lock, so that no poll is in progress or can begin.
        transport.wakeup();
        LockSupport.unpark(thread);
        // No deadline: it has been woken and runs no user's code, and its transport must not be freed under it.
        Threads.join(thread, Deadlines.after(Deadlines.FOREVER));
    }

    boolean pollAsCaller(boolean everywhere) {
        flags.set(CALLER_POLLED);
        if (flags.testAndSet(POLLING)) {
            return false;
        }
        try {
            return lock.tryLock() && pollAndUnlock(everywhere);
        } finally {
            flags.clear(POLLING);
        }
    }

    /** Ends a nap. The caller has already counted itself as parked, so a nap that starts later sees that. */
    void takeOver() {
        if (flags.testAndClear(NAPPING)) {
            LockSupport.unpark(thread);
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed alone; nothing depends on it.
    private void step() {
        if (flags.testAndClear(CALLER_POLLED) && parkedCallers.get() == 0) {
            nap(Math.max(napNanos, Math.min(MOST_NAP_NANOS, naps++ * NAP_NANOS / NAPS_PER_STEP)));
        } else {
            naps = 0;
            if (!turn()) {
                Thread.yield();
            }
        }
    }

    private void nap(long nanos) {
        flags.set(NAPPING);
        if (parkedCallers.get() == 0) {
            Deadlines.park(this, nanos);
        }
        flags.clear(NAPPING);
    }

    /** Polls once, or blocks and then polls if it has been idle for long enough. Returns whether there was work. */
    private boolean turn() {
        if (flags.testAndSet(POLLING)) {
            return false;
        }
        try {
            boolean busy = poll();
            long idleUntil = System.nanoTime();
            if (!busy && idleUntil - idleSince >= spin.budgetNanos()) {
                Thread.interrupted(); // With the status set, a selector would never block.
                transport.await();
                idleUntil = System.nanoTime();
                busy = poll();
            }
            if (busy) {
                spin.waited(idleUntil - idleSince);
                idleSince = System.nanoTime();
            }
            return busy;
        } finally {
            flags.clear(POLLING);
        }
    }

    private boolean poll() {
        lock.lock();
        return pollAndUnlock(true);
    }

    private boolean pollAndUnlock(boolean everywhere) {
        try {
            onPoll.run();
            return !flags.test(STOPPED) && Heap.hasRoom() && (everywhere ? transport.poll() : transport.pollLikely());
        } catch (OutOfMemoryError full) {
            onOutOfHeap.run(); // Not thrown on: the thread that polls may be an application's.
            return false;
        } finally {
            lock.unlock();
        }
    }
}
