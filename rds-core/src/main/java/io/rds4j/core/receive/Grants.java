package io.rds4j.core.receive;

import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Credit;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The credit that one link has been given, by port. A port gets an entry when the link first sends to it.
 * The link's loop calls these methods, except that the transmitter calls {@link #hasNews} and {@link #put}.
 */
public final class Grants {
    /** More entries than this are charged to the node's budget for tables. */
    private static final int FREE_GRANTS = 8;

    /** What may be sent at a time to a port that has no socket, only to be refused. A socket may bind it meanwhile. */
    private static final int MOST_UNBOUND_BYTES = 256 << 10;

    /** How many answers may be on their way for requests that the node has no room to remember. */
    private static final int MOST_ONE_OFF_GRANTS = 256;

    private final Ports ports;
    private final CreditPool pool;
    private final Runnable onNews;
    private final IntMap<Grant> byPort = new IntMap<>();

    // Guarded by the pool's lock.
    private final Ring<Grant> untold = new Ring<>();
    private final Ring<Grant> ended = new Ring<>();
    private final Supplier<@Nullable Grant> pollEnded = ended::poll;

    /** Whether the link's loop is in a call, after which it transmits anyway. */
    private boolean reading;

    private volatile boolean hasNews;

    private long trimmedAt;

    /** Makes an empty table. {@code onNews} runs under any locks, and should only have the link written to. */
    public Grants(Ports ports, Runnable onNews) {
        this.ports = ports;
        this.onNews = onNews;
        pool = ports.credit();
        trimmedAt = pool.now();
    }

    /** Counts bytes that are now in a port's queue, and returns how many of them had no credit. */
    long onDelivered(int port, long bytes) {
        Grant grant = findOrAdd(port);
        if (grant == null) {
            return bytes;
        }
        if (grant.credit != null) {
            long used = grant.used.getPlain() + bytes;
            grant.used.setRelease(used);
            if (used < grant.renewAt) {
                return 0;
            }
        }
        lock();
        try {
            if (grant.credit == null && attach(grant) != null) {
                grant.used.addAndGet(bytes);
            }
            long overdrawn = Math.min(bytes, Math.max(0, grant.used.get() - grant.mostGranted));
            PortCredit credit = grant.credit;
            if (credit != null) {
                credit.onDelivered(grant, bytes);
            }
            return overdrawn;
        } finally {
            unlock();
        }
    }

    /** Handles a {@link Control#CREDIT_REQUEST} frame. */
    public void onRequests(ByteBuffer buffer, int at) throws ProtocolViolation {
        for (int i = 0; i < Control.field(buffer, at, 0); i++) {
            int field = 1 + i * Credit.REQUEST_FIELDS;
            long head = Control.field(buffer, at, field);
            int needed = Credit.bytes(buffer, at, field + 1);
            int backlog = Credit.bytes(buffer, at, field + 2);
            int pathBytes = Credit.bytes(buffer, at, field + 3);
            if (needed > RdsSocket.MAX_DATAGRAM_BYTES + RdsSocket.DATAGRAM_OVERHEAD_BYTES) {
                throw new ProtocolViolation("a request for credit needs " + needed + " bytes for one frame");
            }
            Grant grant = findOrAdd(Credit.port(head));
            if (grant == null) {
                answerOnce(Credit.port(head), needed, backlog);
                continue;
            }
            lock();
            try {
                grant.needed = needed;
                grant.backlog = backlog;
                PortCredit credit = attach(grant);
                if (credit != null) {
                    credit.onRequest(grant, pathBytes, Credit.has(head, Credit.RETURNED));
                } else {
                    giveUntracked(grant, needed, backlog);
                }
            } finally {
                unlock();
            }
        }
    }

    /** Answers with no entry, if the port has room. If not, the peer asks again after a few seconds. */
    private void answerOnce(int port, int needed, int backlog) {
        Grant grant = new Grant(this, port);
        Inbox inbox = ports.inbox(port);
        lock();
        try {
            if (untold.size() < MOST_ONE_OFF_GRANTS && (inbox == null || inbox.credit.hasRoomFor(needed))) {
                grant.oneOff = true;
                giveUntracked(grant, needed, inbox == null ? backlog : 0);
            }
        } finally {
            unlock();
        }
    }

    private static void giveUntracked(Grant grant, int needed, int backlog) {
        grant.told = true;
        grant.set(Credit.INITIAL_BYTES + Math.max(needed, Math.min(backlog, MOST_UNBOUND_BYTES)), Credit.UNTRACKED);
    }

    /** Runs at each heartbeat. If the node's tables have been full since the last, it drops the entries that hold and await nothing. */
    public void trim() {
        removeEnded();
        if (pool.tablesFullAt - trimmedAt >= 0) {
            for (Grant grant : byPort.values()) {
                if (pool.lock.get(() -> grant.promised == 0 && !grant.waiting.isLinked() && !grant.untold.isLinked())) {
                    remove(grant);
                }
            }
        }
        trimmedAt = pool.now();
    }

    public boolean hasNews() {
        return hasNews;
    }

    /** Appends a frame of the grants that the peer has not been told of, with the ack that they count from. */
    public void put(ByteBuffer out, long ack) {
        pool.lock.lock();
        try {
            int count = Math.min(untold.size(), Credit.MOST_ENTRIES);
            Header.setAck(out, Credit.put(out, Control.CREDIT, count, Credit.GRANT_FIELDS), ack);
            for (int i = 0; i < count; i++) {
                Grant grant = Objects.requireNonNull(untold.poll());
                out.putLong(Credit.head(grant.port, grant.flags))
                        .putLong(
                                grant.recalled ? Math.min(grant.remaining(), Credit.INITIAL_BYTES) : grant.remaining());
                if (grant.credit == null && !grant.oneOff) {
                    ended.add(grant.untold);
                }
            }
            hasNews = !untold.isEmpty();
        } finally {
            pool.lock.unlock();
        }
    }

    /** Takes back all the link's credit, since it has ended. */
    public void close() {
        byPort.values().forEach(this::remove);
    }

    /** Has the peer told of a grant as it then stands. Needs the pool's lock. */
    void tell(Grant grant) {
        if (grant.credit == null && !grant.told) {
            ended.add(grant.untold); // The peer has never heard of the socket that has gone.
            return;
        }
        grant.told = true;
        untold.add(grant.untold);
        hasNews = true;
        if (!reading) {
            onNews.run();
        }
    }

    /** Returns the credit of the socket that has a grant's port, if one does. Needs the pool's lock. */
    private @Nullable PortCredit attach(Grant grant) {
        Inbox inbox = grant.credit == null ? ports.inbox(grant.port) : null;
        if (inbox != null && inbox.credit.add(grant)) {
            grant.untold.unlink();
            if (grant.told) {
                tell(grant); // What it heard last was of another socket, or of none.
            }
        }
        return grant.credit;
    }

    /** Returns null if the node has no room for another entry. */
    private @Nullable Grant findOrAdd(int port) {
        Grant grant = byPort.get(port);
        if (grant != null) {
            return grant;
        }
        removeEnded();
        if (byPort.size() >= FREE_GRANTS && !pool.tables.tryTake(Grant.BYTES)) {
            pool.tablesFullAt = pool.now();
            return null;
        }
        grant = new Grant(this, port);
        byPort.put(port, grant);
        return grant;
    }

    private void removeEnded() {
        for (Grant gone; (gone = pool.lock.get(pollEnded)) != null; ) {
            remove(gone);
        }
    }

    private void remove(Grant grant) {
        pool.lock.run(() -> {
            PortCredit credit = grant.credit;
            if (credit != null) {
                credit.remove(grant);
            }
            grant.untold.unlink();
        });
        pool.tables.giveBack(byPort.size() > FREE_GRANTS ? Grant.BYTES : 0);
        byPort.remove(grant.port);
    }

    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
    private void lock() {
        pool.lock.lock();
        reading = true;
    }

    private void unlock() {
        reading = false;
        pool.lock.unlock();
    }
}
