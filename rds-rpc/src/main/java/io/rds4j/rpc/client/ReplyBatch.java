package io.rds4j.rpc.client;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.rpc.support.Scheduler;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Handles many replies in one hold of the client's lock. Callers are woken only after the lock has been released, since a woken thread may
 * take the holder's core. New calls can be handed in meanwhile, so that their threads need not wait for the lock.
 */
public final class ReplyBatch {
    private final BriefLock lock;
    private final Scheduler scheduler;
    private final Consumer<ClientCall<?>> admission;
    private final Queue<ClientCall<?>> handedIn = new ConcurrentLinkedQueue<>();
    private volatile boolean open;
    private long began;
    private int futures;
    private @Nullable ClientCall<?> firstToWake;
    private @Nullable ClientCall<?> lastToWake;

    /** {@code admission} begins a call that was handed in, under the lock, and throws nothing. */
    ReplyBatch(BriefLock lock, Scheduler scheduler, Consumer<ClientCall<?>> admission) {
        this.lock = lock;
        this.scheduler = scheduler;
        this.admission = admission;
    }

    /** Takes the lock, and runs an action as a batch. */
    public void run(Runnable action) {
        lock.lock();
        runAndUnlock(action);
    }

    /** As {@link #run}, but it does nothing if the lock is taken. */
    void tryRun(Runnable action) {
        if (lock.tryLock()) {
            runAndUnlock(action);
        }
    }

    private void runAndUnlock(Runnable action) {
        try {
            began = scheduler.now();
            open = true;
            action.run();
        } finally {
            open = false;
            ClientCall<?> next = firstToWake;
            firstToWake = lastToWake = null;
            boolean signals = futures > 0;
            futures = 0;
            try {
                admitHandedIn();
            } finally {
                lock.unlock();
            }
            for (ClientCall<?> call; (call = next) != null; ) {
                next = call.nextToWake;
                call.nextToWake = null;
                wake(call);
            }
            if (signals) {
                scheduler.endBatch();
            }
        }
    }

    /** Returns the time, or during a batch, when that began. */
    public long recently() {
        return open ? began : scheduler.now();
    }

    /** Returns how many async calls have ended in it so far. */
    public int futures() {
        return futures;
    }

    /** Leaves a new call to the batch that is running, or returns false if there is none. Needs no lock. */
    boolean tryHandIn(ClientCall<?> call) {
        if (!open) {
            return false;
        }
        handedIn.add(call);
        if (!open) {
            lock.lock();
            try {
                admitHandedIn();
            } finally {
                lock.unlock();
            }
        }
        return true;
    }

    /** After this, every call that was handed in has begun or ended. */
    void admitHandedIn() {
        for (ClientCall<?> call; (call = handedIn.poll()) != null; ) {
            admission.accept(call);
        }
    }

    /** Tells a call's caller that it has ended. A future is queued under the lock, and so before a close can end the event threads. */
    void tell(ClientCall<?> call) {
        if (call.future != null) {
            scheduler.tellInBatch(call.future.completion);
            if (open) {
                futures++;
            } else {
                scheduler.endBatch();
            }
        } else if (!open) {
            wake(call);
        } else if (lastToWake == null) {
            firstToWake = lastToWake = call;
        } else {
            lastToWake = lastToWake.nextToWake = call;
        }
    }

    private static void wake(ClientCall<?> call) {
        if (call.parked && !call.isCallersThread()) {
            LockSupport.unpark(call.waiter);
        }
    }
}
