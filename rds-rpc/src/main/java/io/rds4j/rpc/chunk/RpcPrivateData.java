package io.rds4j.rpc.chunk;

import java.nio.ByteBuffer;

/**
 * The RDMA-CM private data that each end sends when it connects or accepts (RFC 8797).
 *
 * @param sendSize the largest SEND that it makes: a multiple of 1 KiB, up to 256 KiB
 * @param receiveSize the largest that it takes
 */
public record RpcPrivateData(boolean acceptsInvalidate, int sendSize, int receiveSize) {
    /** The values of a peer that sends no private data. */
    public static final RpcPrivateData DEFAULT = new RpcPrivateData(false, 1024, 1024);

    private static final int MAGIC = 0xf6ab0e18;
    private static final int VERSION = 1;
    private static final int BYTES = 8;
    private static final int UNIT = 1024;

    public RpcPrivateData {
        checkSize(sendSize);
        checkSize(receiveSize);
    }

    public static boolean isPresent(byte[] data) {
        return find(data) >= 0;
    }

    /** Reads a peer's data, which may be missing, unknown, or among other bytes. */
    public static RpcPrivateData read(byte[] data) {
        int at = find(data);
        return at < 0 ? DEFAULT : new RpcPrivateData((data[at + 5] & 1) != 0, size(data[at + 6]), size(data[at + 7]));
    }

    /** Returns the data's offset, or -1. A transport may put its own bytes first, with any alignment (section 5.2). */
    private static int find(byte[] data) {
        ByteBuffer bytes = ByteBuffer.wrap(data);
        for (int at = 0; at + BYTES <= data.length; at++) {
            if (bytes.getInt(at) == MAGIC && data[at + 4] == VERSION) {
                return at;
            }
        }
        return -1;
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
    public int inlineLimitTo(RpcPrivateData receiver) {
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
