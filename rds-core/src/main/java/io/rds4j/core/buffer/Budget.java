package io.rds4j.core.buffer;

import io.rds4j.core.concurrent.Threads;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A share of the pool, counted in whole chunks so that the figure is the memory really held. Thread-safe.
 *
 * <p>A budget that follows the JVM also holds no more direct memory than is still free. So the first gets at most half,
 * the next half of the rest, and so on. Whatever is free, it may hold a small minimum, which is then on the heap.
 */
public final class Budget implements ChunkSource {
    /** The least that the minimum can be. Use below half of it needs no look at the JVM. */
    public static final int LEAST_MINIMUM_BYTES = 64 << 10;

    /** The minimums of all nodes together, in one direction. */
    private static final long ALL_MINIMUMS_BYTES = DirectMemory.defaultLimit(16 << 20, 12);

    private final ChunkPool pool;
    private final long limit;

    /** What is in use, and what is free in its caches. */
    private final AtomicLong charged = new AtomicLong();

    private final Runnable onChange;
    private final @Nullable Runnable onShortage;
    private volatile boolean caching = true;
    private volatile long resumeCachingAt;

    /** Makes a budget with a fixed limit. {@code onChange} runs after each take and release that no cache serves, under the caller's locks. */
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
        return onShortage == null ? limit : currentLimit(charged.get(), onShortage);
    }

    /** Returns what is in use, which leaves out the free chunks in its caches. */
    public long used() {
        long cached = pool.cachedBytes(this);
        return Math.max(0, charged.get() - cached);
    }

    /** Says whether a chunk fits. Below the minimum any chunk does, so that the longest datagram can always pass. */
    public boolean hasRoom(int size) {
        if (fits(size)) {
            return true;
        }
        suspendCaching();
        return fits(size);
    }

    /** Empties its caches and keeps them empty, so that {@code onChange} hears of every release, until its use has halved. */
    public void suspendCaching() {
        if (caching) {
            resumeCachingAt = used() / 2;
            caching = false;
            pool.drainCaches();
        }
    }

    boolean isCaching() {
        return caching;
    }

    private boolean fits(int size) {
        long held = charged.get();
        return held + size <= limit
                && (onShortage == null
                        || held < LEAST_MINIMUM_BYTES
                        || held < minimum()
                        || held + size <= currentLimit(held + size, onShortage));
    }

    /** Says whether a chunk fits in the limit as it was set, whatever the JVM has free. It may then be on the heap. */
    public boolean isWithinLimit(int size) {
        return charged.get() + size <= limit;
    }

    /** Takes a chunk even past the limit. A caller that can refuse asks {@link #hasRoom} first. */
    @Override
    public Chunk take(int size) {
        Chunk chunk = pool.take(size);
        charged.addAndGet(chunk.capacity());
        onChange.run();
        return chunk;
    }

    @Override
    public void release(Chunk chunk) {
        uncharge(chunk);
        pool.release(chunk);
        if (!caching && charged.get() <= resumeCachingAt) {
            caching = true;
        }
        onChange.run();
    }

    /** Counts memory that is held outside the pool, or with a negative count, that no longer is. */
    public void charge(long bytes) {
        charged.addAndGet(bytes);
    }

    void uncharge(Chunk chunk) {
        charged.addAndGet(-chunk.capacity());
    }

    void onChange() {
        onChange.run();
    }

    private long currentLimit(long wanted, Runnable shortage) {
        return Threads.isVirtual() ? Threads.pinned(() -> measure(wanted, shortage)) : measure(wanted, shortage);
    }

    private long measure(long wanted, Runnable shortage) {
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
        return FairShare.limit(charged.get(), pool.obtainableBytes());
    }

    private static long minimum() {
        return Math.max(LEAST_MINIMUM_BYTES, ChunkPool.shareOf(ALL_MINIMUMS_BYTES));
    }
}
