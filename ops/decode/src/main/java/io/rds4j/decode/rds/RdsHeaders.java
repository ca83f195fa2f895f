package io.rds4j.decode.rds;

import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Extensions;
import io.rds4j.core.wire.Header;
import io.rds4j.decode.packet.InternetChecksum;
import java.nio.ByteBuffer;

/**
 * Tests on 48 bytes that may be an RDS header. RDS has no magic number, so a header is recognised by its field values.
 */
final class RdsHeaders {
    static final int CREDIT_AT = 25;
    private static final int PADDING_AT = 26;

    private RdsHeaders() {}

    static boolean hasLegalLength(ByteBuffer bytes, int at) {
        return Integer.compareUnsigned(Header.length(bytes, at), Header.MAX_PAYLOAD) <= 0;
    }

    /** A checksum of 0 means none, and passes. */
    static boolean passesChecksum(ByteBuffer bytes, int at) {
        return Header.checksum(bytes, at) == 0
                || InternetChecksum.sum(bytes, at, Header.BYTES, 0) == InternetChecksum.RIGHT;
    }

    static boolean isUnsequenced(ByteBuffer bytes, int at) {
        return Header.flags(bytes, at) == Header.CONG_BITMAP;
    }

    /** Whether a sequenced frame has a flag that means nothing on it. A heartbeat is a ping or a pong, never both. */
    static boolean hasUnknownFlags(ByteBuffer bytes, int at) {
        int known = Header.ACK_REQUIRED | Header.RETRANSMITTED | Header.MORE_EXTENSIONS;
        int heartbeat = Header.heartbeat(bytes, at);
        return (Header.flags(bytes, at) & ~known) != (Integer.bitCount(heartbeat) == 1 ? heartbeat : 0);
    }

    /** Whether it is the frame that carries only an ack over verbs. */
    static boolean isAckOnly(ByteBuffer bytes, int at) {
        return Header.sequence(bytes, at) == 0
                && Header.length(bytes, at) == 0
                && Header.ports(bytes, at) == 0
                && !isUnsequenced(bytes, at);
    }

    /** Whether a sender might have written this as a message, a map or a control frame. The checksum is not looked at. */
    static boolean isPlausible(ByteBuffer bytes, int at) {
        if ((bytes.getInt(at + PADDING_AT) != 0 && !isBundle(bytes, at)) || !hasLegalLength(bytes, at)) return false;
        boolean shaped = isUnsequenced(bytes, at)
                ? Header.sequence(bytes, at) == 0
                        && Header.ports(bytes, at) == 0
                        && Header.length(bytes, at) <= CongestionMap.BYTES
                : !hasUnknownFlags(bytes, at)
                        && Header.sequence(bytes, at) > 0
                        && (Header.ports(bytes, at) != 0 || Header.heartbeat(bytes, at) != 0);
        return shaped && hasOnlyKnownExtensions(bytes, at);
    }

    private static boolean isBundle(ByteBuffer bytes, int at) {
        return Bundle.count(bytes, at) > 1
                && !isUnsequenced(bytes, at)
                && Header.length(bytes, at) <= Bundle.MOST_BYTES
                && Bundle.firstLength(bytes, at) <= Bundle.datagramBytes(bytes, at);
    }

    private static boolean hasOnlyKnownExtensions(ByteBuffer bytes, int at) {
        int i = Header.EXTENSIONS;
        while (i < Header.BYTES && Extensions.bodyBytes(bytes.get(at + i)) > 0) {
            i += 1 + Extensions.bodyBytes(bytes.get(at + i));
        }
        while (i < Header.BYTES && bytes.get(at + i) == 0) i++;
        return i == Header.BYTES;
    }
}
