package io.rds4j.core.wire;

import io.rds4j.RdmaCookie;
import java.nio.ByteBuffer;

/**
 * The entries among a header's 16 bytes of extensions. Each entry is a type and a body whose length the type implies.
 */
public final class Extensions {
    /** The key of a region that was read or written before this datagram. */
    public static final int RDMA = 2;

    /** A cookie for the receiver: its key, and then its address. */
    public static final int RDMA_DEST = 3;

    /** The length of that read or write (4), its direction (1) and padding. */
    public static final int RDMA_BYTES = 4;

    public static final int NPATHS = 5;

    /** By type. An unknown type has no known length, so nothing after it can be read. */
    private static final int[] BODY_BYTES = {0, 4, 4, 8, 8, 2, 4, 4, 1, 8};

    private Extensions() {}

    public static boolean isEmpty(ByteBuffer buffer, int header) {
        return buffer.get(header + Header.EXTENSIONS) == 0;
    }

    /** Returns the size of an entry's body, or 0 for a type that we do not know. */
    public static int bodyBytes(int type) {
        return type >= 0 && type < BODY_BYTES.length ? BODY_BYTES[type] : 0;
    }

    /** Returns where the body of an entry is, or -1. */
    public static int find(ByteBuffer buffer, int header, int wanted) {
        for (int at = header + Header.EXTENSIONS, end = header + Header.BYTES; at < end; ) {
            int type = buffer.get(at++) & 0xFF;
            if (type == 0 || type >= BODY_BYTES.length || at + BODY_BYTES[type] > end) {
                break;
            }
            if (type == wanted) {
                return at;
            }
            at += BODY_BYTES[type];
        }
        return -1;
    }

    /** Reads the body of an {@link #RDMA_DEST}. */
    public static RdmaCookie cookie(ByteBuffer buffer, int body) {
        return new RdmaCookie(Long.rotateLeft(buffer.getLong(body), Integer.SIZE));
    }

    /** Makes a cookie the only entry. */
    public static void setCookie(ByteBuffer buffer, int header, RdmaCookie cookie) {
        int at = header + Header.EXTENSIONS;
        buffer.put(at, (byte) RDMA_DEST).putLong(at + 1, Long.rotateLeft(cookie.value(), Integer.SIZE));
    }

    /** Makes a used key the only entry. */
    public static void setUsedKey(ByteBuffer buffer, int header, int key) {
        buffer.put(header + Header.EXTENSIONS, (byte) RDMA).putInt(header + Header.EXTENSIONS + 1, key);
    }
}
