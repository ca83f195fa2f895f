package io.rds4j.core.loop;

import io.rds4j.core.buffer.ChunkSource;

/**
 * One loop's chunk caches.
 *
 * @param scratch for read buffers, TLS records, control frames and claimed send buffers, which no budget limits
 * @param sending for send logs
 * @param receiving for inboxes
 */
public record LoopMemory(ChunkSource scratch, ChunkSource sending, ChunkSource receiving) {}
