package io.rds4j.rpc.tcp;

import io.rds4j.core.buffer.FairShare;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Shares out a TCP server's heap among calls, from a call's first bytes to its reply's last. Thread-safe.
 *
 * <p>A record takes from the shared pool as its bytes come, so announcing one costs nothing. Half-read records could fill that
 * pool and wait for each other. So one that finds no room there queues for the reserve, which gives it all that it may need at
 * once. Replies cannot be foreseen. One at a time may pass the limit, so they too never wait for each other in a circle. Small
 * messages have a third pool, so that they need not wait for large ones.
 */
final class MessageMemory {
    /** A call is held as a record and as arguments. A reply as long is held in its encoder and in the write queue. */
    private static final int CALL_COPIES = 4;

    private static final int REPLY_COPIES = 2;
    private static final int SMALL_MESSAGE_BYTES = 128 << 10;

    private final Pool shared;
    private final Pool reserve;
    private final Pool small;
    private final Runnable onWaiting;

    /** The oldest comes first. One that waits again keeps its place. */
    private final NavigableSet<Claim> waitingRecords = new TreeSet<>(Comparator.comparingLong(claim -> claim.ticket));

    private long lastTicket;
    private int waitingReplies;
    private int recentStalls;
    private boolean smallestIsNext;

    /** The reply that may pass the limit. */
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

    /** The action hears that a claim has begun to wait, and must not block. */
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
     * Hears that a stalled connection is about to be closed. Any number of those in line may have stalled with it, and only
     * reading them shows which. So the newest now go first, and after every other stall the smallest.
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

        /** It stays false for a small call, which so never takes the monitor. */
        private volatile boolean used;

        private Pool pool = shared;
        private long bytes;
        private long wantedBytes;
        private long maxBytes;
        private long ticket;

        /** Whether its bytes count in its connection's share. */
        private boolean replying;

        /** The action hears that a record that had to wait may go on, and must not block. */
        Claim(Share share, Runnable onGranted) {
            this.share = share;
            this.onGranted = onGranted;
        }

        boolean isUsed() {
            return used;
        }

        /** Returns whether the record may grow to a capacity now. If not, the claim waits in line. */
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

        /** Hears that the rest of a waiting record is in its socket. It cannot stall, so a small one leaves the line. */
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

        /** A call that is alone may pass the limit, so that any call fits. */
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

        /** A connection's further replies leave as much free as it holds, so that slow readers leave room for others. */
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

        /** Gives everything back, and leaves the line. Repeating it is harmless. */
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
