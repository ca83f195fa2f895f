package io.rds4j.core.buffer;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A share of the pool, counted in whole chunks so that the figure is the memory really held. Thread-safe.
 *
 * <p>A budget that follows the JVM also holds no more direct memory than is still free. So the first gets at most half,
 * the next half of the rest, and so on. Whatever is free, it may hold a small minimum, which is then on the heap.
 */
public final class Budget {
    /** The least that the minimum can be. Use below half of it needs no look at the JVM. */
    public static final int LEAST_MINIMUM_BYTES = 64 << 10;

    /** The minimums of all nodes together, in one direction. */
    private static final long ALL_MINIMUMS_BYTES = DirectMemory.defaultLimit(16 << 20, 12);

    private final ChunkPool pool;
    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final Runnable onChange;
    private final @Nullable Runnable onShortage;

    /** Makes a budget with a fixed limit. {@code onChange} runs after each take and release, under the caller's locks. */
    public Budget(ChunkPool pool, long limit, Runnable onChange) {
        this(pool, limit, onChange, null);
    }

    /**
     * Makes a budget that follows the JVM, unless {@code onShortage} is null. That runs when the JVM's memory holds the
     * budget back. Nothing signals the end of a shortage, so the owner must look again later.
     */
    public Budget(ChunkPool pool, long limit, Runnable onChange, @Nullable Runnable onShortage) {
        this.pool = pool;
        this.limit = limit;
        this.onChange = onChange;
        this.onShortage = onShortage;
    }

    /** Returns the limit as it was set. */
    public long limit() {
        return limit;
    }

    /** Returns the limit that the JVM's memory allows now. */
    public long currentLimit() {
        return onShortage == null ? limit : currentLimit(used.get(), onShortage);
    }

    public long used() {
        return used.get();
    }

    /** Says whether a chunk fits. Below the minimum any chunk does, so that the longest datagram can always pass. */
    public boolean hasRoom(int size) {
        long held = used.get();
        return held + size <= limit
                && (onShortage == null
                        || held < LEAST_MINIMUM_BYTES
                        || held < minimum()
                        || held + size <= currentLimit(held + size, onShortage));
    }

    /** Says whether a chunk fits in the limit as it was set, whatever the JVM has free. It may then be on the heap. */
    public boolean isWithinLimit(int size) {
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

    private long currentLimit(long wanted, Runnable shortage) {
        long fair = fairShare();
        if (fair < limit && wanted > fair / 2) {
            ChunkPool.reclaim();
            fair = fairShare();
            if (pool.obtainableBytes() < minimum()) {
                DirectMemory.requestCollection();
            }
            if (wanted > Math.max(minimum(), fair) / 2) {
                shortage.run();
            }
        }
        return Math.min(limit, Math.max(minimum(), fair));
    }

    private long fairShare() {
        return (used.get() + pool.obtainableBytes()) / 2;
    }

    private static long minimum() {
        return Math.max(LEAST_MINIMUM_BYTES, ChunkPool.shareOf(ALL_MINIMUMS_BYTES));
    }
}
