package io.rds4j.rpc.rds;

import io.rds4j.RdsClosedException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.support.Scheduler;
import java.util.concurrent.TimeUnit;

/** Queues a retry when a socket that refused a send may have room. Thread-safe. */
final class RoomWatch {
    /** Each ack from a live peer makes the socket ready, and must not cost a retry of all that waits for dead ones. */
    private static final long LEAST_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final RdsSocket socket;
    private final Scheduler scheduler;
    private final Work retry;
    private final Runnable onRoom = this::onRoom;

    /** Two event threads may race for it, which at worst brings one retry early. */
    private volatile long nextRetry;

    RoomWatch(RdsSocket socket, Scheduler scheduler, Work retry) {
        this.scheduler = scheduler;
        nextRetry = scheduler.now();
        this.socket = socket;
        this.retry = retry;
    }

    /** Call it after a refusal. */
    void watch() {
        try {
            socket.onReady(RdsSelector.Interest.WRITE, onRoom);
        } catch (RdsClosedException closed) {
            retry.queue(); // Its sends will fail.
        }
    }

    private void onRoom() {
        if (!retry.isPending()) {
            long now = scheduler.now();
            long delay = Math.max(0, nextRetry - now);
            nextRetry = now + delay + LEAST_INTERVAL_NANOS;
            retry.queueAfter(delay);
        }
    }
}
