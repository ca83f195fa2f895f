package io.rds4j.rpc.server;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.marshal.LocalMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A carrier's path back to the sender of one call. The call ends with exactly one of {@link #reply}, {@link #offer}, {@link #drop},
 * {@link #refuse}, {@link #turnAway} and {@link #abort}, and only when none of its transfers is under way.
 */
public abstract class ReplyChannel {
    /** Why a call that could run another time does not run now. */
    public enum Obstacle {
        SERVER_CLOSING,
        DEADLINE_PASSED
    }

    final RdsAddress source;
    final ClientAccount account;

    /** The largest reply that can be sent whole. */
    final int inlineBytes;

    /** Set by the dispatcher, if it accepts the message. */
    volatile @Nullable ServerCall call;

    protected ReplyChannel(RdsAddress source, ClientAccount account, int inlineBytes) {
        this.source = source;
        this.account = account;
        this.inlineBytes = inlineBytes;
    }

    /** Returns false once the client has gone or given up the call, unless the call needs no reply. It takes no lock. */
    public abstract boolean isWanted();

    /** Ends the call if it is waiting, and otherwise tells its handler. Call it once the call is no longer wanted. */
    protected final void cancel() {
        ServerCall accepted = call;
        if (accepted != null) {
            accepted.cancel();
        }
    }

    /** Turns the call away if it has not begun, and otherwise tells its handler. Call it once its deadline has passed. */
    protected final void expire() {
        ServerCall accepted = call;
        if (accepted != null) {
            accepted.expire();
        }
    }

    /** Returns whether its handler has returned, and its thread waits for memory for the reply. */
    protected final boolean awaitsRoom() {
        ServerCall accepted = call;
        return accepted != null && accepted.awaitsRoom;
    }

    public Map<String, String> headers() {
        return Map.of();
    }

    /** Returns the time until the deadline, or {@link Deadlines#FOREVER}. */
    public long nanosLeft() {
        return Deadlines.FOREVER;
    }

    /** Returns whether its deadline had passed at a time of the server's clock. */
    public boolean isLate(long now) {
        return false;
    }

    /** Returns whether a one-way call gets an empty reply, which the carrier's flow control needs. */
    public boolean acknowledgesOneWay() {
        return true;
    }

    /** Returns false for a call that its client cannot send again, and that a closing server should therefore still run. */
    public boolean mayBeTurnedAway() {
        return true;
    }

    /**
     * Called just before the handler. Returns false if the carrier has told the client that no more calls will begin.
     *
     * @param needsHandles whether the call may still use the client's memory
     */
    public abstract boolean tryBegin(int xid, boolean needsHandles);

    /** Called when a call that has begun waits for a peer, for memory or for its result. It may be called more than once. */
    public void onSuspended() {}

    /** Called on a thread that is about to wait for a peer or for memory. */
    public void beforeWaiting() {}

    /** Starts READs or WRITEs. {@code onEnded} gets null or the failure, on any thread, once nothing touches the buffers. */
    public abstract void transfer(List<Transfer> transfers, boolean read, Consumer<@Nullable IOException> onEnded);

    /** Returns false if the client would not send the call again after {@link #turnAway}, which ends a call whose fetch has failed. */
    public boolean retriesFetches() {
        return false;
    }

    /** Returns null unless the carrier counts its replies' memory itself. */
    public @Nullable ReplyRoom replyRoom() {
        return null;
    }

    /** As {@link RemoteMemory#offersReplies}. */
    public boolean offersReplies() {
        return false;
    }

    /** Lets the client read a direct buffer. */
    public LocalMemory.Exposure expose(ByteBuffer buffer) throws IOException {
        throw new UnsupportedOperationException();
    }

    /** As {@link #reply}, for one with read chunks. {@code onTaken} runs when the client has fetched them, or never will. */
    public void offer(ByteBuffer message, Runnable onTaken) {
        throw new UnsupportedOperationException();
    }

    /** Called when a call that was accepted has ended, in any way. */
    public void onFinished() {}

    /** Sends a reply without waiting. It takes ownership of the buffer, which starts with a transport header. */
    public abstract void reply(ByteBuffer message);

    public abstract void drop();

    /** Tells the client, as well as the carrier can, that the server is at its limit. */
    public abstract void refuse();

    /** Tells the client that the call has not run and may be sent again. Null is for chunks that could not be fetched, or not soon. */
    public abstract void turnAway(int xid, @Nullable Obstacle obstacle);

    /** Tells the client, as well as the carrier can, that a call that may have run will get no reply. */
    public abstract void abort();

    /** The channel of a carrier with connections, whose only way to refuse or abort a call is to end the connection. */
    public abstract static class OnConnection extends ReplyChannel {
        private final BegunCalls begun;
        private volatile @Nullable Integer begunXid;

        protected OnConnection(RdsAddress source, ClientAccount account, BegunCalls begun, int inlineBytes) {
            super(source, account, inlineBytes);
            this.begun = begun;
        }

        public abstract void disconnect(String reason);

        @Override
        public boolean tryBegin(int xid, boolean needsHandles) {
            begunXid = xid;
            return begun.tryAdd(begunXid);
        }

        protected final boolean hasBegun() {
            return begunXid != null;
        }

        /** Call it once the reply is ahead of anything else that the connection may send, or if the call needs none. */
        protected final void onAnswered() {
            if (begunXid != null) {
                begun.remove(begunXid);
            }
        }

        @Override
        public void refuse() {
            disconnect("the server is at its limit of calls or of memory");
        }

        @Override
        public void turnAway(int xid, @Nullable Obstacle obstacle) {
            ByteBuffer notice = mayBeTurnedAway() ? begun.turnAway(xid) : null;
            if (notice == null) {
                drop();
            } else {
                reply(notice);
            }
        }

        @Override
        public void abort() {
            disconnect("a reply could not be made");
        }
    }
}
