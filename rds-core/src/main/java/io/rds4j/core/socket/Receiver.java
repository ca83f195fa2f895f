package io.rds4j.core.socket;

import io.rds4j.ControlMessage;
import io.rds4j.Datagram;
import io.rds4j.DatagramTooLargeException;
import io.rds4j.DatagramView;
import io.rds4j.IncomingMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsTimeoutException;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.peer.Context;
import io.rds4j.core.receive.BorrowedDatagram;
import io.rds4j.core.receive.Inbox;
import io.rds4j.core.receive.ShortBuffers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The receiving half of a socket. Thread-safe. */
final class Receiver {
    /** After this long with no arrival, the datagrams that were in flight at a shutdown are assumed to have come. */
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    final Inbox inbox;
    final Notifications notifications;
    final Waiter waiter;

    private final CoreSocket socket;
    private final Sockets owner;
    private final Context context;
    private final LongSupplier clock;
    private final ShortBuffers shortBuffers;
    private final BooleanSupplier hasDatagram;
    private final BooleanSupplier hasAnything;
    private volatile long timeoutNanos = Deadlines.FOREVER;

    Receiver(CoreSocket socket, int port, Context context) {
        this.socket = socket;
        this.context = context;
        owner = socket.ports.owner;
        clock = context.control()::now;
        Inbox.Shared shared = new Inbox.Shared(socket.ports.congestion(), socket.ports.shutDown(), owner.credit);
        inbox = new Inbox(port, context.resources(), shared, this::onDatagrams, socket::hasReader);
        waiter = new Waiter(context.loops(), inbox.affinity());
        shortBuffers = new ShortBuffers(inbox, context.counters());
        notifications = new Notifications(context.loops()::onHeapFull, () -> {
            waiter.queue.wakeAll(); // Only some of them take notifications.
            socket.signalReadable();
        });
        hasDatagram = () -> !inbox.isEmpty() || inbox.refuses() || socket.isClosed();
        hasAnything = () -> !inbox.isEmpty() || !notifications.isEmpty() || socket.isClosed();
    }

    void setTimeout(@Nullable Duration timeout) {
        timeoutNanos = Deadlines.nanos(timeout);
    }

    boolean isReadable() {
        return hasAnything.getAsBoolean();
    }

    Datagram receive() throws RdsException {
        lockOldest(timeoutNanos, true);
        try {
            byte[] bytes = new byte[inbox.oldest.length()];
            RdmaCookie cookie = inbox.oldest.cookie();
            return new Datagram(take(ByteBuffer.wrap(bytes)), bytes, cookie);
        } finally {
            unlock();
        }
    }

    RdsAddress receive(ByteBuffer into) throws RdsException {
        lockOldest(timeoutNanos, true);
        try {
            return take(into);
        } finally {
            unlock();
        }
    }

    @Nullable
    RdsAddress tryReceive(ByteBuffer into) throws RdsException {
        if (!lockOldest(0, false)) {
            return null;
        }
        try {
            return take(into);
        } finally {
            unlock();
        }
    }

    int receiveBatch(ByteBuffer[] into, RdsAddress[] sources) throws RdsException {
        Objects.checkFromIndexSize(0, into.length, sources.length);
        if (into.length == 0) {
            socket.checkReadable();
            return 0;
        }
        lockOldest(timeoutNanos, true);
        try {
            int count = 0;
            do {
                sources[count] = take(into[count]);
                count++;
            } while (count < into.length && inbox.openOldest() && canTake(into[count]));
            return count;
        } finally {
            unlock();
        }
    }

    int poll(DatagramView.Handler handler, int limit) throws IOException {
        if (limit < 0) {
            throw new IllegalArgumentException("the limit must not be negative, and is " + limit);
        }
        socket.checkReadable();
        if (limit == 0 || !lockOldest(0, false)) {
            return 0;
        }
        int count = 0;
        try {
            do {
                lend(handler);
            } while (++count < limit && inbox.openOldest());
            return count;
        } finally {
            unlock();
        }
    }

    /** Releases the read lock while the handler runs, since that may block or take any other lock. */
    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
    private void lend(DatagramView.Handler handler) throws IOException {
        BorrowedDatagram datagram = inbox.borrow();
        try {
            unlock();
            handler.onDatagram(datagram);
        } finally {
            inbox.readLock.lock();
            inbox.giveBack(datagram);
        }
    }

    boolean recvmsg(IncomingMessage message) throws RdsException {
        Duration own = message.timeout();
        long timeout = own == null ? timeoutNanos : Deadlines.nanos(own);
        boolean mustWait = own == null || timeout > 0;
        long deadline = 0;
        for (boolean first = true; ; first = false) {
            socket.checkReadable();
            List<ControlMessage.Incoming> notes =
                    notifications.isEmpty() ? List.of() : notifications.take(message.isPeek());
            if (!notes.isEmpty()) {
                message.setResult(null, 0, 0, notes);
                passOnWakeUp();
                return true;
            }
            if (tryLockOldest()) {
                try {
                    scatter(message);
                    return true;
                } finally {
                    unlock();
                }
            }
            if (first) {
                deadline = Deadlines.after(timeout);
            }
            if (!await(hasAnything, timeout, deadline, first)) {
                return timedOut(timeout, mustWait);
            }
        }
    }

    void shutDown(Duration grace) throws RdsException {
        socket.checkReadable();
        long deadline = Deadlines.after(Deadlines.nanos(grace));
        Waiter pause =
                new Waiter(context.loops(), inbox.affinity()); // Sharing the readers' would steal their wake-ups.
        inbox.holdSenders();
        try {
            long seen;
            do {
                seen = inbox.arrivals();
                pause.await(inbox::refuses, Deadlines.after(Math.min(QUIET_NANOS, deadline - System.nanoTime())));
            } while (seen != inbox.arrivals() && deadline - System.nanoTime() > 0);
        } finally {
            refuse();
        }
    }

    /** Refuses new datagrams, and ends the waits for one. What is queued can still be read. */
    void refuse() {
        inbox.refuse();
        waiter.queue.wakeAll();
    }

    /** Returns how many datagrams it discarded. */
    long close() {
        long unread = inbox.close();
        waiter.queue.wakeAll();
        return unread;
    }

    /** Waits for a datagram and returns with the read lock held, or returns false if it need not wait and none came. */
    private boolean lockOldest(long timeout, boolean mustWait) throws RdsException {
        if (tryLockOldest()) {
            return true;
        }
        long deadline = Deadlines.after(timeout);
        for (boolean first = true; !isAtEndOfInput() && await(hasDatagram, timeout, deadline, first); first = false) {
            if (tryLockOldest()) {
                return true;
            }
        }
        if (mustWait && isAtEndOfInput()) {
            socket.checkOpen();
            throw new RdsClosedException(
                    "the input of " + socket.localAddress() + " is shut down, and all has been read");
        }
        return timedOut(timeout, mustWait);
    }

    private boolean isAtEndOfInput() {
        return inbox.refuses() && inbox.isEmpty();
    }

    /** With a zero timeout it still polls once, since the loop's thread may have left the polling to callers. */
    private boolean await(BooleanSupplier ready, long timeout, long deadline, boolean first) throws RdsException {
        return timeout == 0 ? first && waiter.poll() : waiter.await(ready, deadline);
    }

    private boolean timedOut(long timeout, boolean mustWait) throws RdsException {
        socket.checkReadable();
        passOnWakeUp();
        if (mustWait) {
            throw new RdsTimeoutException(
                    "nothing came to " + socket.localAddress() + " within " + Waiter.describe(timeout));
        }
        return false;
    }

    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
    private boolean tryLockOldest() throws RdsClosedException {
        socket.checkReadable();
        inbox.readLock.lock();
        if (inbox.openOldest()) {
            return true;
        }
        inbox.readLock.unlock();
        inbox.room.onReaderIdle();
        return false;
    }

    private void unlock() {
        inbox.readLock.unlock();
        inbox.afterTaking();
        passOnWakeUp();
        socket.onTaken();
        if (owner.writeThrough != null) {
            owner.sendAcks(); // The JVM may halt before a delayed ack is due.
        }
    }

    /** A run of datagrams wakes one sleeper, and each reader that leaves some behind wakes the next. */
    private void passOnWakeUp() {
        if (waiter.queue.hasSleepers() && !inbox.isEmpty()) {
            waiter.queue.wakeOne();
        }
    }

    /** A batch must not throw once it has taken a datagram, so it stops before any buffer that would make it. */
    private boolean canTake(@Nullable ByteBuffer into) {
        return into != null && !into.isReadOnly() && inbox.oldest.length() <= into.remaining();
    }

    private RdsAddress take(ByteBuffer into) throws DatagramTooLargeException {
        int length = inbox.oldest.length();
        if (length > into.remaining()) {
            throw shortBuffers.refuse(into.remaining());
        }
        RdsAddress source = inbox.oldest.source();
        inbox.oldest.copy(0, length, into);
        inbox.remove();
        return source;
    }

    private void scatter(IncomingMessage message) {
        int length = inbox.oldest.length();
        int copied = 0;
        for (ByteBuffer into : message.buffers()) {
            int count = Math.min(length - copied, into.remaining());
            inbox.oldest.copy(copied, count, into);
            copied += count;
        }
        message.setResult(inbox.oldest.source(), length, copied, inbox.oldest.controls(clock));
        if (!message.isPeek()) {
            inbox.remove();
            if (copied < length) {
                shortBuffers.onLost(message.source(), length, copied);
            }
        }
    }

    private void onDatagrams() {
        waiter.queue.wakeOne();
        socket.signalReadable();
    }
}
