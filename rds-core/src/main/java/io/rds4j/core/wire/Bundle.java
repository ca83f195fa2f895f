package io.rds4j.core.wire;

import java.nio.ByteBuffer;

/**
 * A frame of several small datagrams between one pair of ports, which only rds4j nodes exchange. Their sequences run up
 * to the header's. A frame whose padding is 0 is a bundle of one, so a frame can grow into a bundle in place.
 *
 * <pre>
 * header: 26 datagrams after the first (2)   28 length of the first (2)
 * payload: the first datagram, and then for each other:  length (2)  datagram
 * </pre>
 */
public final class Bundle {
    /** With its header, a bundle fits one SEND and fills whole packets. */
    public static final int MOST_BYTES = 4096 - Header.BYTES;

    public static final int PREFIX_BYTES = Character.BYTES;

    private static final int OTHERS = 26;
    private static final int FIRST_LENGTH = 28;

    private Bundle() {}

    /** Returns the number of datagrams in a frame from an rds4j node. */
    public static int count(ByteBuffer buffer, int at) {
        return 1 + buffer.getChar(at + OTHERS);
    }

    public static int firstLength(ByteBuffer buffer, int at) {
        return count(buffer, at) == 1 ? Header.length(buffer, at) : buffer.getChar(at + FIRST_LENGTH);
    }

    public static long firstSequence(ByteBuffer buffer, int at) {
        return Header.sequence(buffer, at) - count(buffer, at) + 1;
    }

    /** Returns the bytes of all its datagrams together. */
    public static int datagramBytes(ByteBuffer buffer, int at) {
        return Header.length(buffer, at) - PREFIX_BYTES * (count(buffer, at) - 1);
    }

    /** Rewrites a header for the datagrams that now follow it, up to {@code end}. */
    public static void update(ByteBuffer buffer, int at, int end, long lastSequence, int count, int firstLength) {
        Header.setSequence(buffer, at, lastSequence);
        Header.setLength(buffer, at, end - at - Header.BYTES);
        buffer.putInt(at + OTHERS, (count - 1) << Character.SIZE | firstLength);
    }

    /** Checks a whole frame from an rds4j node, and returns its {@link #count}. */
    public static int check(ByteBuffer buffer, int at) throws ProtocolViolation {
        int count = count(buffer, at);
        if (count == 1) {
            return 1;
        }
        if (Header.length(buffer, at) > MOST_BYTES
                || !mayCarry(Header.sourcePort(buffer, at), Header.destinationPort(buffer, at))
                || !Extensions.isEmpty(buffer, at)) {
            throw new ProtocolViolation("a bundle is too long, or has a ping or an extension");
        }
        int end = at + Header.frameBytes(buffer, at);
        int next = at + Header.BYTES + firstLength(buffer, at);
        int seen = 1;
        for (; next + PREFIX_BYTES <= end; seen++) {
            next += PREFIX_BYTES + buffer.getChar(next);
        }
        if (next != end || seen != count) {
            throw new ProtocolViolation("the lengths in a bundle do not add up");
        }
        return count;
    }

    public static boolean mayCarry(int sourcePort, int destinationPort) {
        return sourcePort != Header.PING_PORT && destinationPort != Header.PING_PORT;
    }

    /** Visits each datagram of a valid frame. Stops, and returns false, if the visitor returns false. */
    public static boolean visit(ByteBuffer buffer, int at, Visitor visitor) {
        int from = at + Header.BYTES;
        int length = firstLength(buffer, at);
        for (long sequence = firstSequence(buffer, at); visitor.visit(sequence, from, length); sequence++) {
            if (sequence == Header.sequence(buffer, at)) {
                return true;
            }
            from += length + PREFIX_BYTES;
            length = buffer.getChar(from - PREFIX_BYTES);
        }
        return false;
    }

    /** Returns the room that {@link #spread} needs. */
    public static int spreadBytes(ByteBuffer buffer, int at) {
        return datagramBytes(buffer, at) + count(buffer, at) * Header.BYTES;
    }

    /** Appends each datagram as a frame of its own, and returns where the last starts. */
    public static int spread(ByteBuffer buffer, int at, ByteBuffer out) {
        int[] last = {0};
        visit(buffer, at, (sequence, from, length) -> {
            last[0] = Header.put(
                    out,
                    sequence,
                    length,
                    Header.sourcePort(buffer, at),
                    Header.destinationPort(buffer, at),
                    Header.flags(buffer, at));
            out.put(buffer.slice(from, length));
            return true;
        });
        return last[0];
    }

    /** Looks at one datagram, and returns whether to go on. */
    public interface Visitor {
        boolean visit(long sequence, int from, int length);
    }
}
