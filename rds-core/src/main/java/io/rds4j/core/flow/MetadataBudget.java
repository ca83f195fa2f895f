package io.rds4j.core.flow;

import java.util.concurrent.atomic.AtomicLong;

/** A node-wide cap on the heap that per-peer tables may take above a small free quota. Thread-safe. */
public final class MetadataBudget {
    private final AtomicLong free;

    public MetadataBudget(long bytes) {
        free = new AtomicLong(bytes);
    }

    public boolean tryTake(long bytes) {
        return bytes == 0 || free.getAndAccumulate(bytes, (had, wanted) -> wanted <= had ? had - wanted : had) >= bytes;
    }

    public void giveBack(long bytes) {
        if (bytes > 0) {
            free.addAndGet(bytes);
        }
    }
}
