package io.rds4j.decode.packet;

import java.nio.ByteBuffer;

/** The one's-complement sum behind the checksums of IPv4, UDP, TCP and RDS. */
public final class InternetChecksum {
    /** The sum of bytes that include their right checksum. */
    public static final int RIGHT = 0xFFFF;

    private InternetChecksum() {}

    /** Adds the bytes to {@code start}, which is not negative, and folds the result into 16 bits. */
    public static int sum(ByteBuffer bytes, int at, int length, int start) {
        long sum = start;
        int i = 0;
        for (; i + Integer.BYTES <= length; i += Integer.BYTES) sum += Integer.toUnsignedLong(bytes.getInt(at + i));
        for (; i < length; i++) sum += (bytes.get(at + i) & 0xFFL) << (i % 2 == 0 ? 8 : 0);
        while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >>> 16);
        return (int) sum;
    }

    /** The sum of what UDP and TCP borrow from the IPv4 or IPv6 header at {@code ipAt}. */
    public static int pseudoHeader(ByteBuffer packet, int ipAt, int protocol, int length) {
        return GlobalRouteHeader.version(packet, ipAt) == 4
                ? sum(packet, ipAt + 12, 8, protocol + length)
                : sum(packet, ipAt + 8, 32, protocol + length);
    }
}
