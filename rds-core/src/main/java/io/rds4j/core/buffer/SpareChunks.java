package io.rds4j.core.buffer;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Chunks that no pool keeps. They are weakly reachable: any pool may reuse them, until a collection frees them for
 * whoever else needs the memory. Thread-safe. A race may drop some early, which is harmless.
 */
final class SpareChunks {
    static final SpareChunks DIRECT = new SpareChunks();
    static final SpareChunks ON_HEAP = new SpareChunks();

    private volatile WeakReference<FreeChunks> chunks = new WeakReference<>(null);

    private SpareChunks() {}

    long bytes() {
        FreeChunks free = chunks.get();
        return free == null ? 0 : free.bytes();
    }

    void add(Chunk chunk) {
        FreeChunks free = chunks.get();
        if (free == null) {
            try {
                free = new FreeChunks();
                chunks = new WeakReference<>(free);
            } catch (OutOfMemoryError full) {
                return;
            }
        }
        free.offer(chunk, Long.MAX_VALUE);
    }

    @Nullable
    Chunk poll(int sizeIndex) {
        FreeChunks free = chunks.get();
        return free == null ? null : free.poll(sizeIndex);
    }
}
