package io.rds4j.core.receive;

import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.wire.Credit;
import java.util.concurrent.TimeUnit;

/**
 * Shares the room in one port's queue among the links that send to it. What is unread and what is promised together pass the
 * port's limit by at most one frame. Each link's {@linkplain Credit#INITIAL_BYTES initial credit} comes on top, so that a short
 * datagram never has to ask. Under the pool's lock, unless a method says that it takes it.
 */
public final class PortCredit {
    private static final int LEAST_WINDOW_BYTES = 64 << 10;

    /** Until the node has promised this much, a link gets its first window with its first datagram. */
    private static final int UNASKED_BYTES = 1 << 20;

    /** A window holds at least this many of its link's reads, so that most need no renewal. */
    private static final int READS_PER_WINDOW = 16;

    private static final int MOST_BYTES_BETWEEN_RENEWALS = 1 << 20;

    /** A link that renews within this time is busy, and its window doubles. */
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** Credit that is not renewed for this long gives way to a link whose window is cut short. */
    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    final Ring.Link<PortCredit> starving = new Ring.Link<>(this);

    private final CreditPool pool;
    private final Inbox inbox;
    private final PortRoom room;

    /** Every link that has sent here. The active ones are last. */
    private final Ring<Grant> all = new Ring<>();

    /** The links that have asked for credit or been told of congestion, in the order in which they will be served. */
    private final Ring<Grant> waiting = new Ring<>();

    /** As the pool's, least recently renewed first. */
    private final Ring<Grant> spare = new Ring<>();

    private int holders;
    private boolean closed;
    private volatile long promised;

    /** Whether any link has ever had an entry here. Until then, a change of congestion takes no lock. */
    private volatile boolean inUse;

    PortCredit(CreditPool pool, Inbox inbox, PortRoom room) {
        this.pool = pool;
        this.inbox = inbox;
        this.room = room;
    }

    long promised() {
        return promised;
    }

    /** Returns whether a frame could be promised now, to a link that does not wait its turn. */
    boolean hasRoomFor(int bytes) {
        return closed || (!inbox.refusesCredit() && room.free() >= promised && room.memoryForFrame(bytes) > 0);
    }

    /** Adopts a new grant, unless the socket has closed. */
    boolean add(Grant grant) {
        if (!closed) {
            inUse = true;
            grant.credit = this;
            grant.granted = grant.used.get() + Credit.INITIAL_BYTES;
            grant.mostGranted = Math.max(grant.mostGranted, grant.granted);
            grant.flags = 0;
            grant.recalled = false;
            grant.window = LEAST_WINDOW_BYTES;
            grant.touchedAt = pool.now() - BUSY_NANOS;
            markActive(grant);
        }
        return !closed;
    }

    void remove(Grant grant) {
        detach(grant);
        serve();
    }

    /** Renews a grant that has been used in part, unless other links wait. */
    void onDelivered(Grant grant, long readBytes) {
        grant.unused = false;
        markActive(grant);
        recount(grant);
        if (inbox.refusesCredit()) {
            enqueue(grant);
            refuse(grant);
        } else if (!grant.told && grant.remaining() > Credit.INITIAL_BYTES / 2 && pool.promised >= UNASKED_BYTES) {
            grant.renewAt = grant.granted - Credit.INITIAL_BYTES / 2;
        } else if (waiting.isEmpty() && !grant.recalled) {
            boolean busy = pool.now() - grant.touchedAt < BUSY_NANOS;
            markSpare(grant); // In use, so not among the idle ones that its renewal may recall.
            widen(grant, Math.max(READS_PER_WINDOW * readBytes, busy ? 2 * grant.window : 0));
            long amount = fairAmount(grant);
            if (amount > grant.remaining() && room.free() >= promised) {
                give(grant, amount, amount < grant.window);
            } else {
                grant.set(grant.remaining(), Credit.FILLING);
                scheduleRenewal(grant);
            }
        }
        serve();
        pool.serveNext();
    }

    /** Handles a request. All that its link sent to this port before it has arrived. */
    void onRequest(Grant grant, int pathBytes, boolean returned) {
        if (returned) {
            grant.recalled = false;
            grant.granted = Math.min(grant.granted, grant.used.get() + Credit.INITIAL_BYTES);
            grant.flags &= ~Credit.RECALL;
            grant.window = LEAST_WINDOW_BYTES;
        }
        recount(grant);
        if (grant.recalled) {
            return; // The request has crossed the recall, and the answer to that will repeat it.
        }
        room.onLongPath(pathBytes);
        widen(grant, Math.max(pathBytes, grant.backlog > 0 ? Math.max(grant.backlog, 2 * grant.window) : 0));
        if (grant.needed > 0 && grant.remaining() >= grant.needed && (grant.told || !room.isExhausted())) {
            grant.link.tell(grant); // The request has crossed a renewal.
            grant.needed = grant.backlog = 0;
        } else if (grant.needed > 0 || !returned) {
            if (grant.flags == Credit.CONGESTED) {
                grant.flags = 0;
                grant.waiting.unlink(); // It joins at the end, where those that have yet to be refused are looked for.
            }
            enqueue(grant);
        }
        serve();
        pool.serveNext();
    }

    /** Acts on a change of the port's congestion, or of its room. It takes the lock. */
    void review() {
        if (inUse) {
            pool.lock.lock();
            try {
                serve();
            } finally {
                pool.lock.unlock();
            }
        }
    }

    /** Has {@link #retry} called soon, for a sender on this node. It takes the lock. */
    void retrySoon() {
        room.onStarved();
        pool.lock.run(() -> pool.onStarved(this));
    }

    void retry() {
        inbox.updateCongestion();
        review();
        room.wakeLocalSenders();
    }

    /** Tells every link that the socket has gone. It takes the lock. */
    void close() {
        pool.lock.run(() -> {
            closed = true;
            starving.unlink();
            for (Grant grant; (grant = all.first()) != null; ) {
                detach(grant);
                grant.set(Credit.INITIAL_BYTES, Credit.UNTRACKED);
            }
        });
    }

    /** Gives the waiting links their credit in turn, as far as there is room. */
    void serve() {
        if (inbox.refusesCredit()) {
            for (Grant grant; (grant = spare.first()) != null; ) {
                enqueue(grant);
            }
            // A link that has stopped sending hears of one congestion, and of no later one.
            for (Grant grant = all.last(); grant != null && grant.active; grant = all.before(grant.ofPort)) {
                grant.active = false;
                enqueue(grant);
            }
            refuseWaiting();
            return;
        }
        for (Grant grant; (grant = waiting.first()) != null; ) {
            if (!tryServe(grant)) {
                room.onStarved();
                pool.onStarved(this);
                return;
            }
        }
    }

    private boolean tryServe(Grant grant) {
        long free = room.free() - promised;
        if (free < 0 || (promised > 0 && free < grant.needed && grant.needed > Credit.INITIAL_BYTES)) {
            pool.recall(spare, 0);
            return false;
        }
        if (room.needsMemory(grant.needed) && !isMemoryFor(grant.needed)) {
            return false;
        }
        boolean idle = grant.needed == 0 && grant.window <= LEAST_WINDOW_BYTES;
        long amount = Math.max(idle ? Credit.INITIAL_BYTES : fairAmount(grant), grant.needed);
        if (amount < grant.backlog) {
            pool.recall(spare, BUSY_NANOS);
        }
        grant.waiting.unlink();
        give(grant, amount, !idle && amount < grant.window);
        return true;
    }

    /** Says whether the node can promise one frame. If not, it recalls credit, or tells the links that this port must be read. */
    private boolean isMemoryFor(int bytes) {
        long memory = room.memoryForFrame(bytes);
        if (memory > 0 && (pool.promised == 0 || memory - pool.promised >= bytes)) {
            return true;
        }
        if (memory > 0) {
            pool.recall(pool.spare, inbox.isEmpty() || room.isBeingRead() ? 0 : IDLE_NANOS);
        } else {
            refuseWaiting();
        }
        return false;
    }

    /** Returns what a link should have now. Some of the room is always left for one that has yet to ask. */
    private long fairAmount(Grant grant) {
        long free = room.free() - promised + grant.promised;
        int sharers = holders + waiting.size() + (grant.promised > 0 || grant.waiting.isLinked() ? 0 : 1);
        long ofPort = Math.min(free, inbox.limit() / sharers) / 4 * 3;
        long ofNode = (room.memory() - pool.promised + grant.promised) / 4;
        if (ofNode < Math.min(grant.window, ofPort)) {
            pool.recall(pool.spare, IDLE_NANOS);
        } else if (ofPort < grant.window) {
            pool.recall(spare, IDLE_NANOS);
        }
        return Math.max(Credit.INITIAL_BYTES, Math.min(grant.window, Math.min(ofPort, ofNode)));
    }

    private void give(Grant grant, long amount, boolean filling) {
        grant.set(amount, filling ? Credit.FILLING : 0);
        recount(grant);
        markSpare(grant);
        room.onGranted();
        grant.unused = grant.needed > 0;
        grant.needed = grant.backlog = 0;
        if (grant.active && !grant.unused) {
            scheduleRenewal(grant);
        }
    }

    private static void scheduleRenewal(Grant grant) {
        grant.renewAt = grant.used.get() + Math.min(grant.remaining() / 4, MOST_BYTES_BETWEEN_RENEWALS);
    }

    private void widen(Grant grant, long bytes) {
        grant.window = Math.min(Math.max(grant.window, bytes), inbox.limit());
    }

    /** Puts a link in line. What is left of its credit is too little to use, or the port is congested, so it goes back. */
    private void enqueue(Grant grant) {
        waiting.add(grant.waiting);
        grant.recalled = false;
        grant.granted = grant.used.get();
        recount(grant);
    }

    /** Links join at the end, so those before the last one that has been told of the congestion have been told too. */
    private void refuseWaiting() {
        Grant grant = waiting.last();
        for (; grant != null && grant.flags != Credit.CONGESTED; grant = waiting.before(grant.waiting)) {
            refuse(grant);
        }
    }

    private static void refuse(Grant grant) {
        if (grant.flags != Credit.CONGESTED) {
            grant.set(0, Credit.CONGESTED);
        }
    }

    /** Asks a link for its credit. It stays promised until the answer comes, since datagrams may be on their way. */
    void recall(Grant grant) {
        grant.recalled = true;
        grant.flags = Credit.RECALL | Credit.FILLING;
        grant.link.tell(grant);
        grant.spareInPort.unlink();
        grant.touchedAt = pool.now();
        pool.recalled.moveToEnd(grant.inPool);
    }

    /**
     * Stops counting on a link that has not returned its credit. Others in the line may be frozen too, and each would hold it up as
     * long. So all are sent away with the initial credit, and the live ones ask again.
     */
    void writeOff(Grant grant) {
        grant.window = LEAST_WINDOW_BYTES;
        grant.recalled = false;
        grant.set(Math.min(grant.remaining(), Credit.INITIAL_BYTES), 0);
        recount(grant);
        for (Grant next; !inbox.refusesCredit() && room.free() >= 0 && (next = waiting.poll()) != null; ) {
            give(next, Credit.INITIAL_BYTES, true);
        }
    }

    private void markActive(Grant grant) {
        grant.active = true;
        all.moveToEnd(grant.ofPort);
    }

    private void markSpare(Grant grant) {
        grant.touchedAt = pool.now();
        if (grant.promised > 0) {
            spare.moveToEnd(grant.spareInPort);
            pool.spare.moveToEnd(grant.inPool);
        }
    }

    private void detach(Grant grant) {
        grant.granted = grant.used.get();
        grant.recalled = false;
        recount(grant);
        grant.waiting.unlink();
        grant.ofPort.unlink();
        grant.credit = null;
    }

    /** Brings the promised bytes up to date with what has arrived, and has the next delivery do so again. */
    private void recount(Grant grant) {
        long now = Math.max(0, grant.remaining() - Credit.INITIAL_BYTES);
        holders += Long.signum(now) - Long.signum(grant.promised);
        pool.promised += now - grant.promised;
        promised = promised + now - grant.promised;
        grant.promised = now;
        grant.renewAt = 0;
        if (now == 0) {
            grant.spareInPort.unlink();
            grant.inPool.unlink();
        }
    }
}
