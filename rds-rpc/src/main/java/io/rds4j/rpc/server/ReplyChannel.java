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
public interface ReplyChannel {
    RdsAddress source();

    /** Returns a key that all of one client's calls share. */
    Object client();

    /** Returns the largest reply that can be sent whole. */
    int inlineBytes();

    /** Returns false once the client has gone or given up the call, unless the call needs no reply. It takes no lock. */
    boolean isWanted();

    /** Returns whether a one-way call gets an empty reply, which the carrier's flow control needs. */
    default boolean acknowledgesOneWay() {
        return true;
    }

    /** Performs READs or WRITEs and waits for them, uninterruptibly, for up to the transfer timeout. */
    void transfer(List<Transfer> transfers, boolean read) throws IOException;

    /** Runs an action, now or on any thread later, when every operation of a transfer that failed has ended. */
    default void whenSettled(Runnable action) {
        action.run();
    }

    /** Returns whether the reply's encoder may grow to a capacity now. */
    default boolean tryGrowReply(int capacity) {
        return true;
    }

    /** Waits for the memory that {@link #tryGrowReply} refused. */
    default void growReply(int capacity) {}

    /** Called when a call that got a handler slot has ended, in any way. */
    default void onFinished() {}

    /** Sends a reply without waiting. It takes ownership of the buffer, which starts with a transport header. */
    void reply(ByteBuffer message);

    void drop();

    /** Tells the client, as well as the carrier can, that the server is at its limit. */
    void refuse();

    /** Tells the client, as well as the carrier can, that a call that may have run will get no reply. */
    void abort();

    /** The channel of a carrier with connections, whose only way to refuse or abort a call is to end the connection. */
    interface OnConnection extends ReplyChannel {
        void disconnect(String reason);

        @Override
        default void refuse() {
            disconnect("the server is at its limit of calls or of memory");
        }

        @Override
        default void abort() {
            disconnect("a reply could not be made");
        }
    }
}
