package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.Heap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Makes locks, and shortens work under them. */
public final class Locks {
    private Locks() {}

    /** Makes a lock that can be taken while the heap is full. Before JDK 21, a plain one then throws if it must wait. */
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
