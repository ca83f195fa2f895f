package io.rds4j.ib.transport;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.Poller;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.transport.ring.CallCounts;
import io.rds4j.ib.verbs.DeviceContext;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Waits for a device's events, on the first I/O loop. A completion event schedules its link, on whichever loop has that. All
 * other events are left to the control loop. It outlives a device that is lost, and then serves the next.
 */
final class DevicePoller implements Poller {
    /** Looking for events is a system call, so busy links get this many polls for each look. */
    private static final int POLLS_PER_DISPATCH = 8;

    private record Source(Adapter adapter, CallCounts calls, Runnable onOtherEvents) {}

    private final IoLoop loop;
    private final Semaphore wakeups = new Semaphore(0);

    /** Held during an await, which must end before its device is closed. */
    private final Lock awaiting = new ReentrantLock();

    private volatile @Nullable Source source;
    private boolean eventsDue;
    private int polls;

    DevicePoller(IoLoop loop) {
        this.loop = loop;
    }

    void attach(Adapter adapter, CallCounts calls, Runnable onOtherEvents) {
        source = new Source(adapter, calls, onOtherEvents);
        wakeups.release();
    }

    /** Returns once no thread uses the device through this poller. Needs the control lock. */
    @SuppressWarnings("LockNotBeforeTry") // Taking the lock is the wait.
    void detach() {
        Source old = source;
        if (old != null) {
            loop.lock().run(() -> source = null); // So that no poll is in progress.
            old.adapter.context().wakeup();
            awaiting.lock();
            awaiting.unlock();
        }
    }

    @Override
    public boolean poll() {
        Source current = source;
        if (current == null || (loop.hasTasks() && !eventsDue && ++polls % POLLS_PER_DISPATCH != 0)) {
            return false;
        }
        eventsDue = false;
        current.calls.polls.increment();
        boolean worked = current.adapter.context().dispatchCompletions(current.onOtherEvents);
        if (current.adapter.events().isPending()) {
            current.onOtherEvents.run();
        }
        return worked;
    }

    @Override
    public void await(long nanos) {
        awaiting.lock();
        try {
            Source current = source;
            if (current != null) {
                current.calls.polls.increment();
                long millis = nanos > Deadlines.FOREVER / 2 ? DeviceContext.FOREVER : Deadlines.millisRoundedUp(nanos);
                current.adapter.context().await((int) Math.min(Integer.MAX_VALUE, millis));
                eventsDue = true;
                return;
            }
        } finally {
            awaiting.unlock();
        }
        try {
            boolean unused = wakeups.tryAcquire(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    /** Wakes both kinds of wait, since the device may be coming or going. */
    @Override
    public void wakeup() {
        if (wakeups.availablePermits() == 0) {
            wakeups.release();
        }
        Source current = source;
        if (current != null) {
            current.adapter.context().wakeup();
        }
    }
}
