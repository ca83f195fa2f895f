package io.rds4j.core.buffer;

import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.Threads;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node's memory for frames, in sizes that double from 1 KiB to 1 MiB, and one more for a kernel's longest datagram.
 * Chunks are kept for reuse, because only the garbage collector can free them, and a node that allocates nothing seldom
 * runs it. Thread-safe.
 *
 * <p>Chunks are direct while the JVM has {@link DirectMemory} to spare, and otherwise on the heap. So a read, an
 * acknowledgement or a handshake never waits for memory that a queue or the application holds. A {@link Budget} keeps
 * queues from growing meanwhile.
 *
 * <p>RPC borrows direct chunks of up to 1 GiB with {@link #tryTakeDirect}. No node keeps those: they return to the
 * {@link SpareChunks} of the JVM.
 */
public final class ChunkPool implements ChunkSource, AutoCloseable {
    /** The size that a growing queue settles on, and that one read fills: large, yet within a core's cache. */
    public static final int BULK_BYTES = 256 << 10;

    /** The number of sizes that a node uses. */
    static final int SIZES = 12;

    /** Above a node's sizes, each power of two is cut into this many, so that at most a fifth of a chunk is wasted. */
    private static final int SIZES_PER_DOUBLING = 4;

    private static final int LARGE_SHIFT = 20;

    /** With the large sizes, which end at 1 GiB. */
    static final int ALL_SIZES = SIZES + (30 - LARGE_SHIFT) * SIZES_PER_DOUBLING;

    /** A queue of entries this long settles on twice that size, so that one write still takes several. */
    private static final int LONG_ENTRY_BYTES = 32 << 10;

    private static final int SMALLEST_SHIFT = 10;

    /** Room for a few headers, so that payloads whose size is a power of two pack without waste. */
    private static final int SLACK_BYTES = 256;

    private static final long MOST_CACHE_BYTES = 3 << 20;

    private static final long RECLAIM_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** Replaced under the class's monitor. Weak, so that a pool that is never closed is no leak. */
    private static volatile List<WeakReference<ChunkPool>> open = List.of();

    private static volatile long reclaimedAt = System.nanoTime() - RECLAIM_INTERVAL_NANOS;

    private final FreeChunks free = new FreeChunks();
    private volatile long mostFreeBytes;
    private volatile ChunkCache[] caches = {};

    /** Opens a pool that keeps up to this much for reuse. All pools together keep at most half the direct memory. */
    public ChunkPool(long mostFreeBytes) {
        this.mostFreeBytes = mostFreeBytes;
        HeapIo.prepare();
        list(this, true);
    }

    /** Returns the size to take after {@code previous} is full. Growth keeps a short queue small and a long one fast. */
    public static int nextSize(@Nullable Chunk previous, int needed) {
        int settled = needed < LONG_ENTRY_BYTES ? BULK_BYTES : 2 * BULK_BYTES;
        int grown = previous == null ? 0 : Math.min(settled, (previous.capacity() - SLACK_BYTES) * 4);
        return capacity(sizeIndex(Math.max(grown, needed)));
    }

    /**
     * Takes an empty chunk of at least this size. It may hold old bytes. It does not wait for the collector to free
     * direct memory, and fails only if the heap is full too.
     */
    @Override
    public Chunk take(int size) {
        int index = sizeIndex(size);
        Chunk chunk = free.poll(index);
        return chunk != null ? chunk : Threads.isVirtual() ? Threads.pinned(() -> obtain(index)) : obtain(index);
    }

    @Override
    public void release(Chunk chunk) {
        chunk.reset();
        if (!chunk.bytes.isDirect()) {
            SpareChunks.ON_HEAP.add(chunk);
        } else if (!free.offer(chunk, keepBytes())) {
            SpareChunks.DIRECT.add(chunk);
        }
    }

    /**
     * Takes a direct chunk of at least this size for no node, or returns null if the JVM has none to give now. It may hold
     * old bytes. It does not wait.
     *
     * @param leaveFreeBytes the direct memory that a new chunk must leave available
     */
    public static @Nullable Chunk tryTakeDirect(int size, long leaveFreeBytes) {
        int index = sizeIndex(size);
        Chunk chunk = SpareChunks.DIRECT.poll(index);
        if (chunk != null) {
            return chunk;
        }
        long missingBytes = capacity(index) + leaveFreeBytes - DirectMemory.available();
        if (missingBytes <= 0) {
            ByteBuffer direct = DirectMemory.tryAllocate(capacity(index));
            return direct == null ? null : new Chunk(direct);
        }
        for (int larger = index + 1; larger < ALL_SIZES; larger++) {
            if ((chunk = SpareChunks.DIRECT.poll(larger)) != null) {
                return chunk;
            }
        }
        if (SpareChunks.DIRECT.bytes(ALL_SIZES) >= missingBytes) {
            // Dropping the smaller chunks keeps the same ones from causing a second collection.
            for (int smaller = 0; smaller < index; smaller++) {
                while (SpareChunks.DIRECT.poll(smaller) != null) {}
            }
            DirectMemory.onDiscarded();
        }
        DirectMemory.requestCollection();
        return null;
    }

    /** Takes back a chunk from {@link #tryTakeDirect}. It never throws. */
    public static void releaseDirect(Chunk chunk) {
        chunk.reset();
        SpareChunks.DIRECT.add(chunk);
    }

    /** Makes a cache in front of this pool, or of one of its budgets. It lasts until the pool is closed. */
    public synchronized ChunkCache newCache(@Nullable Budget budget) {
        ChunkCache cache = new ChunkCache(this, budget);
        caches = Stream.concat(Stream.of(caches), Stream.of(cache)).toArray(ChunkCache[]::new);
        return cache;
    }

    /** Returns how much one cache may hold. Together they hold at most a quarter of what the pool may keep. */
    long cacheBytes() {
        return Math.min(MOST_CACHE_BYTES, keepBytes() / 4 / caches.length);
    }

    long cachedBytes(Budget budget) {
        long bytes = 0;
        for (ChunkCache cache : caches) {
            bytes += cache.bytesOf(budget);
        }
        return bytes;
    }

    void drainCaches() {
        for (ChunkCache cache : caches) {
            cache.drain();
        }
    }

    /** Gives up every free chunk, and those that are released later. */
    @Override
    public void close() {
        mostFreeBytes = 0;
        list(this, false);
        drainCaches();
        shed(0);
        DirectMemory.onDiscarded();
    }

    /** Returns the direct memory that this pool could hand out now. */
    long obtainableBytes() {
        return free.bytes() + SpareChunks.DIRECT.bytes(SIZES) + DirectMemory.available();
    }

    /** Returns one pool's even share of an amount. */
    static long shareOf(long bytes) {
        return bytes / Math.max(1, open.size());
    }

    /** Makes every pool's free chunks available to the others, and to the collector. */
    static void reclaim() {
        long now = System.nanoTime();
        if (now - reclaimedAt >= RECLAIM_INTERVAL_NANOS) {
            reclaimedAt = now;
            reclaimNow();
        }
    }

    static void reclaimNow() {
        List<WeakReference<ChunkPool>> pools = open;
        for (int i = 0; i < pools.size(); i++) { // No iterator: this must work on a full heap.
            ChunkPool pool = pools.get(i).get();
            if (pool != null) {
                pool.drainCaches();
                pool.shed(0);
            }
        }
    }

    private static synchronized void list(ChunkPool pool, boolean isOpen) {
        List<WeakReference<ChunkPool>> pools = new ArrayList<>(open);
        pools.removeIf(listed -> listed.refersTo(null) || listed.refersTo(pool));
        if (isOpen) {
            pools.add(new WeakReference<>(pool));
        }
        open = pools;
    }

    private Chunk obtain(int index) {
        int capacity = capacity(index);
        shed(keepBytes() - capacity); // Or sizes that are no longer used would keep out those that are.
        if (DirectMemory.available() < capacity) {
            reclaim();
        }
        Chunk chunk = SpareChunks.DIRECT.poll(index);
        if (chunk != null) {
            return chunk;
        }
        HeapIo.prepare();
        ByteBuffer direct = DirectMemory.tryAllocate(capacity);
        if (direct != null) {
            return new Chunk(direct);
        }
        chunk = SpareChunks.ON_HEAP.poll(index);
        return chunk != null ? chunk : new Chunk(ByteBuffer.allocate(capacity));
    }

    private long keepBytes() {
        return Math.min(mostFreeBytes, shareOf(DirectMemory.limit() / 2));
    }

    private void shed(long downToBytes) {
        for (int index = SIZES - 1; index >= 0 && free.bytes() > downToBytes; ) {
            Chunk chunk = free.poll(index);
            if (chunk == null) {
                index--;
            } else {
                SpareChunks.DIRECT.add(chunk);
            }
        }
    }

    static int sizeIndex(int size) {
        if (size > capacity(SIZES - 1)) {
            int power = Integer.highestOneBit(size - 1);
            int doublings = Integer.numberOfTrailingZeros(power) - LARGE_SHIFT;
            return SIZES + doublings * SIZES_PER_DOUBLING + (size - 1 - power) / (power / SIZES_PER_DOUBLING);
        }
        int units = (Math.max(1, size - SLACK_BYTES) - 1) >>> SMALLEST_SHIFT;
        return Integer.SIZE - Integer.numberOfLeadingZeros(units);
    }

    static int capacity(int index) {
        if (index >= SIZES) {
            int power = 1 << (LARGE_SHIFT + (index - SIZES) / SIZES_PER_DOUBLING);
            return power + ((index - SIZES) % SIZES_PER_DOUBLING + 1) * (power / SIZES_PER_DOUBLING);
        }
        return Math.min(1 << (SMALLEST_SHIFT + index), RdsSocket.MAX_RECEIVE_BYTES) + SLACK_BYTES;
    }
}
