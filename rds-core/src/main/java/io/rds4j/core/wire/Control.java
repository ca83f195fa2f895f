package io.rds4j.core.wire;

import java.nio.ByteBuffer;

/**
 * rds4j's unsequenced frames. They have flags 0x01 and never a map's length, so a kernel ignores them. An empty one
 * carries only its ack field. Any other starts with a type byte. Unknown types and trailing bytes are ignored.
 */
public final class Control {
    /** What {@link #type} gives for an empty frame. */
    public static final int ACK = -1;

    /** See {@link Hello}. */
    public static final int HELLO = 1;

    /** The dialler's last step of the handshake: its key, then the acceptor's epoch. */
    public static final int CONFIRM = 2;

    /** A count, then that many ranges of sequences, first and last, that found no socket. */
    public static final int REFUSED = 3;

    /** The last sequence of the refusals that have been seen and need no repeating. */
    public static final int REFUSED_SEEN = 4;

    /** Asks for {@link #ALIVE} at once. */
    public static final int CHALLENGE = 5;

    public static final int ALIVE = 6;

    /** The sender is closing, and the ack before this was its last. */
    public static final int GOODBYE = 7;

    public static final int GOODBYE_SEEN = 8;

    /** The sender had no room for some datagrams and skipped them. It asks for everything unacknowledged again. */
    public static final int RESEND = 9;

    /** The answer to {@link #RESEND}: what follows starts from the oldest unacknowledged datagram. */
    public static final int RESENDING = 10;

    // Emulated RDMA. Each request starts with a key and an address, and is answered in order.

    /** The key and address, then the length. */
    public static final int READ = 11;

    /** A piece of a write: the key and address, the bytes left including this piece, and the piece's data. */
    public static final int WRITE = 12;

    /** The key and address, then the addend and the no-carry mask. */
    public static final int ADD = 13;

    /** The key and address, then the expected value, the new value, the compare mask and the swap mask. */
    public static final int SWAP = 14;

    /** The next bytes of the oldest read. */
    public static final int DATA = 15;

    /**
     * Ends the oldest operation: {@link #DONE} or any other value, then an atomic's old word. After refusing a write or an
     * atomic, the sender skips datagrams until {@link #RESENDING}.
     */
    public static final int RESULT = 16;

    /** A {@link LaneId} for the receiver to dial, because the sender cannot or prefers not to. */
    public static final int OPEN = 17;

    /** An acceptor's answer to a hello that has {@link Hello#SECRET}: 32 random bytes. */
    public static final int SECRET_CHALLENGE = 18;

    /** The dialler's answer to that: an HMAC of 32 bytes. */
    public static final int PROOF = 19;

    /** A count, then for each port whose congestion has changed: twice its number, plus 1 if it is congested now. */
    public static final int CONGESTION = 20;

    /** Grants of {@link Credit}. Unlike other frames that have a type, it carries an ack. */
    public static final int CREDIT = 21;

    public static final int CREDIT_REQUEST = 22;

    public static final int WRITE_FIELDS = 3;
    public static final long DONE = 0;
    public static final long DENIED = 1;

    private Control() {}

    /** Returns the type of a frame with flags 0x01 that is not a map. */
    public static int type(ByteBuffer buffer, int at) {
        return Header.length(buffer, at) == 0 ? ACK : buffer.get(at + Header.BYTES) & 0xFF;
    }

    public static boolean matches(ByteBuffer buffer, int at, int type) {
        return Header.flags(buffer, at) == Header.CONG_BITMAP
                && !CongestionMap.matches(buffer, at)
                && type(buffer, at) == type;
    }

    /** Reads one of the 64-bit fields that follow the type byte. */
    public static long field(ByteBuffer buffer, int at, int index) throws ProtocolViolation {
        if (1 + (index + 1L) * Long.BYTES > Header.length(buffer, at)) {
            throw new ProtocolViolation("a control frame of type " + type(buffer, at) + " is too short");
        }
        return buffer.getLong(at + Header.BYTES + 1 + index * Long.BYTES);
    }

    /** Appends a frame's header and type. The caller then appends that many 64-bit fields. */
    public static ByteBuffer put(ByteBuffer out, int type, int fields) {
        return put(out, type, fields, 0);
    }

    /** As {@link #put(ByteBuffer, int, int)}, for a frame that has data after its fields. */
    public static ByteBuffer put(ByteBuffer out, int type, int fields, int dataBytes) {
        Header.put(out, 0, 1 + fields * Long.BYTES + dataBytes, 0, 0, Header.CONG_BITMAP);
        return out.put((byte) type);
    }

    /** Appends a frame that has no fields. It is padded, or Wireshark takes it for a malformed RPC over RDMA. */
    public static void putSignal(ByteBuffer out, int type) {
        put(out, type, 1).putLong(0);
    }

    /** Returns the length of a frame up to its data. */
    public static int frameBytes(int fields) {
        return Header.BYTES + 1 + fields * Long.BYTES;
    }

    /** Returns how much data follows fields that are known to be there. */
    public static int dataBytes(ByteBuffer buffer, int at, int fields) {
        return Header.frameBytes(buffer, at) - frameBytes(fields);
    }

    /** Appends a frame that carries only an ack. */
    public static void putAck(ByteBuffer out, long ack) {
        Header.setAck(out, Header.put(out, 0, 0, 0, 0, Header.CONG_BITMAP), ack);
    }
}
