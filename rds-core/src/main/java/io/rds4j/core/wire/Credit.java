package io.rds4j.core.wire;

import io.rds4j.RdsSocket;
import java.nio.ByteBuffer;

/**
 * The entries of {@link Control#CREDIT} and {@link Control#CREDIT_REQUEST}. Each frame has a count, and each entry starts with a
 * field that holds a port times 256, plus flags. Credit counts payloads and overheads, as a socket's limits do.
 */
public final class Credit {
    /** What a link may send to each port before it has heard anything. */
    public static final int INITIAL_BYTES = 4 << 10;

    /** A grant has one more field: the bytes that may follow those which the frame's ack covers. */
    public static final int GRANT_FIELDS = 2;

    /** The port is congested. Another grant will come when it clears. */
    public static final int CONGESTED = 1;

    /** Others need the credit that this grant takes back. A request with {@link #RETURNED} must answer it. */
    public static final int RECALL = 2;

    /** The port had no room for a full window. */
    public static final int FILLING = 4;

    /** No more grants will come unasked: no socket has the port, or the node has no room to remember the link. */
    public static final int UNTRACKED = 8;

    /** A request has three more fields: the next frame's charge, all bytes that wait, and the window that a long path needs. */
    public static final int REQUEST_FIELDS = 4;

    public static final int RETURNED = 1;

    /** The most entries that we put in one frame. */
    public static final int MOST_ENTRIES = 32;

    private Credit() {}

    /** Returns what a frame of {@code count} datagrams takes from the credit and the limits. */
    public static int charge(ByteBuffer buffer, int at, int count) {
        return Header.length(buffer, at)
                - (count - 1) * Bundle.PREFIX_BYTES
                + count * RdsSocket.DATAGRAM_OVERHEAD_BYTES;
    }

    /** Appends the start of a frame, and returns where it is. The caller then appends the entries. */
    public static int put(ByteBuffer out, int type, int entries, int fieldsEach) {
        int at = out.position();
        Control.put(out, type, 1 + entries * fieldsEach).putLong(entries);
        return at;
    }

    public static long head(int port, int flags) {
        return (long) port << Byte.SIZE | flags;
    }

    public static int port(long head) {
        return (char) (head >> Byte.SIZE);
    }

    public static boolean has(long head, int flag) {
        return (head & flag) != 0;
    }

    /** Reads a field that counts bytes. */
    public static int bytes(ByteBuffer buffer, int at, int index) throws ProtocolViolation {
        long bytes = Control.field(buffer, at, index);
        if (bytes < 0 || bytes > Integer.MAX_VALUE) {
            throw new ProtocolViolation("an amount of credit, " + Long.toUnsignedString(bytes) + ", is out of range");
        }
        return (int) bytes;
    }
}
