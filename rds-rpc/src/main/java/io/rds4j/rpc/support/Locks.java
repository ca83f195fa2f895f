package io.rds4j.rpc.support;

import java.util.concurrent.locks.Lock;

/** Shortens work under a lock. */
public final class Locks {
    private Locks() {}

    public static void run(Lock lock, Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}
