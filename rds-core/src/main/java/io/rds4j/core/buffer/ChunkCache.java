package io.rds4j.core.buffer;

import org.jspecify.annotations.Nullable;

/**
 * A few free chunks for one I/O loop, in front of the node's pool or of a budget. With it, steady traffic locks and writes
 * nothing that loops share. A budget's chunks stay charged while they are here, so the budget empties its caches when it
 * runs short. A chunk may be released to another cache of the same budget than it came from. Thread-safe.
 */
public final class ChunkCache implements ChunkSource {
    /** Larger chunks may fill only three quarters of a cache, so that they never keep out the small ones. */
    private static final int SMALL_BYTES = 17 << 10;

    private final FreeChunks free = new FreeChunks();
    private final ChunkPool pool;
    private final @Nullable Budget budget;

    ChunkCache(ChunkPool pool, @Nullable Budget budget) {
        this.pool = pool;
        this.budget = budget;
    }

    @Override
    public Chunk take(int size) {
        Chunk chunk = free.poll(ChunkPool.sizeIndex(size));
        return chunk != null ? chunk : behind().take(size);
    }

    @Override
    public void release(Chunk chunk) {
        chunk.reset();
        long most = isSuspended() || !chunk.bytes.isDirect() ? 0 : pool.cacheBytes();
        if (!free.offer(chunk, chunk.capacity() <= SMALL_BYTES ? most : most / 4 * 3)) {
            behind().release(chunk);
        } else if (budget != null && isSuspended()) {
            drain(); // The budget emptied this cache just before the offer.
            budget.onChange();
        }
    }

    /** Returns the bytes here that are charged to a budget. */
    long bytesOf(Budget owner) {
        return owner.equals(budget) ? free.bytes() : 0;
    }

    /** Gives every chunk back to the pool. */
    void drain() {
        for (int index = 0; index < ChunkPool.SIZES; index++) {
            for (Chunk chunk; (chunk = free.poll(index)) != null; pool.release(chunk)) {
                if (budget != null) {
                    budget.uncharge(chunk);
                }
            }
        }
    }

    private boolean isSuspended() {
        return budget != null && !budget.isCaching();
    }

    private ChunkSource behind() {
        return budget != null ? budget : pool;
    }
}
