package io.rds4j.rpc.rds;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.transport.SocketServices.Reach;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.marshal.LocalMemory;
import io.rds4j.rpc.server.ClientAccount;
import io.rds4j.rpc.server.ReplyChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One call at a server. It stays in its session until its reply is in the socket and no transfer is left, so that the answer to a
 * probe can overtake neither. Thread-safe.
 */
final class RdsRequest extends ReplyChannel implements Outbox.Receipt {
    /** A client's own deadline is a little later than the one that it sends. This long afterwards, it has surely given up. */
    private static final long SLACK_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How long a client may leave a reply unfetched while others wait for its memory. */
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(5);

    final int xid;
    final Ring.Link<RdsRequest> place = new Ring.Link<>(this);
    private final RdsServer server;
    private final ClientSession session;
    private final ClientAccount account;

    /** Null outside a session. */
    private final SessionWire.@Nullable Prefix prefix;

    private final boolean hasChunks;
    private volatile boolean givenUp;

    /** What the client may be told, once the handler has begun. The session's monitor guards it. */
    private @Nullable Notice progress;

    // Only the sweep uses these.
    private boolean expired;
    private long downNanos;

    // The monitor guards the rest.
    private ChunkTransfers.@Nullable Job job;
    private @Nullable Runnable onTaken;
    private long waitingSince;
    private int transfers;
    private boolean toldOfProgress;
    private boolean owesRelease;

    RdsRequest(
            RdsServer server,
            ClientSession session,
            ClientAccount account,
            int xid,
            SessionWire.@Nullable Prefix prefix,
            boolean hasChunks) {
        super(
                session.source,
                account,
                prefix == null ? DatagramReader.INLINE_BYTES : DatagramReader.SESSION_REPLY_BYTES);
        this.server = server;
        this.session = session;
        this.account = account;
        this.xid = xid;
        this.prefix = prefix;
        this.hasChunks = hasChunks;
    }

    boolean isInSession() {
        return prefix != null;
    }

    @Override
    public boolean isWanted() {
        return !givenUp && server.socket.isOpen();
    }

    @Override
    public Map<String, String> headers() {
        return prefix == null ? Map.of() : prefix.headers();
    }

    @Override
    public long nanosLeft() {
        return prefix == null ? Deadlines.FOREVER : prefix.deadline() - server.now();
    }

    @Override
    public boolean isLate(long now) {
        return prefix != null && prefix.deadline() - now <= 0;
    }

    @Override
    public boolean tryBegin(int sameXid, boolean needsHandles) {
        synchronized (session) { // So that a call has either begun before the goodbye or is told that it has not.
            if (prefix != null && !session.tryBegin(prefix)) {
                return false;
            }
            progress = needsHandles ? Notice.BEGUN : Notice.RELEASED;
            return true;
        }
    }

    /** The client then frees the call's slot in its window, and if it can, its staging memory. */
    @Override
    public void onSuspended() {
        if (prefix != null && (prefix.crowded() || hasChunks) && tryTell()) {
            tellProgress();
        }
    }

    private synchronized boolean tryTell() {
        boolean first = !toldOfProgress;
        toldOfProgress = true;
        return first;
    }

    private @Nullable Notice progress() {
        synchronized (session) {
            return progress;
        }
    }

    private void tellProgress() {
        Notice known = progress();
        if (known != null && prefix != null) {
            tell(known);
        }
    }

    private void tell(Notice notice) {
        server.outbox.send(notice, xid, prefix == null ? Notice.NO_ATTEMPT : prefix.attempt(), session.source);
    }

    /** Returns false if the client should be told that the call is gone. */
    boolean onProbe() {
        synchronized (this) {
            if (givenUp && transfers == 0) {
                return false;
            }
        }
        tellProgress();
        return true;
    }

    /** A call that is still being fetched may be older than one that has begun, so the goodbye alone does not cover it. */
    void onGoodbye() {
        if (prefix != null && progress() == null) {
            tell(Notice.CLOSING);
        }
    }

    @Override
    public void beforeWaiting() {
        server.reader.beforeWaiting();
    }

    @Override
    public void transfer(List<Transfer> pieces, boolean read, Consumer<@Nullable IOException> onEnded) {
        ChunkTransfers.Job next = server.transfers.newJob(session.source, pieces, read, failure -> {
            onTransferEnded();
            onEnded.accept(failure);
        });
        boolean wanted;
        synchronized (this) {
            wanted = isWanted();
            job = next;
            transfers++;
            waitingSince = server.now();
        }
        if (wanted) {
            next.start();
        } else {
            next.abort("the call was given up");
        }
    }

    private void onTransferEnded() {
        boolean releases;
        synchronized (this) {
            job = --transfers == 0 ? null : job;
            releases = owesRelease && transfers == 0;
            owesRelease &= !releases;
        }
        try {
            if (releases) {
                tell(Notice.RELEASED);
            }
        } catch (OutOfMemoryError full) {
            // The client revokes the handles after a time.
        }
    }

    @Override
    public boolean retriesFetches() {
        return prefix != null;
    }

    @Override
    public boolean offersReplies() {
        return prefix != null;
    }

    @Override
    public LocalMemory.Exposure expose(ByteBuffer buffer) throws IOException {
        return RdsClient.expose(server.socket, buffer, false);
    }

    @Override
    public void offer(ByteBuffer message, Runnable taken) {
        server.outbox.send(message, session.source);
        synchronized (this) {
            onTaken = taken;
            waitingSince = server.now();
        }
        if (!isWanted()) {
            giveUp(false);
        }
    }

    /** Ends it as soon as it can be, and with {@code confirm}, tells the client when its handles are no longer used. */
    void giveUp(boolean confirm) {
        ChunkTransfers.Job running;
        Runnable taken;
        synchronized (this) {
            givenUp = true;
            running = job;
            taken = onTaken;
            onTaken = null;
            owesRelease |= confirm && running != null;
        }
        if (running != null) {
            running.abort("the call was given up");
        } else if (confirm) {
            tell(Notice.RELEASED);
        }
        if (taken != null) {
            drop();
            taken.run();
        } else {
            cancel();
        }
    }

    /** Ends what has waited too long, or holds memory that others need for a client that is down. {@code nanos} have passed since the last check. */
    void check(Reach reach, long nanos) {
        long left = nanosLeft();
        boolean down = !reach.isUp() && reach != Reach.LINKING;
        downNanos = down ? downNanos + nanos : 0;
        ChunkTransfers.Job running;
        boolean offered;
        long waited;
        synchronized (this) {
            running = job;
            offered = onTaken != null;
            waited = server.now() - waitingSince;
        }
        boolean overdue = waited > server.transferNanos;
        if (reach == Reach.LEFT
                || left < -SLACK_NANOS
                || (prefix == null && downNanos > server.transferNanos)
                || (down && awaitsRoom())
                || (offered && (overdue || ((down || waited > STALL_NANOS) && othersAwaitMemory(false))))) {
            if (!givenUp) {
                giveUp(false);
            }
        } else if (running != null && (overdue || (down && othersAwaitMemory(running.isRead())))) {
            running.abort(overdue ? "a transfer did not end in time" : "its client is down");
        } else if (left <= 0 && !expired) {
            expired = true;
            expire();
        }
    }

    private boolean othersAwaitMemory(boolean forChunks) {
        return server.dispatcher().othersAwaitMemory(account, forChunks);
    }

    @Override
    public void reply(ByteBuffer message) {
        if (givenUp) {
            drop();
        } else {
            server.outbox.send(message, session.source, this);
        }
    }

    @Override
    public void countKept(int bytes) {
        server.dispatcher().countUnsent(account, bytes);
    }

    @Override
    public void onGone() {
        drop();
    }

    @Override
    public void drop() {
        session.remove(this);
    }

    /** The client's next probe finds that the call is gone. */
    @Override
    public void abort() {
        drop();
    }

    @Override
    public void refuse() {
        end(Notice.BUSY);
    }

    @Override
    public void turnAway(int sameXid, @Nullable Obstacle obstacle) {
        end(prefix == null ? Notice.BUSY : obstacle == Obstacle.SERVER_CLOSING ? Notice.CLOSING : Notice.NOT_RUN);
    }

    private void end(Notice notice) {
        server.outbox.send(
                notice.about(xid, prefix == null ? Notice.NO_ATTEMPT : prefix.attempt()), session.source, this);
    }
}
