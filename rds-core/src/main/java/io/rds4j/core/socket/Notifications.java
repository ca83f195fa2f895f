package io.rds4j.core.socket;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.send.Destination;
import io.rds4j.core.send.Operation;
import io.rds4j.core.send.Route;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A socket's receipts, RDMA outcomes and news of destinations that wait for {@code recvmsg}, and those still to come. Thread-safe. */
final class Notifications {
    private static final int MOST_PER_RECEIVE = 256;

    /** Beyond this many, news that a port is gone is dropped. It comes again with the next refusal. */
    private static final int MAX_ANNOUNCED = 1 << 20;

    private final BriefLock lock = new BriefLock();
    private @Nullable Note oldest;
    private @Nullable Note newest;

    /** The news of destinations that is in the queue, so that a socket that never reads it queues each item only once. */
    private final Set<ControlMessage.Incoming> announced = new HashSet<>();

    private final AtomicInteger openReceipts = new AtomicInteger();
    private final Runnable onArrival;
    private final Runnable onHeapFull;
    private long unreported;
    private volatile boolean waiting;
    private volatile boolean monitoring;
    private volatile boolean monitoringPorts;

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

    private static final class NewsNote extends Note {
        private final ControlMessage.Incoming news;

        NewsNote(ControlMessage.Incoming news) {
            this.news = news;
        }

        @Override
        ControlMessage.Incoming message() {
            return news;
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
        if (note instanceof NewsNote item) {
            announced.remove(item.news);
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
    }

    void setMonitoringPorts(boolean on) {
        monitoringPorts = on;
    }

    void onRefusedAsCongested(Destination destination) {
        if (monitoring) {
            destination.watched = true;
            checkWatched(destination); // It may have cleared before it was watched.
        }
    }

    /** Announces a watched destination if it has cleared. A full heap leaves it watched. */
    void checkWatched(Destination destination) {
        Route route = destination.route;
        if (!destination.watched || (monitoring && route != null && route.watchCongestion())) {
            return;
        }
        lock.lock();
        try {
            if (destination.watched && monitoring) {
                announce(new ControlMessage.CongestionUpdate(destination.address));
            }
            destination.watched = false;
        } catch (OutOfMemoryError full) {
            onHeapFull.run();
        } finally {
            lock.unlock();
        }
    }

    void onPortGone(RdsAddress destination, Delivery outcome) {
        if (!monitoringPorts) {
            return;
        }
        lock.lock();
        try {
            if (announced.size() < MAX_ANNOUNCED) {
                announce(new ControlMessage.PortGone(destination, outcome));
            }
        } catch (OutOfMemoryError full) {
            // The next datagram that is refused brings the news again.
        } finally {
            lock.unlock();
        }
    }

    private void announce(ControlMessage.Incoming news) {
        Note note = new NewsNote(news);
        if (announced.add(news)) {
            add(note);
        }
    }
}
