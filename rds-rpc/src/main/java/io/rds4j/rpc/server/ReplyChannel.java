package io.rds4j.rpc.server;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.chunk.Transfer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A carrier's path back to the sender of one call. The call ends with exactly one of {@link #reply}, {@link #drop}, {@link
 * #refuse} and {@link #abort}.
 */
public abstract class ReplyChannel {
    final RdsAddress source;

    /** A key that all of one client's calls share. */
    final Object client;

    /** The largest reply that can be sent whole. */
    final int inlineBytes;

    protected ReplyChannel(RdsAddress source, Object client, int inlineBytes) {
        this.source = source;
        this.client = client;
        this.inlineBytes = inlineBytes;
    }

    /** Returns false once the client has gone or given up the call, unless the call needs no reply. It takes no lock. */
    public abstract boolean isWanted();

    /** Returns whether a one-way call gets an empty reply, which the carrier's flow control needs. */
    public boolean acknowledgesOneWay() {
        return true;
    }

    /** Performs READs or WRITEs and waits for them, uninterruptibly, for up to the transfer timeout. */
    public abstract void transfer(List<Transfer> transfers, boolean read) throws IOException;

    /** Runs an action, now or on any thread later, when every operation of a transfer that failed has ended. */
    public void whenSettled(Runnable action) {
        action.run();
    }

    /** Returns whether the reply's encoder may grow to a capacity now. */
    public boolean tryGrowReply(int capacity) {
        return true;
    }

    /** Waits for the memory that {@link #tryGrowReply} refused. */
    public void growReply(int capacity) {}

    /** Called when a call that got a handler slot has ended, in any way. */
    public void onFinished() {}

    /** Sends a reply without waiting. It takes ownership of the buffer, which starts with a transport header. */
    public abstract void reply(ByteBuffer message);

    public abstract void drop();

    /** Tells the client, as well as the carrier can, that the server is at its limit. */
    public abstract void refuse();

    /** Tells the client, as well as the carrier can, that a call that may have run will get no reply. */
    public abstract void abort();

    /** The channel of a carrier with connections, whose only way to refuse or abort a call is to end the connection. */
    public abstract static class OnConnection extends ReplyChannel {
        protected OnConnection(RdsAddress source, Object connection, int inlineBytes) {
            super(source, connection, inlineBytes);
        }

        public abstract void disconnect(String reason);

        @Override
        public void refuse() {
            disconnect("the server is at its limit of calls or of memory");
        }

        @Override
        public void abort() {
            disconnect("a reply could not be made");
        }
    }
}
