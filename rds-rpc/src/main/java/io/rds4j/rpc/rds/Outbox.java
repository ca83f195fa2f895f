package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.support.MemoryLimits;
import io.rds4j.rpc.support.Scheduler;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends datagrams, and queues those that the socket cannot take now, so that a peer that does not read holds no thread. If a reply is
 * discarded, the client sees its call as lost. Thread-safe.
 */
final class Outbox {
    private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);
    private static final long MAX_KEPT_BYTES = MemoryLimits.INLINE_BYTES;

    /** The memory that a queued datagram takes besides its bytes. */
    private static final int OVERHEAD_BYTES = 256;

    /** Hears what becomes of a datagram. */
    interface Receipt {
        /** Called with its bytes when it has to wait, and with their negative before it is gone. */
        default void countKept(int bytes) {}

        /** Called once it is queued in the socket or given up. */
        void onGone();
    }

    /** As {@link RdsSocket#trySend}. */
    interface Sender {
        SendStatus trySend(ByteBuffer message, RdsAddress to) throws RdsException;
    }

    private static final Receipt NOBODY = () -> {};

    private record Kept(ByteBuffer message, long deadline, Receipt receipt) {
        int bytes() {
            return message.capacity() + OVERHEAD_BYTES;
        }
    }

    private static final class Backlog {
        final ArrayDeque<Kept> queue = new ArrayDeque<>();
        long bytes;
    }

    private final Sender sender;
    private final Scheduler scheduler;
    private final RoomWatch room;
    private final Work expiry;
    private final long timeoutNanos;
    private final BriefLock lock = new BriefLock();
    private final Map<RdsAddress, Backlog> kept = new HashMap<>();
    private volatile long keptBytes;

    Outbox(RdsSocket socket, Sender sender, Scheduler scheduler, long timeoutNanos) {
        this.sender = sender;
        this.scheduler = scheduler;
        Runnable retry = () -> lock.run(this::retry);
        room = new RoomWatch(socket, scheduler, scheduler.newWork(retry));
        expiry = scheduler.newWork(retry);
        this.timeoutNanos = timeoutNanos;
    }

    void send(Notice notice, int xid, int attempt, RdsAddress to) {
        send(notice.about(xid, attempt), to);
    }

    void send(ByteBuffer message, RdsAddress to) {
        send(message, to, NOBODY);
    }

    /** Datagrams to one peer keep their order, so that a goodbye follows the replies and notices before it. */
    void send(ByteBuffer message, RdsAddress to, Receipt receipt) {
        if (keptBytes == 0 && trySend(message, to)) {
            receipt.onGone();
        } else {
            lock.run(() -> keep(new Kept(message, scheduler.now() + timeoutNanos, receipt), to));
        }
    }

    /** Returns false if it should be tried again. */
    private boolean trySend(ByteBuffer message, RdsAddress to) {
        try {
            return sender.trySend(message, to) == SendStatus.QUEUED;
        } catch (RdsException never) {
            LOG.debug("A datagram to {} cannot be sent: {}", to, never.getMessage());
            return true;
        }
    }

    private void keep(Kept datagram, RdsAddress to) {
        // A retry may have used up the wake-up for a refusal that was made outside the lock.
        if (!kept.containsKey(to) && trySend(datagram.message, to)) {
            datagram.receipt.onGone();
            return;
        }
        expiry.queueAfter(timeoutNanos);
        room.watch();
        Backlog backlog = kept.computeIfAbsent(to, unused -> new Backlog());
        backlog.queue.add(datagram);
        count(backlog, datagram, 1);
        if (keptBytes > MAX_KEPT_BYTES) {
            shed();
        }
    }

    /** The peer that has the most waiting loses half of it. */
    private void shed() {
        Map.Entry<RdsAddress, Backlog> longest =
                Collections.max(kept.entrySet(), Comparator.comparingLong(entry -> entry.getValue().bytes));
        LOG.debug("Datagrams to {} were given up, since too many wait for room", longest.getKey());
        Backlog backlog = longest.getValue();
        for (long half = backlog.bytes / 2; backlog.bytes > half; ) {
            remove(backlog, backlog.queue.removeLast());
        }
        kept.values().removeIf(each -> each.queue.isEmpty());
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the lock's holder writes it.
    private void count(Backlog backlog, Kept datagram, int sign) {
        backlog.bytes += (long) sign * datagram.bytes();
        keptBytes += (long) sign * datagram.bytes();
        datagram.receipt.countKept(sign * datagram.bytes());
    }

    private void remove(Backlog backlog, Kept datagram) {
        count(backlog, datagram, -1);
        datagram.receipt.onGone();
    }

    private void retry() {
        long now = scheduler.now();
        kept.forEach((to, backlog) -> {
            for (Kept next;
                    (next = backlog.queue.peek()) != null
                            && (trySend(next.message, to) || next.deadline - now <= 0); ) {
                remove(backlog, backlog.queue.remove());
            }
        });
        kept.values().removeIf(backlog -> backlog.queue.isEmpty());
        if (!kept.isEmpty()) {
            kept.values().stream()
                    .mapToLong(backlog -> backlog.queue.element().deadline - now)
                    .min()
                    .ifPresent(expiry::queueAfter);
            room.watch();
        }
    }

    boolean keepsAnyFor(RdsAddress peer) {
        return lock.get(() -> kept.containsKey(peer));
    }
}
