package io.rds4j.rpc.rdma;

import java.nio.ByteBuffer;

/**
 * The word that our ends put after RFC 8797's private data, where others ignore it. From a client it is how deep in handlers its calls are
 * made. From a server it is the first credits: with the standard's one, a slow first call would hold up all the others.
 */
final class PrivateDataWord {
    private static final int MARK = 0x5244_534b; // "RDSK"
    private static final int OFFSET = 8;
    private static final int END = OFFSET + 2 * Integer.BYTES;

    private PrivateDataWord() {}

    /** A word of 0 is left out. */
    static byte[] append(byte[] standard, int word) {
        return word == 0
                ? standard
                : ByteBuffer.allocate(END)
                        .put(standard)
                        .putInt(MARK)
                        .putInt(word)
                        .array();
    }

    static int read(byte[] privateData) {
        ByteBuffer data = ByteBuffer.wrap(privateData);
        return privateData.length >= END && data.getInt(OFFSET) == MARK ? data.getInt(OFFSET + Integer.BYTES) : 0;
    }
}
