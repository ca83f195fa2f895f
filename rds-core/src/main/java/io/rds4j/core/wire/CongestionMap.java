package io.rds4j.core.wire;

import io.rds4j.core.concurrent.BitMap;
import java.nio.ByteBuffer;

/** The frame that lists a node's congested ports: flags 0x01 and exactly 8192 bytes, one bit for each port. */
public final class CongestionMap {
    public static final int PORTS = 1 << 16;
    public static final int BYTES = PORTS / Byte.SIZE;

    private CongestionMap() {}

    public static boolean matches(ByteBuffer buffer, int at) {
        return Header.flags(buffer, at) == Header.CONG_BITMAP && Header.length(buffer, at) == BYTES;
    }

    /** Returns whether the map in this frame has no bit set. */
    public static boolean isClear(ByteBuffer buffer, int at) {
        for (int i = 0; i < BYTES; i += Long.BYTES) {
            if (buffer.getLong(at + Header.BYTES + i) != 0) {
                return false;
            }
        }
        return true;
    }

    /** Appends a map frame. */
    public static void put(ByteBuffer out, BitMap ports) {
        Header.put(out, 0, BYTES, 0, 0, Header.CONG_BITMAP);
        ports.writeTo(out, out.position());
        out.position(out.position() + BYTES);
    }
}
