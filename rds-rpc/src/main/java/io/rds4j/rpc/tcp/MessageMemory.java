package io.rds4j.rpc.tcp;

import io.rds4j.core.buffer.FairShare;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Shares a TCP server's heap among calls, from a call's first bytes to its reply's last. Thread-safe.
 *
 * <p>A record takes memory from the shared pool as its bytes arrive, so announcing a record costs nothing. Half-read
 * records could fill that pool and deadlock. So a record that does not fit there queues for the reserve, which grants all
 * that it may need at once.
 *
 * <p>The size of a reply is not known in advance. One reply at a time may exceed the limit, so that replies cannot
 * deadlock either. Small messages have a third pool, so that they need not wait for large ones.
 */
final class MessageMemory {
    /**
     * A call is held as a record and as arguments. A reply of the same length is held in its encoder and in the write
     * queue.
     */
    private static final int CALL_COPIES = 4;

    private static final int REPLY_COPIES = 2;
    private static final int SMALL_MESSAGE_BYTES = 128 << 10;

    private final Pool shared;
    private final Pool reserve;
    private final Pool small;
    private final Runnable onWaiting;

    /** Oldest first. A record that has to wait again keeps its position. */
    private final NavigableSet<Claim> waitingRecords = new TreeSet<>(Comparator.comparingLong(claim -> claim.ticket));

    private long lastTicket;
    private int waitingReplies;
    private int recentStalls;
    private boolean smallestIsNext;

    /** The one reply that may exceed the limit. */
    private @Nullable Claim overdrawn;

    private static final class Pool {
        final long limit;
        long bytes;

        Pool(long limit) {
            this.limit = limit;
        }

        long free() {
            return limit - bytes;
        }
    }

    /** What one connection's replies hold. */
    static final class Share {
        private long bytes;
    }

    /** {@code onWaiting} is called when a claim begins to wait. It must not block. */
    MessageMemory(long limitBytes, Runnable onWaiting) {
        shared = new Pool(limitBytes / 3);
        small = new Pool(limitBytes / 16);
        reserve = new Pool(limitBytes - shared.limit - small.limit);
        this.onWaiting = onWaiting;
    }

    synchronized boolean hasWaiters() {
        return waitingReplies > 0 || !waitingRecords.isEmpty();
    }

    /**
     * Called before a stalled connection is closed. Any number of waiting connections may have stalled too, and only
     * reading them shows which. So the newest record now goes first, or after every second stall the smallest.
     */
    synchronized void onStall() {
        smallestIsNext = ++recentStalls % 2 == 0;
    }

    /** Lets the oldest go first again. */
    synchronized void forgetStalls() {
        recentStalls = 0;
        smallestIsNext = false;
        serveWaiters();
    }

    private void serveWaiters() {
        if (waitingReplies > 0) {
            notifyAll();
        }
        while (!waitingRecords.isEmpty()) {
            Claim next = nextForReserve();
            if (!next.tryShared() && !next.tryReserve()) {
                break;
            }
            smallestIsNext = false;
            next.onGranted.run();
            waitingRecords.remove(next);
        }
        if (waitingRecords.isEmpty()) {
            return;
        }
        for (Iterator<Claim> waiters = waitingRecords.iterator(); waiters.hasNext(); ) {
            Claim claim = waiters.next();
            if (claim.tryShared()) {
                claim.onGranted.run();
                waiters.remove();
            }
        }
    }

    private Claim nextForReserve() {
        if (smallestIsNext) {
            return Collections.min(waitingRecords.descendingSet(), Comparator.comparingLong(claim -> claim.maxBytes));
        }
        return recentStalls > 0 ? waitingRecords.last() : waitingRecords.first();
    }

    /** What one call holds. */
    final class Claim {
        private final Share share;
        private final Runnable onGranted;

        /** Stays false for a small call, which therefore never takes the monitor. */
        private volatile boolean used;

        private Pool pool = shared;
        private long bytes;
        private long wantedBytes;
        private long maxBytes;
        private long ticket;

        /** Whether its bytes count in its connection's share. */
        private boolean replying;

        /** {@code onGranted} is called when a waiting record may continue. It must not block. */
        Claim(Share share, Runnable onGranted) {
            this.share = share;
            this.onGranted = onGranted;
        }

        boolean isUsed() {
            return used;
        }

        /** Returns whether the record may grow to a capacity now. If not, the claim is queued. */
        boolean tryGrowRecord(int capacity, int maxCapacity) {
            synchronized (MessageMemory.this) {
                used = true;
                wantedBytes = (long) CALL_COPIES * capacity;
                maxBytes = (long) CALL_COPIES * maxCapacity;
                if (wantedBytes <= bytes || tryShared() || (waitingRecords.isEmpty() && tryReserve())) {
                    return true;
                }
                ticket = ticket == 0 ? ++lastTicket : ticket;
                waitingRecords.add(this);
                onWaiting.run();
                serveWaiters();
                return false;
            }
        }

        /**
         * Called when the rest of a waiting record is in its socket. It can no longer stall, so a small one skips the
         * queue.
         */
        void onArrived() {
            synchronized (MessageMemory.this) {
                if (maxBytes <= Math.min(CALL_COPIES * SMALL_MESSAGE_BYTES, small.free())
                        && waitingRecords.remove(this)) {
                    hold(small, maxBytes);
                    onGranted.run();
                    serveWaiters();
                }
            }
        }

        private boolean tryShared() {
            if (wantedBytes > bytes && !FairShare.allows(bytes, wantedBytes - bytes, shared.free())) {
                return false;
            }
            hold(pool, Math.max(bytes, wantedBytes));
            return true;
        }

        /** The only call may exceed the limit, so that any call fits. */
        private boolean tryReserve() {
            if (reserve.bytes > 0 && maxBytes > reserve.free()) {
                return false;
            }
            hold(reserve, maxBytes);
            return true;
        }

        void onRecordEnded(int length) {
            shrinkTo((long) CALL_COPIES * length);
        }

        /** Returns whether the reply's encoder may grow to a capacity now. */
        boolean tryGrowReply(int callBytes, int capacity) {
            long wanted = callBytes + (long) REPLY_COPIES * capacity;
            synchronized (MessageMemory.this) {
                used = true;
                Pool source = wanted <= bytes ? pool : poolForReply(wanted, capacity);
                if (source == null) {
                    return false;
                }
                share.bytes += replying ? 0 : bytes;
                replying = true;
                hold(source, Math.max(bytes, wanted));
                return true;
            }
        }

        /**
         * A connection's replies after its first get only a {@link FairShare}, so that slow readers leave memory for
         * others.
         */
        private @Nullable Pool poolForReply(long wanted, int capacity) {
            Pool usual = pool.equals(small) ? shared : pool;
            long free = shared.free() + reserve.free();
            if (!replying && share.bytes > 0) {
                return FairShare.allows(share.bytes, wanted - bytes, free) ? usual : null;
            }
            if (wanted - bytes <= free) {
                return usual;
            }
            if (capacity <= SMALL_MESSAGE_BYTES && wanted <= small.free()) {
                return small;
            }
            if (overdrawn == null) {
                overdrawn = this;
            }
            return equals(overdrawn) ? usual : null;
        }

        /** Waits until {@link #tryGrowReply} succeeds. An interrupt ends the wait, and stays set. */
        void growReply(int callBytes, int capacity) {
            synchronized (MessageMemory.this) {
                waitingReplies++;
                try {
                    while (!tryGrowReply(callBytes, capacity)) {
                        onWaiting.run();
                        MessageMemory.this.wait();
                    }
                } catch (InterruptedException closing) {
                    Thread.currentThread().interrupt();
                } finally {
                    waitingReplies--;
                }
            }
        }

        void shrinkTo(long keptBytes) {
            if (used) {
                synchronized (MessageMemory.this) {
                    hold(pool, Math.min(bytes, keptBytes));
                    serveWaiters();
                }
            }
        }

        /** Frees the claim's memory, and removes the claim from the queue. Idempotent. */
        void release() {
            if (used) {
                synchronized (MessageMemory.this) {
                    waitingRecords.remove(this);
                    overdrawn = equals(overdrawn) ? null : overdrawn;
                    shrinkTo(0);
                }
            }
        }

        private void hold(Pool source, long newBytes) {
            pool.bytes -= bytes;
            source.bytes += newBytes;
            share.bytes += replying ? newBytes - bytes : 0;
            pool = source;
            bytes = newBytes;
        }
    }
}
