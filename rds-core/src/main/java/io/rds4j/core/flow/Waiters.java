package io.rds4j.core.flow;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.loop.IoLoop;
import java.util.concurrent.TimeUnit;

/**
 * Senders that wait for one shared resource. Each release wakes only the oldest, so its cost does not grow with their number.
 * That one may not use what is free, so the others follow after a pause that is in proportion to their number. Thread-safe.
 */
public final class Waiters {
    private static final long PAUSE_PER_WAITER_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private final BriefLock lock = BriefLock.innermost();
    private final Ring<Runnable> waiting = new Ring<>();
    private final WorkQueue.Work wakeRest;
    private volatile int count;

    public Waiters(IoLoop loop) {
        wakeRest = loop.newUnlockedWork(this::wakeAll);
    }

    /** Has an action run once, under any locks, after a later release. Check the resource again afterwards. */
    public void add(Ring.Link<Runnable> waiter) {
        lock.lock();
        try {
            waiting.add(waiter);
            count = waiting.size();
        } finally {
            lock.unlock();
        }
    }

    public void remove(Ring.Link<Runnable> waiter) {
        if (count > 0) {
            lock.lock();
            try {
                waiter.unlink();
                count = waiting.size();
            } finally {
                lock.unlock();
            }
        }
    }

    public void onRelease() {
        if (count > 0) {
            wakeOldest();
            if (count > 0) {
                wakeRest.queueAfter(count * PAUSE_PER_WAITER_NANOS);
            }
        }
    }

    public void wakeAll() {
        for (int left = count; left > 0; left--) {
            wakeOldest();
        }
    }

    private void wakeOldest() {
        Runnable oldest;
        lock.lock();
        try {
            oldest = waiting.poll();
            count = waiting.size();
        } finally {
            lock.unlock();
        }
        if (oldest != null) {
            oldest.run();
        }
    }
}
