package io.rds4j.core.wire;

import io.rds4j.RdsSocket;
import java.nio.ByteBuffer;

/**
 * The 48-byte RDS header, read and written in place. Buffers must be big-endian.
 *
 * <pre>
 *  0 sequence (8)   8 ack (8)   16 length (4)   20 source port (2)   22 destination port (2)
 * 24 flags (1)     25 credit (1)   26 {@link Bundle} (4)   30 checksum (2)   32 extensions (16)
 * </pre>
 */
public final class Header {
    public static final int BYTES = 48;

    /** The largest payload from any peer. An rds4j node sends at most {@link RdsSocket#MAX_DATAGRAM_BYTES}. */
    public static final int MAX_PAYLOAD = RdsSocket.MAX_RECEIVE_BYTES;

    /** Alone, it marks an unsequenced frame: a congestion map, or a {@link Control} frame of ours. */
    public static final int CONG_BITMAP = 0x01;

    public static final int ACK_REQUIRED = 0x02;
    public static final int RETRANSMITTED = 0x04;

    /** On a sequenced frame to port 0, the heartbeat of Oracle's kernel. */
    public static final int HEARTBEAT_PING = 0x08;

    /** The answer to {@link #HEARTBEAT_PING}. */
    public static final int HEARTBEAT_PONG = 0x10;

    /** A kernel's hint that {@link Extensions#RDMA_BYTES} is among the extensions. */
    public static final int MORE_EXTENSIONS = 0x20;

    public static final int PING_PORT = 0;
    public static final int PROBE_PORT = 1;

    private static final int ACK = 8;
    private static final int LENGTH = 16;
    private static final int SOURCE_PORT = 20;
    private static final int DESTINATION_PORT = 22;
    private static final int FLAGS = 24;
    private static final int CHECKSUM = 30;
    public static final int EXTENSIONS = 32;

    private Header() {}

    /** Writes a whole header, with no ack, checksum or extension. */
    public static void write(
            ByteBuffer buffer, int at, long sequence, int length, int sourcePort, int destinationPort, int flags) {
        buffer.putLong(at, sequence);
        buffer.putLong(at + ACK, 0);
        buffer.putLong(at + LENGTH, (long) length << 32 | (long) sourcePort << 16 | destinationPort);
        buffer.putLong(at + FLAGS, (long) flags << 56);
        buffer.putLong(at + EXTENSIONS, 0);
        buffer.putLong(at + EXTENSIONS + Long.BYTES, 0);
    }

    /** Appends a header as {@link #write} makes it, and returns where it starts. Only this moves the position. */
    public static int put(ByteBuffer out, long sequence, int length, int sourcePort, int destinationPort, int flags) {
        int at = out.position();
        write(out, at, sequence, length, sourcePort, destinationPort, flags);
        out.position(at + BYTES);
        return at;
    }

    public static long sequence(ByteBuffer buffer, int at) {
        return buffer.getLong(at);
    }

    public static long ack(ByteBuffer buffer, int at) {
        return buffer.getLong(at + ACK);
    }

    /** Returns the payload's length, which can be trusted only after {@link #check}. */
    public static int length(ByteBuffer buffer, int at) {
        return buffer.getInt(at + LENGTH);
    }

    /** Returns the length of the header and the payload together. */
    public static int frameBytes(ByteBuffer buffer, int at) {
        return BYTES + length(buffer, at);
    }

    public static int sourcePort(ByteBuffer buffer, int at) {
        return buffer.getChar(at + SOURCE_PORT);
    }

    public static int destinationPort(ByteBuffer buffer, int at) {
        return buffer.getChar(at + DESTINATION_PORT);
    }

    /** Returns the source port in the high half and the destination port in the low half. */
    public static int ports(ByteBuffer buffer, int at) {
        return buffer.getInt(at + SOURCE_PORT);
    }

    public static int flags(ByteBuffer buffer, int at) {
        return buffer.get(at + FLAGS) & 0xFF;
    }

    /** Returns the heartbeat flags of a frame to port 0, and 0 for any other. */
    public static int heartbeat(ByteBuffer buffer, int at) {
        return destinationPort(buffer, at) == PING_PORT ? flags(buffer, at) & (HEARTBEAT_PING | HEARTBEAT_PONG) : 0;
    }

    public static int checksum(ByteBuffer buffer, int at) {
        return buffer.getChar(at + CHECKSUM);
    }

    public static void setSequence(ByteBuffer buffer, int at, long sequence) {
        buffer.putLong(at, sequence);
    }

    static void setLength(ByteBuffer buffer, int at, int length) {
        buffer.putInt(at + LENGTH, length);
    }

    public static void setAck(ByteBuffer buffer, int at, long ack) {
        buffer.putLong(at + ACK, ack);
    }

    public static void setFlags(ByteBuffer buffer, int at, int flags) {
        buffer.put(at + FLAGS, (byte) flags);
    }

    /** Makes the path count the only extension, as in a probe and its reply. */
    public static void setPathCount(ByteBuffer buffer, int at, int paths) {
        buffer.put(at + EXTENSIONS, (byte) Extensions.NPATHS).putChar(at + EXTENSIONS + 1, (char) paths);
    }

    /** Fills in the Internet checksum of the header. Call it after every other change. */
    public static void seal(ByteBuffer buffer, int at) {
        buffer.putChar(at + CHECKSUM, (char) 0);
        buffer.putChar(at + CHECKSUM, (char) ~sum(buffer, at));
    }

    /** Checks the length and the checksum, where 0 means none. A transport does this before it allocates. */
    public static void check(ByteBuffer buffer, int at) throws ProtocolViolation {
        int length = length(buffer, at);
        if (length < 0 || length > MAX_PAYLOAD) {
            throw new ProtocolViolation("a frame's length, " + Integer.toUnsignedString(length)
                    + ", is above the limit of " + MAX_PAYLOAD + " bytes");
        }
        if (checksum(buffer, at) != 0 && sum(buffer, at) != 0xFFFF) {
            throw new ProtocolViolation("a header's checksum is wrong");
        }
    }

    private static int sum(ByteBuffer buffer, int at) {
        long sum = 0;
        for (int i = 0; i < BYTES; i += Integer.BYTES) {
            sum += Integer.toUnsignedLong(buffer.getInt(at + i));
        }
        while (sum > 0xFFFF) {
            sum = (sum & 0xFFFF) + (sum >>> 16);
        }
        return (int) sum;
    }
}
