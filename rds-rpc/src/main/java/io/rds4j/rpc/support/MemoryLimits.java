package io.rds4j.rpc.support;

import io.rds4j.core.buffer.DirectMemory;

/** What one client or server may hold. Each limit is its usual value, or a part of what the JVM has if that is less. */
public final class MemoryLimits {
    private static final long USUAL_BYTES = 128 << 20;
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

    /** For a server's inline calls, and again for its replies that wait over RDS. */
    public static final long INLINE_BYTES = ofHeap(4);

    /** For a TCP server's unfinished records. One honest client can have a whole window of long replies there. */
    public static final long RECORD_BYTES = ofHeap(2);

    private MemoryLimits() {}

    /** The least is room for two of the longest TCP records. */
    private static long ofHeap(int parts) {
        return Math.max(10 << 20, Math.min(USUAL_BYTES, HEAP_BYTES / parts));
    }

    /** Returns the direct memory in which a client stages chunks. */
    public static long forClient(int maxMessageBytes) {
        return Math.min(usualForChunks(maxMessageBytes), DirectMemory.limit() / 2);
    }

    /** Returns the heap into which a server fetches chunks. */
    public static long forServer(int maxMessageBytes) {
        return Math.min(usualForChunks(maxMessageBytes), HEAP_BYTES / 4);
    }

    private static long usualForChunks(int maxMessageBytes) {
        return Math.max(USUAL_BYTES, 6L * maxMessageBytes);
    }

    /**
     * Returns whether a peer that holds some of a budget may have more. It may hold no more than is free, so one gets about
     * half, the next half of the rest, and so on: several that are stuck still leave some.
     */
    public static boolean mayLend(int bytes, long heldBytes, long freeBytes) {
        return heldBytes + bytes <= freeBytes;
    }
}
