package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.Heap;
import java.util.concurrent.ExecutorService;

/** Shared handling of a full heap. */
public final class FullHeap {
    /** Why a call or a connection ended. */
    public static final String REASON = "the JVM's heap has no room for it";

    private FullHeap() {}

    /**
     * Blocks a pool's thread until the {@link Heap} has free memory or the pool is shut down. The caller must hold no
     * lock.
     */
    public static void await(ExecutorService pool) {
        while (!Heap.hasRoom() && !pool.isShutdown()) {
            Thread.interrupted(); // With the status set, the pause would not block.
            Heap.pause();
        }
    }
}
