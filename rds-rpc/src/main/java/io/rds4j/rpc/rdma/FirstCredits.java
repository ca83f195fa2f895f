package io.rds4j.rpc.rdma;

import java.nio.ByteBuffer;

/**
 * The credits that our servers grant as they accept, after RFC 8797's private data, where other clients ignore them. With the
 * standard's one credit, a slow first call would hold up all the others.
 */
final class FirstCredits {
    private static final int MARK = 0x5244_534b; // "RDSK"
    private static final int OFFSET = 8;
    private static final int END = OFFSET + 2 * Integer.BYTES;

    private FirstCredits() {}

    static byte[] append(byte[] standard, int credits) {
        return ByteBuffer.allocate(END)
                .put(standard)
                .putInt(MARK)
                .putInt(credits)
                .array();
    }

    static int read(byte[] privateData) {
        ByteBuffer data = ByteBuffer.wrap(privateData);
        return privateData.length >= END && data.getInt(OFFSET) == MARK ? data.getInt(OFFSET + Integer.BYTES) : 1;
    }
}
