package io.rds4j.core.socket;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.send.Operation;
import io.rds4j.core.send.Route;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A socket's receipts, RDMA outcomes and congestion updates that wait for {@code recvmsg}, and those still to come. Thread-safe. */
final class Notifications {
    private static final int MOST_PER_RECEIVE = 256;

    /** Above this many congested destinations, the oldest gets its update early, as a hint to try again. */
    private static final int MAX_WATCHED = 1 << 16;

    private final BriefLock lock = new BriefLock();
    private @Nullable Note oldest;
    private @Nullable Note newest;
    private final Map<RdsAddress, Route> watched = new LinkedHashMap<>();

    /** Destinations whose update is in the queue, so that a socket that never reads them queues each only once. */
    private final Set<RdsAddress> announced = new HashSet<>();

    private final AtomicInteger openReceipts = new AtomicInteger();
    private final Runnable onArrival;
    private final Runnable onHeapFull;
    private long unreported;
    private volatile boolean waiting;
    private volatile boolean monitoring;

    /** A notification's place in the queue. It is made before its outcome is known, which then needs no heap. */
    private abstract static class Note {
        @Nullable
        Note next;

        /** Whether it reports a failure that the program has not heard of in another way. */
        boolean unreported;

        abstract ControlMessage.Incoming message();
    }

    private final class ReceiptNote extends Note implements Consumer<Delivery> {
        private final long token;
        private Delivery outcome = Delivery.UNKNOWN;

        ReceiptNote(long token) {
            this.token = token;
        }

        @Override
        public void accept(Delivery known) {
            outcome = known;
            unreported = !known.isSuccess();
            add(this);
        }

        @Override
        ControlMessage.Incoming message() {
            return new ControlMessage.Receipt(token, outcome);
        }
    }

    private final class StatusNote extends Note implements Operation.Completion {
        private final long token;
        private final boolean evenOnSuccess;
        private RdmaOutcome outcome = RdmaOutcome.SUCCESS;
        private long oldValue;

        StatusNote(long token, boolean evenOnSuccess) {
            this.token = token;
            this.evenOnSuccess = evenOnSuccess;
        }

        @Override
        public void onEnded(RdmaOutcome known, long value) {
            outcome = known;
            oldValue = value;
            unreported = known != RdmaOutcome.SUCCESS;
            if (unreported || evenOnSuccess) {
                add(this);
            } else {
                closeReceipts(1);
            }
        }

        @Override
        ControlMessage.Incoming message() {
            return new ControlMessage.RdmaStatus(token, outcome, oldValue);
        }
    }

    private static final class CongestionNote extends Note {
        private final RdsAddress destination;

        CongestionNote(RdsAddress destination) {
            this.destination = destination;
        }

        @Override
        ControlMessage.Incoming message() {
            return new ControlMessage.CongestionUpdate(destination);
        }
    }

    Notifications(Runnable onHeapFull, Runnable onArrival) {
        this.onHeapFull = onHeapFull;
        this.onArrival = onArrival;
    }

    boolean isEmpty() {
        return !waiting;
    }

    /** Counts receipts and RDMA outcomes as open, until each is taken or closed. */
    void openReceipts(int count) throws RdsException {
        if (openReceipts.addAndGet(count) > RdsSocket.MAX_OPEN_RECEIPTS) {
            closeReceipts(count);
            throw new RdsException(
                    Errno.ENOBUFS,
                    RdsSocket.MAX_OPEN_RECEIPTS + " receipts and RDMA outcomes are open; take them with recvmsg");
        }
    }

    void closeReceipts(int count) {
        openReceipts.addAndGet(-count);
    }

    /** Returns what queues a datagram's receipt. */
    Consumer<Delivery> newReceipt(long token) {
        return new ReceiptNote(token);
    }

    /** Returns what queues an operation's outcome, if it fails or {@code evenOnSuccess} is set. */
    Operation.Completion newStatus(long token, boolean evenOnSuccess) {
        return new StatusNote(token, evenOnSuccess);
    }

    private void add(Note note) {
        lock.lock();
        try {
            if (newest == null) {
                oldest = note;
            } else {
                newest.next = note;
            }
            newest = note;
            waiting = true;
            unreported += note.unreported ? 1 : 0;
        } finally {
            lock.unlock();
        }
        onArrival.run();
    }

    /** Returns the oldest notifications, perhaps none. */
    List<ControlMessage.Incoming> take(boolean peek) {
        return lock.get(() -> {
            List<ControlMessage.Incoming> messages = Stream.iterate(oldest, Objects::nonNull, note -> note.next)
                    .limit(MOST_PER_RECEIVE)
                    .map(Note::message)
                    .toList();
            for (int i = 0; !peek && i < messages.size(); i++) {
                removeOldest();
            }
            return messages;
        });
    }

    private void removeOldest() {
        Note note = Objects.requireNonNull(oldest);
        oldest = note.next;
        newest = oldest == null ? null : newest;
        waiting = oldest != null;
        unreported -= note.unreported ? 1 : 0;
        if (note instanceof CongestionNote update) {
            announced.remove(update.destination);
        } else {
            closeReceipts(1);
        }
    }

    /** Returns, once, how many failures wait here untaken. */
    long takeUnreported() {
        return lock.get(() -> {
            long count = unreported;
            for (Note note = oldest; note != null && unreported > 0; note = note.next) {
                unreported -= note.unreported ? 1 : 0;
                note.unreported = false;
            }
            return count;
        });
    }

    void setMonitoring(boolean on) {
        monitoring = on;
        if (!on) {
            lock.run(watched::clear);
        }
    }

    void onRefusedAsCongested(RdsAddress destination, Route route) {
        if (monitoring) {
            lock.run(() -> watched.put(destination, route));
            checkWatched(); // It may have cleared before it was watched.
        }
    }

    /** Announces each watched destination that has cleared. A full heap leaves the rest watched. */
    void checkWatched() {
        if (!monitoring) {
            return;
        }
        lock.lock();
        try {
            for (Iterator<Map.Entry<RdsAddress, Route>> all = watched.entrySet().iterator(); all.hasNext(); ) {
                Map.Entry<RdsAddress, Route> entry = all.next();
                if (watched.size() > MAX_WATCHED || !entry.getValue().watchCongestion()) {
                    Note update = new CongestionNote(entry.getKey());
                    if (announced.add(entry.getKey())) {
                        add(update);
                    }
                    all.remove();
                }
            }
        } catch (OutOfMemoryError full) {
            onHeapFull.run();
        } finally {
            lock.unlock();
        }
    }
}
