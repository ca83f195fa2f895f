package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.Heap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Helpers for locks. */
public final class Locks {
    private Locks() {}

    /** Makes a lock that works on a full heap. Before JDK 21, a plain lock throws there if it has to wait. */
    @SuppressWarnings("serial")
    public static ReentrantLock create(boolean fair) {
        return new ReentrantLock(fair) {
            @Override
            public void lock() {
                try {
                    super.lock();
                } catch (OutOfMemoryError full) {
                    while (!tryLock()) {
                        Heap.pause();
                    }
                }
            }
        };
    }

    public static void run(Lock lock, Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}
