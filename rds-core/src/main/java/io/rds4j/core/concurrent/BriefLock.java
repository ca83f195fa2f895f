package io.rds4j.core.concurrent;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A reentrant lock for sections so short that spinning is cheaper than parking. It never pins a virtual thread.
 *
 * <p>Unlocking has no fence, which would stall on the section's pending stores. So an unlock can miss a thread that is
 * just about to park, and threads therefore park with a timeout.
 */
public final class BriefLock {
    private static final int SPINS = 64;

    /** Yields come before parking, since the holder may be waiting for this core. */
    private static final int YIELDS = 2;

    private static final long MOST_PARK_NANOS = 1_000_000;

    /** The timeout of a thread that is not first doubles up to this, or thousands of them would keep the cores busy. */
    private static final long MOST_QUEUE_NANOS = 64 * MOST_PARK_NANOS;

    private static final int FREE = 0;
    private static final int TAKEN = 1;
    private static final int OWNED = 2;

    private static final VarHandle STATE = find("state", int.class);
    private static final VarHandle FIRST = find("first", Thread.class);

    /** Threads that have stopped spinning queue on this, so that only the first of them competes for the lock. */
    private final ReentrantLock waiters = new ReentrantLock();

    private final boolean fair;
    private final int virtualSpins;
    private volatile @Nullable Thread first;

    private volatile int state;

    /**
     * Valid while the state is {@link #OWNED}. It is written only when it changes, because storing a reference also writes
     * the collector's card table, whose cache lines unrelated locks share.
     */
    private @Nullable Thread owner;

    private int reentries;

    /** Makes an unfair lock. */
    public BriefLock() {
        this(false, SPINS);
    }

    private BriefLock(boolean fair, int virtualSpins) {
        this.fair = fair;
        this.virtualSpins = virtualSpins;
    }

    /** Makes a fair lock: a thread that locks again queues behind parked waiters, and so cannot starve them. */
    public static BriefLock fair() {
        return new BriefLock(true, SPINS);
    }

    /** Makes one to take under others. A virtual thread outspins a preempted holder, rather than unmount with those held. */
    public static BriefLock innermost() {
        return new BriefLock(false, 1 << 24);
    }

    public void lock() {
        if (!tryLock()) {
            contend();
        }
    }

    public boolean tryLock() {
        return (!fair || !waiters.isLocked() || isHeldByCurrentThread()) && acquire();
    }

    private boolean acquire() {
        Thread self = Thread.currentThread();
        if (state == FREE && STATE.compareAndSet(this, FREE, TAKEN)) {
            if (owner != self) {
                owner = self;
            }
            STATE.setRelease(this, OWNED);
            return true;
        }
        if (!isHeldByCurrentThread()) {
            return false;
        }
        reentries++;
        return true;
    }

    public boolean isHeldByCurrentThread() {
        return state == OWNED && owner == Thread.currentThread();
    }

    public void unlock() {
        if (reentries > 0) {
            reentries--;
            return;
        }
        STATE.setRelease(this, FREE);
        Thread waiting = first;
        if (waiting != null && FIRST.compareAndSet(this, waiting, (Thread) null)) {
            LockSupport.unpark(waiting);
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed alone.
    private void contend() {
        int spins = Threads.isVirtual() ? virtualSpins : SPINS;
        for (int i = 0; i < spins + YIELDS; i++) {
            if (i < spins) {
                Thread.onSpinWait();
            } else {
                Thread.yield();
            }
            if (tryLock()) {
                return;
            }
        }
        park();
    }

    private void park() {
        boolean interrupted = false;
        long timeoutNanos = MOST_PARK_NANOS;
        boolean queued = joinWaiters(timeoutNanos);
        while (true) {
            interrupted |= Thread.interrupted();
            if (queued) {
                first = Thread.currentThread();
            }
            if (acquire()) {
                break;
            }
            if (queued) {
                LockSupport.parkNanos(this, MOST_PARK_NANOS);
            } else {
                timeoutNanos = Math.min(2 * timeoutNanos, MOST_QUEUE_NANOS);
                queued = joinWaiters(timeoutNanos);
            }
        }
        if (queued) {
            first = null;
            waiters.unlock();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits to be first. A platform thread times out, since the one ahead may be a virtual thread with no carrier. */
    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
    private boolean joinWaiters(long timeoutNanos) {
        try {
            if (!Threads.isVirtual()) {
                return waiters.tryLock(timeoutNanos, TimeUnit.NANOSECONDS);
            }
            waiters.lock();
            return true;
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        } catch (OutOfMemoryError full) {
            LockSupport.parkNanos(this, MOST_PARK_NANOS); // Queueing allocates.
        }
        return false;
    }

    private static VarHandle find(String field, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(BriefLock.class, field, type);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("no field", impossible);
        }
    }

    /** Runs an action under the lock. Hot paths call {@link #lock} instead, to allocate nothing. */
    public void run(Runnable action) {
        lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    /** Computes a value under the lock. */
    public <T> T get(Supplier<T> value) {
        lock();
        try {
            return value.get();
        } finally {
            unlock();
        }
    }
}
