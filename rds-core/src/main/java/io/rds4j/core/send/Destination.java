package io.rds4j.core.send;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.WaitQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One address that a socket sends to: its route now, and the threads that wait for room there. They wake one at a time, and each
 * wakes the next as it leaves, so the cost of a send does not grow with their number. Thread-safe.
 */
public final class Destination {
    public final RdsAddress address;
    public final SendAccount account;
    public final WaitQueue senders = new WaitQueue();

    /** Set under the control lock, and replaced only once it is retired. */
    public volatile @Nullable Route route;

    /** Whether the congestion monitor follows it. */
    public volatile boolean watched;

    /** The destination that its socket last sent to after this one. It is only a guess, so races are harmless. */
    public @Nullable Destination successor;

    private final AtomicInteger version = new AtomicInteger();

    public Destination(RdsAddress address, SendAccount account) {
        this.address = address;
        this.account = account;
    }

    /** Returns a number that changes whenever room may have come free. Read it before an offer, and wait on it after. */
    public int version() {
        return version.get();
    }

    /** Has a refused send tried again. It runs under any locks, and allocates nothing. */
    public void wake() {
        wakeNext();
        account.onRoom(this);
    }

    /** Wakes every sender, for news that may end one's wait and not another's. */
    public void wakeAll() {
        wake();
        senders.wakeAll();
    }

    /** Passes the turn on. A thread that has waited here calls it when it leaves, with or without room. */
    public void wakeNext() {
        version.incrementAndGet(); // A full fence, so a sleeper that this misses sees the new version.
        if (senders.hasSleepers()) {
            senders.wakeOne();
        }
    }

    /** Tells the socket's port monitor of an outcome, if that shows the port to be gone. */
    public void onOutcome(Delivery outcome) {
        if (outcome == Delivery.NO_SUCH_PORT || outcome == Delivery.EXPIRED) {
            account.listener.onPortGone(address, outcome);
        }
    }
}
