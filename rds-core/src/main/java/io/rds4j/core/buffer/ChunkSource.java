package io.rds4j.core.buffer;

/** Lends chunks. Thread-safe. */
public interface ChunkSource {
    /** Takes an empty chunk of at least this size. It may hold old bytes. */
    Chunk take(int size);

    /** Takes a chunk back. It never throws. */
    void release(Chunk chunk);
}
