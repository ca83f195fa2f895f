package io.rds4j.core.loop;

import io.rds4j.core.concurrent.BitFlags;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.SpinPolicy;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WorkQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that polls one {@link Poller} when no caller does. A loop's first such thread also runs its timers and its
 * flushes, and stays awake for its tasks. With nothing to do it blocks until the next timer.
 *
 * <p>While callers poll, and none is parked, it naps instead of blocking in the poller, where each arrival would wake it for
 * nothing. It takes over when a caller parks, or after a nap in which none polled.
 */
final class PollerThread {
    private static final Logger LOG = LoggerFactory.getLogger(PollerThread.class);
    static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** The end of a nap can hold up a caller on the same core, so a long run of naps makes them longer. */
    private static final long MOST_NAP_NANOS = 4 * NAP_NANOS;

    private static final int NAPS_PER_STEP = 4;

    /** Held by the one thread that is in the poller's poll or await. */
    private static final int POLLING = 0;

    private static final int CALLER_POLLED = 1;

    /** This thread leaves the polling to callers. */
    private static final int NAPPING = 2;

    // How this thread is blocked, or is about to be. Whoever clears the flag wakes it.
    private static final int PARKED = 3;
    private static final int AWAITING = 4;

    private final BitFlags flags = new BitFlags();
    private final IoLoop loop;
    private final @Nullable WorkQueue work;
    private final boolean busyPoll;
    private final long napNanos;
    private final Idleness ofPoller;
    private final Idleness ofWork = new Idleness(false);
    private volatile Poller poller = new NoPoller();
    private final Supplier<Boolean> wakePoller = this::wakePoller;
    private volatile @Nullable Thread thread;
    private long naps;
    private long napUntil;

    PollerThread(IoLoop loop, @Nullable WorkQueue work, boolean busyPoll, long napNanos) {
        this.loop = loop;
        this.work = work;
        this.busyPoll = busyPoll;
        this.napNanos = napNanos;
        ofPoller = new Idleness(busyPoll);
    }

    Poller poller() {
        return poller;
    }

    /** Takes a poller, unless it has one. */
    boolean adopt(Poller first) {
        if (!(poller instanceof NoPoller none)) {
            return false;
        }
        poller = first;
        none.wakeup();
        return true;
    }

    /** Makes a thread for a further poller of the same loop. */
    PollerThread sibling(Poller further) {
        PollerThread sibling = new PollerThread(loop, null, busyPoll, napNanos);
        sibling.poller = further;
        return sibling;
    }

    void start(String name) {
        Thread made = Threads.looping(name, new FaultLog(LOG, System::nanoTime), loop::isStopped, this::step);
        thread = made;
        made.start();
    }

    /** Waits for its end. The loop is stopped already. */
    void stop() {
        Thread running = thread;
        if (running != null) {
            poller.wakeup();
            LockSupport.unpark(running);
            // No deadline: it has been woken and runs no user's code, and its poller must not be freed under it.
            Threads.join(running, Deadlines.after(Deadlines.FOREVER));
        }
    }

    boolean pollAsCaller(boolean everywhere) {
        flags.set(CALLER_POLLED);
        if (flags.testAndSet(POLLING)) {
            return false;
        }
        try {
            return loop.lock().tryLock() && loop.pollAndUnlock(poller, everywhere);
        } finally {
            flags.clear(POLLING);
        }
    }

    /** Ends a nap. A caller that parks has already counted itself, so a nap that starts later sees that. */
    void takeOver() {
        flags.clear(CALLER_POLLED);
        if (flags.testAndClear(NAPPING)) {
            unpark();
        }
    }

    void wakeForWork() {
        unpark();
        endAwait();
    }

    void endAwait() {
        if (flags.testAndClear(AWAITING)) {
            try {
                Threads.pinned(wakePoller);
            } catch (OutOfMemoryError full) {
                wakePoller();
            }
        }
    }

    private boolean wakePoller() {
        poller.wakeup();
        return true;
    }

    private void unpark() {
        if (flags.testAndClear(PARKED)) {
            LockSupport.unpark(thread);
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed alone; nothing depends on it.
    private void step() {
        long start = System.nanoTime();
        boolean worked = work != null && work.runReady(true);
        if (worked) {
            loop.load.onWork(ofWork.onBusy(start));
        }
        // Yielding lets a bursting sender on this core go on, where waking from a park would preempt it each time.
        if (!(isLeftToCallers(start) ? nap() : pollOrAwait()) && !worked) {
            Thread.yield();
        }
    }

    private boolean isLeftToCallers(long now) {
        if (flags.test(NAPPING) && now - napUntil < 0) {
            return true;
        }
        if (flags.testAndClear(CALLER_POLLED) && !loop.hasParkedCallers()) {
            napUntil = now + Math.max(napNanos, Math.min(MOST_NAP_NANOS, naps++ * NAP_NANOS / NAPS_PER_STEP));
            flags.set(NAPPING);
            if (!loop.hasParkedCallers()) {
                return true;
            }
        }
        flags.clear(NAPPING);
        naps = 0;
        return false;
    }

    /** Returns false if it should spin instead. */
    private boolean nap() {
        long now = System.nanoTime();
        if (ofWork.maySpin(now)) {
            return false;
        }
        flags.set(PARKED);
        long wait = Math.min(napUntil - now, nanosToWork());
        // Waiting for the timers' lock can consume an unpark, so check the flag, which the unparking thread clears.
        if (wait > 0 && flags.test(PARKED) && flags.test(NAPPING) && !loop.isStopped()) {
            Thread.interrupted(); // With the status set, it would never block.
            Deadlines.park(this, wait);
        }
        flags.clear(PARKED);
        return true;
    }

    /** Polls once, or blocks and then polls if it has been idle for long enough. Returns false if it should spin. */
    private boolean pollOrAwait() {
        if (flags.testAndSet(POLLING)) {
            return false;
        }
        try {
            boolean busy = poll();
            long idleUntil = System.nanoTime();
            boolean blocks = !busy && !ofPoller.maySpin(idleUntil) && !ofWork.maySpin(idleUntil) && await();
            if (blocks) {
                idleUntil = System.nanoTime();
                busy = poll();
            }
            if (busy) {
                ofPoller.onBusy(idleUntil);
            }
            return busy || blocks;
        } finally {
            flags.clear(POLLING);
        }
    }

    private boolean poll() {
        loop.lock().lock();
        return loop.pollAndUnlock(poller, true);
    }

    /** Returns false if there is something to do instead. */
    private boolean await() {
        flags.set(AWAITING); // Before the last look, so that whoever queues after it wakes us.
        long wait = (work != null && loop.hasTasks()) || loop.isStopped() ? 0 : nanosToWork();
        if (wait > 0) {
            Thread.interrupted(); // With the status set, a selector would never block.
            poller.await(wait);
        }
        flags.clear(AWAITING);
        return wait > 0;
    }

    private long nanosToWork() {
        return work == null ? Deadlines.FOREVER : work.promoteDue();
    }

    /** How long one kind of work has been absent, and whether that still calls for spinning. */
    private static final class Idleness {
        private final SpinPolicy spin;
        private long since = System.nanoTime();

        Idleness(boolean endless) {
            spin = new SpinPolicy(endless);
        }

        /** Takes note of work that began at a time and has just ended. Returns how long it took. */
        long onBusy(long start) {
            spin.waited(start - since);
            since = System.nanoTime();
            return since - start;
        }

        boolean maySpin(long now) {
            return now - since < spin.budgetNanos();
        }
    }

    /** Stands in until the loop has a poller. */
    private final class NoPoller implements Poller {
        private final AtomicBoolean woken = new AtomicBoolean();

        @Override
        public boolean poll() {
            return false;
        }

        @Override
        public void await(long nanos) {
            if (!woken.getAndSet(false)) {
                Deadlines.park(this, nanos);
            }
        }

        @Override
        public void wakeup() {
            woken.set(true);
            LockSupport.unpark(thread);
        }
    }
}
