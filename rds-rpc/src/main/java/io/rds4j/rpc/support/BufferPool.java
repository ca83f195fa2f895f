package io.rds4j.rpc.support;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/** Direct buffers for staging chunks, kept for reuse up to a limit. Their old contents stay in them. Thread-safe. */
public final class BufferPool {
    private static final int SMALLEST_BYTES = 4096;
    private static final long MOST_FREE_BYTES = 64 << 20;
    private static final long LEAST_BUDGET_BYTES = 128 << 20;

    /** Each power of two is cut into this many sizes, so that at most a fifth of a buffer is wasted. */
    private static final int SIZES_PER_DOUBLING = 4;

    private final Map<Integer, ArrayDeque<ByteBuffer>> free = new HashMap<>();
    private long freeBytes;

    /** Returns how much a client or a server may have borrowed at once. Any one call fits, with all its chunks. */
    public static long budgetFor(int maxMessageBytes) {
        return Math.max(LEAST_BUDGET_BYTES, 6L * maxMessageBytes);
    }

    /**
     * Returns whether a peer that holds some of a budget may have more. It may hold no more than is free, so one gets about
     * half, the next half of the rest, and so on: several that are stuck still leave some.
     */
    public static boolean mayLend(int bytes, long heldBytes, long freeBytes) {
        return heldBytes + bytes <= freeBytes;
    }

    /** Returns the capacity of the buffer that holds this many bytes. */
    private static int capacityFor(int bytes) {
        int step = Math.max(SMALLEST_BYTES, Integer.highestOneBit(bytes) / SIZES_PER_DOUBLING);
        return (Math.max(1, bytes) + step - 1) / step * step;
    }

    /** Returns a buffer with this many bytes remaining. */
    public ByteBuffer take(int bytes) throws IOException {
        int capacity = capacityFor(bytes);
        synchronized (this) {
            ArrayDeque<ByteBuffer> fitting = free.get(capacity);
            if (fitting != null && !fitting.isEmpty()) {
                freeBytes -= capacity;
                return fitting.pop().clear().limit(bytes);
            }
        }
        return allocate(capacity).limit(bytes);
    }

    /** Takes back a buffer that no device or peer can touch any more. */
    public synchronized void release(ByteBuffer buffer) {
        if (freeBytes + buffer.capacity() > MOST_FREE_BYTES) {
            // Otherwise sizes that are no longer used would keep out those that are.
            free.clear();
            freeBytes = 0;
        }
        free.computeIfAbsent(buffer.capacity(), size -> new ArrayDeque<>()).push(buffer);
        freeBytes += buffer.capacity();
    }

    /** Allocates a direct buffer. Running out fails one call or connection, and not the thread. */
    public static ByteBuffer allocate(int bytes) throws IOException {
        try {
            return ByteBuffer.allocateDirect(bytes);
        } catch (OutOfMemoryError full) {
            throw new IOException(
                    "no room for " + bytes + " bytes of RPC buffers; raise -XX:MaxDirectMemorySize", full);
        }
    }
}
