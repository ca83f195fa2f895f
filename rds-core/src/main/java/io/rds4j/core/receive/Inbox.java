package io.rds4j.core.receive;

import io.rds4j.Counter;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.buffer.ChunkSource;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.flow.LocalCongestion;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.LoopAffinity;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A socket's unread datagrams, in a list of chunks. Deliverers share one lock and readers another, so that the two
 * sides do not wait for each other. An empty inbox holds no memory.
 */
public final class Inbox implements Ports.Run {
    public interface Visitor {
        boolean visit(RdsAddress source, int length);
    }

    /** What the inboxes of one local address share. See {@link Ports}. */
    public record Shared(LocalCongestion congestion, LocalCongestion shutDown, CreditPool credit) {}

    /** A total of bytes, with a count of datagrams. Storing the total publishes the count, which so needs no fence. */
    @SuppressWarnings("serial")
    private static final class Total extends AtomicLong {
        private long datagrams;

        long datagrams() {
            return get() == 0 ? 0 : datagrams;
        }
    }

    /** Guards the oldest entry, and so every method that reads or removes it. */
    public final BriefLock readLock = new BriefLock();

    /** The oldest datagram, after {@link #openOldest}. */
    public final InboxEntry oldest = new InboxEntry();

    public final PortRoom room;

    final PortCredit credit;

    private final BriefLock writeLock = new BriefLock();
    private final BriefLock congestionLock = new BriefLock();
    private final int port;
    private final Resources resources;
    private final LoopAffinity affinity;
    private final Shared shared;
    private final Runnable onArrival;

    // Running totals of payloads and overheads. The first publishes the entries; they differ by what is unread.
    private final Total delivered = new Total();
    private final Total taken = new Total();

    private volatile boolean timestamps;
    private volatile boolean tracing;
    private volatile boolean congested;
    private volatile boolean holdingSenders;

    /** Whether a reader emptied the list and could not free it, because a deliverer had the write lock. */
    private volatile boolean releaseOwed;

    /** Whether deliveries are refused. Set under the write lock, so whoever sees it sees the last delivery too. */
    private volatile boolean closed;

    // Guarded by the write lock.
    private @Nullable Chunk tail;
    private long pollStartNanos;
    private int runCount;
    private long runBytes;

    // Guarded by the read lock, except that a deliverer sets the head of an empty list before it publishes.
    private @Nullable Chunk head;
    private int headAt;

    /** The last value read from {@link #delivered}, so that a reader with a backlog leaves that cache line alone. */
    private long seenDelivered;

    /** Makes an empty one. {@code hasReader} says, under any locks, whether a thread or a callback waits for a datagram. */
    public Inbox(int port, Resources resources, Shared shared, Runnable onArrival, BooleanSupplier hasReader) {
        this.port = port;
        this.resources = resources;
        affinity = new LoopAffinity(resources.loops());
        this.shared = shared;
        this.onArrival = onArrival;
        room = new PortRoom(this, resources, hasReader);
        credit = new PortCredit(shared.credit(), this, room);
    }

    /** Returns which loop delivers here. */
    public LoopAffinity affinity() {
        return affinity;
    }

    public int limit() {
        return room.limit();
    }

    public void setLimit(int bytes) {
        room.setLimit(bytes);
        updateCongestion();
        credit.review();
    }

    public void setTimestamps(boolean on) {
        timestamps = on;
    }

    public void setTracing(boolean on) {
        tracing = on;
    }

    public boolean isEmpty() {
        return taken.get() == delivered.get();
    }

    public boolean isCongested() {
        return congested;
    }

    /** While its input is shutting down, it still gives credit for what senders have accepted. */
    boolean refusesCredit() {
        return holdingSenders ? closed || room.free() < 0 : congested;
    }

    long unreadBytes() {
        long out = taken.get(); // First, or the difference could be negative.
        return delivered.get() - out;
    }

    public long unread() {
        long out = taken.datagrams(); // First, or the difference could be negative.
        return delivered.datagrams() - out;
    }

    /** Begins a run of deliveries, unless it is closed. See {@link Ports#begin}. */
    @SuppressWarnings("LockNotBeforeTry") // Held until the run ends.
    public boolean begin(@Nullable IoLoop loop) {
        writeLock.lock();
        if (closed) {
            writeLock.unlock();
            return false;
        }
        if (loop != null) {
            affinity.note(loop);
            pollStartNanos = loop.pollStartNanos();
        }
        return true;
    }

    @Override
    public void deliver(RdsAddress source, @Nullable RdmaCookie cookie, ByteBuffer from, int at, int count) {
        boolean traced = tracing;
        int length = Header.length(from, at);
        int to = reserve(source, cookie, traced, length, count, count == 1 ? length : Bundle.firstLength(from, at));
        Chunk chunk = Objects.requireNonNull(tail);
        chunk.bytes.put(to, from, at + Header.BYTES, length);
        if (traced) {
            InboxEntry.trace(chunk, to, pollStartNanos, affinity.loop().now());
        }
        commit(to, length, count);
    }

    @Override
    public <T> void deliver(RdsAddress source, @Nullable RdmaCookie cookie, Payload<T> form, T payload, int length) {
        boolean traced = tracing;
        long startNanos = traced ? affinity.loop().now() : 0;
        int to = reserve(source, cookie, traced, length, 1, length);
        Chunk chunk = Objects.requireNonNull(tail);
        form.moveTo(payload, length, chunk.bytes, to);
        if (traced) {
            InboxEntry.trace(chunk, to, startNanos, affinity.loop().now());
        }
        commit(to, length, 1);
    }

    @Override
    public void end() {
        int count = runCount;
        long bytes = runBytes;
        runCount = 0;
        runBytes = 0;
        // Counted first, so that whoever has the datagram finds it in the statistics.
        resources.counters().add(Counter.DATAGRAMS_RECEIVED, count);
        resources.counters().add(Counter.BYTES_RECEIVED, bytes);
        delivered.datagrams += count;
        delivered.setRelease(delivered.getPlain() + bytes + (long) count * RdsSocket.DATAGRAM_OVERHEAD_BYTES);
        writeLock.unlock();
        updateCongestion();
        onArrival.run(); // It has a full fence, so a reader sees the lock free or this thread sees the release owed.
        if (releaseOwed || count == 0) {
            releaseIfOwed();
        }
    }

    /** Returns whether there is a datagram, and points {@link #oldest} at it. */
    public boolean openOldest() {
        if (oldest.isOpen()) {
            return true;
        }
        if (taken.getPlain() == seenDelivered && taken.getPlain() == (seenDelivered = delivered.get())) {
            return false;
        }
        // A chunk's end may be growing, but it is at least past every published entry that the chunk holds.
        for (Chunk chunk = current(); headAt == chunk.end; chunk = current()) {
            head = chunk.next;
            headAt = 0;
            letGo(chunk);
        }
        oldest.open(current(), headAt);
        return true;
    }

    /** Removes the oldest datagram. Call {@link #afterTaking} once the read lock is released. */
    public void remove() {
        long total = taken.getPlain() + oldest.length() + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        if (!oldest.next()) {
            headAt = oldest.end();
        }
        taken.datagrams++;
        taken.setRelease(total);
        if (total == seenDelivered) {
            releaseIfEmpty();
        }
    }

    /** Removes the oldest datagram as {@link #remove} does, but keeps its bytes until {@link #giveBack}. */
    public BorrowedDatagram borrow() {
        BorrowedDatagram datagram = oldest.view();
        datagram.chunk.borrowers++;
        remove();
        return datagram;
    }

    /** Ends a loan. Needs the read lock. */
    public void giveBack(BorrowedDatagram datagram) {
        datagram.revoke();
        letGo(datagram.chunk);
    }

    private void letGo(Chunk chunk) {
        if (chunk.borrowers-- == 0) {
            chunks().release(chunk);
        }
    }

    /** Frees an empty list, or leaves that to the deliverer that is busy. Needs the read lock. */
    private void releaseIfEmpty() {
        if (!writeLock.tryLock()) {
            // Also a full fence: the deliverer sees all that was taken, or this thread sees the port congested.
            releaseOwed = true;
            if (!writeLock.tryLock()) {
                return;
            }
        }
        try {
            if (isEmpty()) {
                releaseAll();
            }
        } finally {
            writeLock.unlock();
        }
    }

    /** Follows each hold of the write lock after which the list may be empty. */
    private void releaseIfOwed() {
        releaseOwed = false;
        if (isEmpty()) {
            readLock.lock();
            try {
                releaseIfEmpty();
            } finally {
                readLock.unlock();
            }
        }
    }

    /** Shows a visitor the unread entries, oldest first, until it returns false. It holds up readers, not deliverers. */
    public void visit(Visitor visitor) {
        readLock.run(() -> {
            long unread = delivered.get() - taken.get();
            if (unread == 0 || !openOldest()) {
                return;
            }
            Chunk chunk = current();
            InboxEntry entry = new InboxEntry();
            entry.openAt(oldest);
            while (visitor.visit(entry.source(), entry.length())
                    && (unread -= entry.length() + RdsSocket.DATAGRAM_OVERHEAD_BYTES) > 0) {
                if (!entry.next()) {
                    int at = entry.end();
                    for (; at == chunk.end; at = 0) {
                        chunk = Objects.requireNonNull(chunk.next);
                    }
                    entry.open(chunk, at);
                }
            }
        });
    }

    public void afterTaking() {
        if (congested) {
            updateCongestion();
            if (holdingSenders) {
                credit.review();
            }
        }
    }

    /** Returns a number that changes with each delivery. */
    public long arrivals() {
        return delivered.get();
    }

    /** Returns a number that changes with each removal. */
    long departures() {
        return taken.get();
    }

    /** Keeps the port congested until {@link #releaseSenders}, whatever the queue holds. */
    public void holdSenders() {
        writeLock.run(() -> {
            if (!closed && !holdingSenders) {
                holdingSenders = true;
                shared.shutDown().set(port, true);
            }
        });
        releaseIfOwed();
        updateCongestion();
    }

    /** Call it after {@link #close}. */
    public void releaseSenders() {
        if (holdingSenders) {
            holdingSenders = false;
            shared.shutDown().set(port, false);
        }
        refuse();
    }

    /** Refuses deliveries from now on. Unless its senders are being held, they go on as if no socket had the port. */
    public void refuse() {
        writeLock.run(() -> closed = true);
        releaseIfOwed();
        if (holdingSenders) {
            credit.review();
        } else {
            credit.close();
            updateCongestion();
            room.wakeLocalSenders();
        }
    }

    public boolean refuses() {
        return closed;
    }

    /** Refuses deliveries from now on, discards what is unread, and returns what {@link #losable} would have. */
    public long close() {
        refuse();
        long lost = readLock.get(() -> {
            long losable = losable();
            long unread = 0;
            for (; openOldest(); unread++) {
                remove();
            }
            writeLock.run(this::releaseAll);
            resources.counters().add(Counter.DROPPED_UNREAD, unread);
            return losable;
        });
        return lost;
    }

    /** Counts the unread datagrams that somebody sent. A pong that nobody reads is no loss. */
    public long losable() {
        long[] count = {0};
        visit((source, length) -> {
            count[0] += source.port() == Header.PING_PORT ? 0 : 1;
            return true;
        });
        return count[0];
    }

    /** Makes the port's bit agree with the queue. It looks again after a change, as the other side may have moved on. */
    public void updateCongestion() {
        while (shouldBeCongested() != congested) {
            congestionLock.lock();
            try {
                if (shouldBeCongested() != congested) {
                    setCongested(!congested);
                }
            } finally {
                congestionLock.unlock();
            }
            credit.review();
            if (!congested) {
                room.wakeLocalSenders();
            }
        }
    }

    private void setCongested(boolean now) {
        if (now) {
            resources.counters().increment(Counter.CONGESTIONS);
            room.onCongested();
        }
        shared.congestion().set(port, now);
        congested = now;
    }

    private boolean shouldBeCongested() {
        if (holdingSenders || closed) {
            return holdingSenders;
        }
        long unread = unreadBytes();
        return unread > 0 && (congested ? unread * 2 >= room.allowance() : unread > room.allowance());
    }

    /** Writes an entry's header at the tail, and returns where its payload goes. */
    private int reserve(
            RdsAddress source, @Nullable RdmaCookie cookie, boolean traced, int length, int count, int firstLength) {
        int extras = InboxEntry.extras(timestamps, cookie, count, traced);
        int headerBytes = InboxEntry.headerBytes(extras);
        Chunk chunk = tail;
        int index = chunk != null && chunk.hasRoom(headerBytes + length) ? chunk.refer(source) : -1;
        if (chunk == null || index < 0) {
            chunk = chunks().take(room.chunkSize(ChunkPool.nextSize(tail, headerBytes + length), headerBytes + length));
            if (tail == null) {
                head = chunk;
            } else {
                tail.next = chunk;
            }
            tail = chunk;
            index = chunk.refer(source); // After linking, since it may run out of heap.
        }
        InboxEntry.write(chunk, firstLength, index, extras, cookie, count);
        return chunk.end + headerBytes;
    }

    private void commit(int payloadAt, int length, int count) {
        Objects.requireNonNull(tail).end = payloadAt + length;
        runCount += count;
        runBytes += length - (count - 1L) * Bundle.PREFIX_BYTES;
    }

    private void releaseAll() {
        while (head != null) {
            Chunk chunk = head;
            head = chunk.next;
            letGo(chunk);
        }
        tail = null;
        oldest.clear();
        headAt = 0;
    }

    private Chunk current() {
        return Objects.requireNonNull(head);
    }

    private ChunkSource chunks() {
        return affinity.loop().memory().receiving();
    }
}
