package io.rds4j.core.buffer;

import io.rds4j.core.concurrent.BriefLock;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Free chunks, in a stack for each size. Thread-safe, and no method allocates. */
final class FreeChunks {
    private final BriefLock lock = BriefLock.innermost();
    private final @Nullable Chunk[] stacks = new Chunk[ChunkPool.SIZES];

    /** Written under the lock. */
    private final AtomicLong bytes = new AtomicLong();

    long bytes() {
        return bytes.get();
    }

    /** Adds a chunk unless that would make more than {@code mostBytes}, and returns whether it did. */
    boolean offer(Chunk chunk, long mostBytes) {
        int index = ChunkPool.sizeIndex(chunk.capacity());
        lock.lock();
        try {
            if (bytes.getPlain() + chunk.capacity() > mostBytes) {
                return false;
            }
            chunk.next = stacks[index];
            stacks[index] = chunk;
            bytes.setRelease(bytes.getPlain() + chunk.capacity());
            return true;
        } finally {
            lock.unlock();
        }
    }

    @Nullable
    Chunk poll(int sizeIndex) {
        lock.lock();
        try {
            Chunk chunk = stacks[sizeIndex];
            if (chunk != null) {
                stacks[sizeIndex] = chunk.next;
                chunk.next = null;
                bytes.setRelease(bytes.getPlain() - chunk.capacity());
            }
            return chunk;
        } finally {
            lock.unlock();
        }
    }
}
