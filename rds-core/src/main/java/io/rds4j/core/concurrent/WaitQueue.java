package io.rds4j.core.concurrent;

import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Threads that sleep until a condition holds. Whoever makes it true must wake them. Unlike a {@code Condition}, it
 * needs no lock around the condition, costs a waker almost nothing when nobody sleeps, and works on a full heap.
 */
public final class WaitQueue {
    private final BriefLock lock = BriefLock.innermost();

    /** Oldest first. Not an {@code ArrayDeque}, which loses its elements if it runs out of heap while growing. */
    private final ArrayList<Thread> sleepers = new ArrayList<>(1);

    private volatile boolean occupied;

    /** Counts the wake-ups that found a sleeper. */
    private final AtomicInteger wakings = new AtomicInteger();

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
            int seen;
            try {
                seen = enlist();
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
                if (wakings.get() == seen) {
                    Deadlines.park(this, left);
                }
            } finally {
                delist();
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
        return occupied;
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
        if (!occupied) {
            return;
        }
        lock.lock();
        try {
            wakings.incrementAndGet();
            if (all) {
                for (int i = 0; i < sleepers.size(); i++) {
                    LockSupport.unpark(sleepers.get(i));
                }
                sleepers.clear();
            } else if (!sleepers.isEmpty()) {
                LockSupport.unpark(sleepers.remove(0));
            }
            occupied = !sleepers.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    private int enlist() {
        lock.lock();
        try {
            sleepers.add(Thread.currentThread());
            occupied = true;
            return wakings.get();
        } finally {
            lock.unlock();
        }
    }

    private void delist() {
        lock.lock();
        try {
            sleepers.remove(Thread.currentThread());
            occupied = !sleepers.isEmpty();
        } finally {
            lock.unlock();
        }
    }
}
