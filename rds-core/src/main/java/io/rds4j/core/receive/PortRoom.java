package io.rds4j.core.receive;

import io.rds4j.RdsSocket;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.flow.Waiters;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.wire.Credit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * How much one port may hold: its limit, and its part of the node's receive memory. Any port may fill the memory to the high-water
 * mark. What lies above that is for ports that are being read, and for the first datagram of those that are empty. Thread-safe.
 */
public final class PortRoom {
    private static final int USUAL_LIMIT = 4 << 20;

    /** Unless the program sets the limit, a long path may raise it to this. */
    private static final int MOST_GROWN_LIMIT = 16 << 20;

    /** Above the high-water mark, a port may hold this many times what has been read from it since. */
    private static final int GROWTH = 4;

    // How far each kind of port may fill the memory.
    private static final int ANY_SIXTEENTHS = 12;
    private static final int EMPTY_SIXTEENTHS = 13;
    private static final int LONG_SIXTEENTHS = 14;
    private static final int READ_SIXTEENTHS = 15;
    private static final int AWAITED_SIXTEENTHS = 19;

    private final Inbox inbox;
    private final NodeMemory memory;
    private final IoLoop control;
    private final BooleanSupplier hasReader;
    private final BriefLock lock = BriefLock.innermost();

    private volatile int limit;
    private boolean limitSet;

    // What had been read when the memory last passed the high-water mark, and which time that was.
    private volatile long takenBeforeHigh;
    private volatile int highPeriod;

    private volatile long takenAtLastGrant;

    /** Whether a sender has been turned away, though the port is not congested. */
    private volatile boolean starved;

    /** Whether a reader has looked for it since. */
    private volatile boolean expected;

    private volatile @Nullable Waiters localSenders;

    PortRoom(Inbox inbox, Resources resources, BooleanSupplier hasReader) {
        this.inbox = inbox;
        this.hasReader = hasReader;
        memory = resources.memory();
        control = resources.loops().control();
        limit = usualLimit();
    }

    int limit() {
        return limit;
    }

    void setLimit(int bytes) {
        lock.run(() -> {
            limitSet = true;
            limit = bytes;
        });
    }

    /** Raises a default limit to what a path needs, while the reader keeps up. */
    void onLongPath(int pathBytes) {
        if (2L * pathBytes > limit && inbox.unreadBytes() < limit / 2 && inbox.departures() >= limit / 2) {
            setDefaultLimit((int) Math.min(2L * pathBytes, memory.socketLimit(MOST_GROWN_LIMIT, 4)));
        }
    }

    /** A reader that has fallen behind gains nothing from a raised limit. */
    void onCongested() {
        setDefaultLimit(usualLimit());
    }

    private void setDefaultLimit(int bytes) {
        lock.lock();
        limit = limitSet ? limit : bytes;
        lock.unlock();
    }

    private int usualLimit() {
        return memory.socketLimit(USUAL_LIMIT, 4);
    }

    /** Returns the most that may be unread now. Above that the port is congested. */
    long allowance() {
        if (!memory.isHigh()) {
            return limit;
        }
        long earned = GROWTH * takenWhileHigh();
        return earned == 0 ? 0 : Math.max(0, Math.min(Math.min(limit, earned), forReading()));
    }

    /** Returns how much more may be queued, which is negative while the port is congested. */
    long free() {
        return allowance() - inbox.unreadBytes();
    }

    /** Returns the bytes that the node could promise this port and others. Chunks may take twice their bytes. */
    long memory() {
        return (isBeingRead() ? forReading() : below(inbox.isEmpty() ? EMPTY_SIXTEENTHS : ANY_SIXTEENTHS)) / 2;
    }

    /** Initial credit is not counted, so very many unread ports can take what is kept for readers. A little is then found above it. */
    private long forReading() {
        long least = Math.min(memory.receiving().currentLimit() / 32, below(AWAITED_SIXTEENTHS - 1));
        return Math.max(below(READ_SIXTEENTHS), least);
    }

    /** Returns whether a datagram of this charge needs {@link #memoryForFrame}. A short one does only if memory is nearly gone. */
    boolean needsMemory(int charge) {
        return charge > Credit.INITIAL_BYTES || (charge > 0 && isExhausted());
    }

    boolean isExhausted() {
        return memory.isHigh() && below(READ_SIXTEENTHS) <= 0;
    }

    /** Takes note that senders wait for credit, so that an idle reader has them served. */
    void onStarved() {
        starved = true;
    }

    void onGranted() {
        takenAtLastGrant = inbox.departures();
    }

    /** As {@link #memory}, for one frame. A reader that waits at an empty port gets that even past the node's limit, since it takes it at once. */
    long memoryForFrame(int bytes) {
        long free = memory();
        // In a small node, one long frame that stays unread could take all that is kept for readers.
        int chunk = ChunkPool.nextSize(null, bytes);
        if (memory.isFilling() && chunk > memory.receiving().currentLimit() / 64 && below(LONG_SIXTEENTHS) < chunk) {
            free = 0;
        }
        if (free < bytes && inbox.isEmpty()) {
            boolean awaited = expected || hasReader.getAsBoolean();
            free = awaited ? below(AWAITED_SIXTEENTHS) : free;
            expected = false;
        }
        return free;
    }

    /** Says whether a sender on this node may queue a datagram, though the port is not congested. If not, it is woken later. */
    public boolean takesLocal(int length) {
        if (!memory.isHigh()
                || !needsMemory(length + RdsSocket.DATAGRAM_OVERHEAD_BYTES)
                || memoryForFrame(length) > 0) {
            return true;
        }
        inbox.credit.retrySoon();
        return false;
    }

    /** Called when a reader has found the port empty. */
    public void onReaderIdle() {
        if (starved) {
            starved = false;
            expected = true;
            inbox.credit.retry();
        }
    }

    /** Returns the size of the next chunk. Once a quarter of the memory is used, a port that may stay unread takes no large ones. */
    int chunkSize(int usual, int needed) {
        if (!memory.isFilling() || isBeingRead()) {
            return usual;
        }
        return (int) Math.max(needed, Math.min(usual, Math.max(inbox.credit.promised() / 2, inbox.unreadBytes() / 4)));
    }

    /** Returns the senders on this node that wait for the port. */
    public Waiters localSenders() {
        return lock.get(() -> {
            Waiters waiters = localSenders;
            if (waiters == null) {
                waiters = new Waiters(control);
                localSenders = waiters;
            }
            return waiters;
        });
    }

    void wakeLocalSenders() {
        Waiters waiters = localSenders;
        if (waiters != null) {
            waiters.onRelease();
        }
    }

    boolean isBeingRead() {
        return memory.isHigh() ? takenWhileHigh() > 0 : inbox.departures() != takenAtLastGrant;
    }

    private long takenWhileHigh() {
        if (highPeriod != memory.highPeriod()) {
            takenBeforeHigh = inbox.departures();
            highPeriod = memory.highPeriod();
        }
        return Math.max(0, inbox.departures() - takenBeforeHigh);
    }

    /** Returns how far the node's receive memory is below a part of its limit. */
    private long below(int sixteenths) {
        return memory.receiving().currentLimit() / 16 * sixteenths
                - memory.receiving().used();
    }
}
