package io.rds4j.rpc.marshal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Bytes in staging memory. A long run is cut into blocks of one size, so that what one message frees fits the next, and no direct
 * memory has to wait for the collector.
 */
public final class Blocks {
    private static final int BLOCK_BYTES = 1 << 20;

    /** Longer runs get longer blocks, so that their segments still fit a transport header. */
    static final int MAX_BLOCKS = 16;

    /** Lends a buffer with position 0 and a length as its limit. */
    public interface Allocator {
        ByteBuffer allocate(int length) throws IOException;
    }

    private Blocks() {}

    private static int blockBytes(int length) {
        return Math.max(BLOCK_BYTES, Integer.highestOneBit((length - 1) / MAX_BLOCKS) * 2);
    }

    static int count(int length) {
        return (length - 1) / blockBytes(length) + 1;
    }

    static List<ByteBuffer> allocate(int length, Allocator memory) throws IOException {
        int block = blockBytes(length);
        List<ByteBuffer> blocks = new ArrayList<>();
        for (int left = length; left > 0; left -= block) {
            blocks.add(memory.allocate(Math.min(left, block)));
        }
        return blocks;
    }

    /** Returns a copy of a buffer's remaining bytes. Its position stays. */
    public static List<ByteBuffer> copyOf(ByteBuffer bytes, Allocator memory) throws IOException {
        List<ByteBuffer> blocks = allocate(bytes.remaining(), memory);
        int at = bytes.position();
        for (ByteBuffer block : blocks) {
            block.put(0, bytes, at, block.limit());
            at += block.limit();
        }
        return blocks;
    }

    /** Fills a buffer from the start of some blocks, and returns it flipped. */
    static ByteBuffer drain(List<ByteBuffer> blocks, ByteBuffer into) {
        for (ByteBuffer block : blocks) {
            into.put(block.slice(block.position(), Math.min(block.remaining(), into.remaining())));
        }
        return into.flip();
    }
}
