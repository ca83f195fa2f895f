package io.rds4j.core.buffer;

import java.util.concurrent.atomic.AtomicLong;

/** A share of the pool, counted in whole chunks so that the figure is the memory really held. Thread-safe. */
public final class Budget {
    private final ChunkPool pool;
    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final Runnable onChange;

    /** Makes a budget. {@code onChange} runs after each take and release, under the caller's locks. */
    public Budget(ChunkPool pool, long limit, Runnable onChange) {
        this.pool = pool;
        this.limit = limit;
        this.onChange = onChange;
    }

    public long limit() {
        return limit;
    }

    public long used() {
        return used.get();
    }

    public boolean hasRoom(int size) {
        return used.get() + size <= limit;
    }

    /** Takes a chunk even past the limit. A caller that can refuse asks {@link #hasRoom} first. */
    public Chunk take(int size) {
        Chunk chunk = pool.take(size);
        used.addAndGet(chunk.capacity());
        onChange.run();
        return chunk;
    }

    public void release(Chunk chunk) {
        used.addAndGet(-chunk.capacity());
        pool.release(chunk);
        onChange.run();
    }
}
