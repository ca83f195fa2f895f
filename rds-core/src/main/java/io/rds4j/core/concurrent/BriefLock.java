package io.rds4j.core.concurrent;

import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** A lock for sections so short that trying again is cheaper than parking. It never pins a virtual thread. */
public final class BriefLock {
    private static final int SPINS = 64;

    /** The holder may be waiting for this core, and parking allocates. */
    private static final int YIELDS = 2;

    private final ReentrantLock lock = new ReentrantLock();

    public void lock() {
        if (!lock.tryLock()) {
            contend();
        }
    }

    @SuppressWarnings({"LockNotBeforeTry", "ThreadPriorityCheck"}) // The caller unlocks. Yielding is for speed alone.
    private void contend() {
        for (int i = 0; i < SPINS + YIELDS; i++) {
            if (i < SPINS) {
                Thread.onSpinWait();
            } else {
                Thread.yield();
            }
            if (lock.tryLock()) {
                return;
            }
        }
        lock.lock();
    }

    public boolean tryLock() {
        return lock.tryLock();
    }

    public void unlock() {
        lock.unlock();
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
