package io.rds4j.rpc.chunk;

import java.nio.ByteBuffer;

/**
 * What each end says when it connects or accepts (RFC 8797).
 *
 * @param sendSize the largest SEND that it makes: a multiple of 1 KiB, up to 256 KiB
 * @param receiveSize the largest that it takes
 */
public record PrivateData(boolean acceptsInvalidate, int sendSize, int receiveSize) {
    /** What a peer that says nothing means. */
    public static final PrivateData DEFAULT = new PrivateData(false, 1024, 1024);

    private static final int MAGIC = 0xf6ab0e18;
    private static final int VERSION = 1;
    private static final int BYTES = 8;
    private static final int UNIT = 1024;

    public PrivateData {
        checkSize(sendSize);
        checkSize(receiveSize);
    }

    public static boolean isPresent(byte[] data) {
        return data.length >= BYTES && ByteBuffer.wrap(data).getInt() == MAGIC && data[4] == VERSION;
    }

    /** Reads a peer's data, which may be missing, unknown, or followed by more. */
    public static PrivateData read(byte[] data) {
        return isPresent(data) ? new PrivateData((data[5] & 1) != 0, size(data[6]), size(data[7])) : DEFAULT;
    }

    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putInt(MAGIC)
                .put((byte) VERSION)
                .put((byte) (acceptsInvalidate ? 1 : 0))
                .put((byte) (sendSize / UNIT - 1))
                .put((byte) (receiveSize / UNIT - 1))
                .array();
    }

    /** Returns the largest SEND from this end to another, with its transport header. */
    public int inlineLimitTo(PrivateData receiver) {
        return Math.min(sendSize, receiver.receiveSize);
    }

    private static int size(byte code) {
        return (Byte.toUnsignedInt(code) + 1) * UNIT;
    }

    private static void checkSize(int size) {
        if (size < UNIT || size > 256 * UNIT || size % UNIT != 0) {
            throw new IllegalArgumentException("an inline size must be a multiple of 1 KiB, up to 256 KiB: " + size);
        }
    }
}
