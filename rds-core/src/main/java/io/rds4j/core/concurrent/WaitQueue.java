package io.rds4j.core.concurrent;

import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Threads that sleep until a condition holds. Whoever makes it true must wake them. Unlike a {@code Condition}, it
 * needs no lock around the condition, costs a waker almost nothing when nobody sleeps, and works on a full heap.
 */
public final class WaitQueue {
    private final BriefLock lock = BriefLock.innermost();

    private final Ring<Sleeper> sleepers = new Ring<>();

    /** One entry is kept for the usual lone sleeper, so that waiting makes no garbage. */
    private @Nullable Sleeper spare;

    private volatile int count;

    private static final class Sleeper {
        final Ring.Link<Sleeper> link = new Ring.Link<>(this);

        /** Null once it has been woken. */
        volatile @Nullable Thread thread;
    }

    /**
     * Waits for a condition, which is tested on this thread with no lock held.
     *
     * @return false if the deadline passed first
     */
    public boolean await(BooleanSupplier condition, long deadline) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return false;
            }
            Sleeper sleeper;
            try {
                sleeper = enlist();
            } catch (OutOfMemoryError full) {
                Deadlines.park(this, Math.min(left, Heap.RETRY_NANOS)); // No waker knows of this thread, so it polls.
                continue;
            }
            try {
                // A waker that came before enlist() saw nobody, so test again.
                if (condition.getAsBoolean()) {
                    return true;
                }
                // A condition that takes a lock can consume our unpark, and the waker has already removed us.
                if (sleeper.thread != null) {
                    Deadlines.park(this, left);
                }
            } finally {
                delist(sleeper);
            }
        }
        return true;
    }

    /** Waits as {@link #await} does, but uninterruptibly, and keeps the interrupt status. */
    public boolean awaitUninterruptibly(BooleanSupplier condition, long deadline) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return await(condition, deadline);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    public boolean hasSleepers() {
        return count > 0;
    }

    /** Wakes the oldest sleeper, which tests its condition before it checks its deadline or interrupt status. */
    public void wakeOne() {
        wake(false);
    }

    public void wakeAll() {
        wake(true);
    }

    private void wake(boolean all) {
        VarHandle.fullFence(); // The caller's change must be visible before we conclude that nobody sleeps.
        // Unparked outside the lock: a woken thread may take this one's core, and would then spin for the lock.
        for (int left = all ? count : Math.min(1, count); left > 0; left--) {
            LockSupport.unpark(takeOldest());
        }
    }

    private @Nullable Thread takeOldest() {
        lock.lock();
        try {
            Sleeper oldest = sleepers.poll();
            count = sleepers.size();
            if (oldest == null) {
                return null;
            }
            Thread thread = oldest.thread;
            oldest.thread = null;
            return thread;
        } finally {
            lock.unlock();
        }
    }

    private Sleeper enlist() {
        lock.lock();
        try {
            Sleeper sleeper = spare == null ? new Sleeper() : spare;
            spare = null;
            sleeper.thread = Thread.currentThread();
            sleepers.add(sleeper.link);
            count = sleepers.size();
            return sleeper;
        } finally {
            lock.unlock();
        }
    }

    private void delist(Sleeper sleeper) {
        lock.lock();
        try {
            sleeper.link.unlink();
            sleeper.thread = null;
            spare = sleeper;
            count = sleepers.size();
        } finally {
            lock.unlock();
        }
    }
}
