package io.rds4j.rpc.message;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The last message of a server that closes a connection in good order. It lists the calls that have begun and will get no reply, so
 * the client knows that its other unanswered calls did not run. It is a reply with xid 0 and a status of ours, which other clients drop.
 */
public final class LastWords {
    private static final int REPLY = 1;
    private static final int MARK = 0x5244_5347; // "RDSG"
    private static final int HEAD_BYTES = 16;

    /** The count of a warning, which lists nothing. */
    private static final int WARNING = -1;

    /** The count of a message that turns one call away. */
    private static final int TURNED_AWAY = -2;

    /** The xid of the ping with which a client answers a warning, after its last call. */
    public static final int LAST_CALL_XID = 0;

    private LastWords() {}

    /** Returns the message that asks a client to send no more. A one-way call has ended once it is written, so it cannot be turned away. */
    public static ByteBuffer warning() {
        return of(Set.of()).putInt(HEAD_BYTES - Integer.BYTES, WARNING);
    }

    public static boolean isWarning(ByteBuffer message) {
        return message.remaining() == HEAD_BYTES && message.equals(warning());
    }

    /** Returns the message that says that a call has not run, and that no more will on this connection. */
    public static ByteBuffer turningAway(int xid) {
        return of(Set.of(xid)).putInt(HEAD_BYTES - Integer.BYTES, TURNED_AWAY);
    }

    /** Returns the xid that an RPC message turns away, or null if it is another message. */
    public static @Nullable Integer turnedAway(ByteBuffer message) {
        if (message.remaining() != HEAD_BYTES + Integer.BYTES) {
            return null;
        }
        int xid = message.getInt(message.position() + HEAD_BYTES);
        return message.equals(turningAway(xid)) ? xid : null;
    }

    public static ByteBuffer of(Collection<Integer> begun) {
        ByteBuffer message = ByteBuffer.allocate(HEAD_BYTES + Integer.BYTES * begun.size());
        message.putInt(0).putInt(REPLY).putInt(MARK).putInt(begun.size());
        begun.forEach(message::putInt);
        return message.flip();
    }

    /** Returns the xids that an RPC message lists, or null if it is another message. */
    public static @Nullable Set<Integer> read(ByteBuffer message) {
        int at = message.position();
        if (message.remaining() < HEAD_BYTES
                || message.getInt(at + 8) != MARK
                || message.remaining() != HEAD_BYTES + (long) Integer.BYTES * message.getInt(at + 12)) {
            return null;
        }
        Set<Integer> begun = new HashSet<>();
        for (at += HEAD_BYTES; at < message.limit(); at += Integer.BYTES) {
            begun.add(message.getInt(at));
        }
        return begun;
    }
}
