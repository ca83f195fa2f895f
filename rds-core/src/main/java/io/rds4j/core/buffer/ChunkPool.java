package io.rds4j.core.buffer;

import io.rds4j.core.concurrent.BriefLock;
import org.jspecify.annotations.Nullable;

/**
 * A node's off-heap memory, in sizes that double from 1 KiB to 1 MiB. Chunks are kept for reuse, because only the
 * garbage collector can free them, and a node that allocates nothing seldom runs it. Thread-safe.
 */
public final class ChunkPool {
    /** The size that a growing queue settles on, and that one read fills: large, yet within a core's cache. */
    public static final int BULK_BYTES = 256 << 10;

    /** A queue of entries this long settles on twice that size, so that one write still takes several. */
    private static final int LONG_ENTRY_BYTES = 32 << 10;

    private static final int SMALLEST_SHIFT = 10;
    private static final int SIZES = 11;

    /** Room for a few headers, so that payloads whose size is a power of two pack without waste. */
    private static final int SLACK_BYTES = 256;

    private final BriefLock lock = new BriefLock();
    private final @Nullable Chunk[] free = new Chunk[SIZES];
    private final long keepBytes;
    private long allocatedBytes;

    /** Makes a pool that lets go of free chunks rather than grow past {@code keepBytes}. */
    public ChunkPool(long keepBytes) {
        this.keepBytes = keepBytes;
    }

    /** Returns the size to take after {@code previous} is full. Growth keeps a short queue small and a long one fast. */
    public static int nextSize(@Nullable Chunk previous, int needed) {
        int settled = needed < LONG_ENTRY_BYTES ? BULK_BYTES : 2 * BULK_BYTES;
        int grown = previous == null ? 0 : Math.min(settled, (previous.capacity() - SLACK_BYTES) * 4);
        return capacity(sizeIndex(Math.max(grown, needed)));
    }

    /** Takes an empty chunk of at least this size. It may hold old bytes. */
    public Chunk take(int size) {
        int index = sizeIndex(size);
        lock.lock();
        try {
            Chunk chunk = pop(index);
            if (chunk != null) {
                return chunk;
            }
            shed(keepBytes - capacity(index));
        } finally {
            lock.unlock();
        }
        Chunk fresh = new Chunk(capacity(index));
        lock.run(() -> allocatedBytes += fresh.capacity());
        return fresh;
    }

    public void release(Chunk chunk) {
        chunk.reset();
        int index = sizeIndex(chunk.capacity());
        lock.lock();
        try {
            chunk.next = free[index];
            free[index] = chunk;
        } finally {
            lock.unlock();
        }
    }

    /** Lets go of every free chunk. */
    public void clear() {
        lock.run(() -> shed(0));
    }

    private @Nullable Chunk pop(int index) {
        Chunk chunk = free[index];
        if (chunk != null) {
            free[index] = chunk.next;
            chunk.next = null;
        }
        return chunk;
    }

    private void shed(long downToBytes) {
        for (int index = SIZES - 1; index >= 0; index--) {
            while (allocatedBytes > downToBytes && pop(index) != null) {
                allocatedBytes -= capacity(index);
            }
        }
    }

    private static int sizeIndex(int size) {
        int units = (Math.max(1, size - SLACK_BYTES) - 1) >>> SMALLEST_SHIFT;
        return Integer.SIZE - Integer.numberOfLeadingZeros(units);
    }

    private static int capacity(int index) {
        return (1 << (SMALLEST_SHIFT + index)) + SLACK_BYTES;
    }
}
