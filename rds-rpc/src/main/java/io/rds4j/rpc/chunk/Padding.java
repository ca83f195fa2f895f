package io.rds4j.rpc.chunk;

/** XDR's alignment. */
public final class Padding {
    private Padding() {}

    /** Rounds a length up to a multiple of 4. */
    public static long padded(long length) {
        return (length + 3) & ~3L;
    }

    /** Returns whether a chunk's length matches an item's. Some senders count the padding. */
    public static boolean holds(int total, int length) {
        return total == length || total == padded(length);
    }
}
