package io.rds4j.rpc.chunk;

/**
 * What one end of a connection allows.
 *
 * @param threshold bulk items of at least this many bytes go in chunks. With 0 none does.
 * @param maxReadChunks the most read chunks to send in a call, that of a long call included. Linux restores an item's padding only if a call has one read chunk.
 * @param maxMessage the most bytes in a call or a reply, with its chunks
 */
public record ChunkLimits(int threshold, int maxReadChunks, int maxMessage) {
    public static final int LARGEST_MESSAGE = 1 << 30;

    /** The most chunks in one list. */
    public static final int MAX_CHUNKS = 64;

    /** The most segments in one chunk, and in the whole read list. */
    public static final int MAX_SEGMENTS = 1024;

    public ChunkLimits {
        if (threshold < 0) {
            throw new IllegalArgumentException("the chunk threshold must not be negative: " + threshold);
        }
        if (maxReadChunks < 1 || maxReadChunks > MAX_CHUNKS) {
            throw new IllegalArgumentException("read chunks must be from 1 to " + MAX_CHUNKS + ": " + maxReadChunks);
        }
        if (maxMessage < 1 || maxMessage > LARGEST_MESSAGE) {
            throw new IllegalArgumentException("the largest message must be from 1 byte to 1 GiB: " + maxMessage);
        }
    }
}
