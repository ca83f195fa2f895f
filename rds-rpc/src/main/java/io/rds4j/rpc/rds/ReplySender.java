package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.support.MemoryLimits;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends replies, and queues those that the socket cannot take now, so that a client that does not read holds no thread. If
 * a reply is discarded, the client sees its call as lost. Thread-safe.
 */
final class ReplySender {
    private static final Logger LOG = LoggerFactory.getLogger(ReplySender.class);
    private static final long MAX_KEPT_BYTES = MemoryLimits.INLINE_BYTES;

    /** A well-behaved client has one window of calls, plus those that it gave up. */
    private static final int MAX_QUEUED_PER_CLIENT = 2 * DatagramReader.WINDOW;

    /** The memory that a queued reply takes besides its bytes. */
    private static final int OVERHEAD_BYTES = 256;

    private record Kept(ByteBuffer message, long deadline, Runnable onGone) {}

    private final RdsSocket socket;
    private final RoomWatch room;
    private final Work expiry;
    private final long timeoutNanos;
    private final BriefLock lock = new BriefLock();
    private final Map<RdsAddress, ArrayDeque<Kept>> kept = new HashMap<>();
    private final WaitQueue retried = new WaitQueue();
    private long keptBytes;

    ReplySender(RdsSocket socket, WorkQueue timers, long timeoutNanos) {
        this.socket = socket;
        Runnable retry = () -> lock.run(this::retry);
        room = new RoomWatch(socket, timers.newWork(retry));
        expiry = timers.newWork(retry);
        this.timeoutNanos = timeoutNanos;
    }

    /** Runs {@code onGone} once the reply is queued in the socket or given up. */
    void send(ByteBuffer message, RdsAddress to, Runnable onGone) {
        if (trySend(message, to)) {
            onGone.run();
        } else {
            lock.run(() -> keep(new Kept(message, Deadlines.after(timeoutNanos), onGone), to));
        }
    }

    /** Returns false if it should be tried again. */
    private boolean trySend(ByteBuffer message, RdsAddress to) {
        try {
            return socket.trySend(message, to) == SendStatus.QUEUED;
        } catch (RdsException never) {
            LOG.debug("A reply to {} cannot be sent: {}", to, never.getMessage());
            return true;
        }
    }

    private void keep(Kept reply, RdsAddress to) {
        // A retry may have used up the wake-up for the first refusal, which was made outside the lock.
        if (trySend(reply.message, to)) {
            reply.onGone.run();
            return;
        }
        ArrayDeque<Kept> queue = kept.get(to);
        if (keptBytes > MAX_KEPT_BYTES || (queue != null && queue.size() == MAX_QUEUED_PER_CLIENT)) {
            LOG.debug("A reply to {} was given up, since too many wait for room", to);
            reply.onGone.run();
            return;
        }
        expiry.queueAfter(timeoutNanos);
        room.watch();
        kept.computeIfAbsent(to, unused -> new ArrayDeque<>()).add(reply);
        keptBytes += reply.message.capacity() + OVERHEAD_BYTES;
    }

    private void retry() {
        kept.forEach((to, queue) -> {
            for (Kept next;
                    (next = queue.peek()) != null
                            && (trySend(next.message, to) || next.deadline - System.nanoTime() < 0); ) {
                queue.remove();
                keptBytes -= next.message.capacity() + OVERHEAD_BYTES;
                next.onGone.run();
            }
        });
        kept.values().removeIf(ArrayDeque::isEmpty);
        if (!kept.isEmpty()) {
            long now = System.nanoTime();
            kept.values().stream()
                    .mapToLong(queue -> queue.element().deadline - now)
                    .min()
                    .ifPresent(expiry::queueAfter);
            room.watch();
        }
        retried.wakeAll();
    }

    void flush(long deadline) {
        try {
            retried.await(() -> lock.get(kept::isEmpty), deadline);
        } catch (InterruptedException endsTheWait) {
            Thread.currentThread().interrupt();
        }
    }
}
