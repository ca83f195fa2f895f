package io.rds4j.rpc.support;

import io.rds4j.core.buffer.DirectMemory;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Direct buffers for chunks, which all clients and servers share as they share the JVM's limit. Idle ones are weakly reachable,
 * so the collection that precedes any refusal of direct memory frees them. Their old contents stay in them. Thread-safe.
 */
public final class BufferPool {
    private static final int SMALLEST_BYTES = 4096;

    /** Each power of two is cut into this many sizes, so that at most a fifth of a buffer is wasted. */
    private static final int SIZES_PER_DOUBLING = 4;

    /** Left to the nodes and connections that carry the calls. */
    private static final long LEFT_FOR_NODES_BYTES = DirectMemory.defaultLimit(16 << 20, 8);

    private static final NavigableMap<Integer, ArrayDeque<WeakReference<ByteBuffer>>> idle = new TreeMap<>();
    private static long lentBytes;

    private BufferPool() {}

    /** Returns the capacity of the buffer that holds this many bytes. */
    private static int capacityFor(int bytes) {
        int step = Math.max(SMALLEST_BYTES, Integer.highestOneBit(bytes) / SIZES_PER_DOUBLING);
        return (Math.max(1, bytes) + step - 1) / step * step;
    }

    /**
     * Returns a buffer with this many bytes remaining, or null if the JVM has no room now. It does not wait.
     *
     * @param holdsSome whether the call has a buffer already. It may then go further, so that calls that each have their first
     *     buffer do not keep one another from their second.
     */
    public static @Nullable ByteBuffer tryTake(int bytes, boolean holdsSome) {
        int capacity = capacityFor(bytes);
        ByteBuffer buffer = takeIdle(capacity, capacity);
        if (buffer == null) {
            long missing = capacity + LEFT_FOR_NODES_BYTES / (holdsSome ? 2 : 1) - DirectMemory.available();
            buffer = missing <= 0 ? allocate(capacity) : takeLargerOrCollect(capacity, missing);
        }
        return buffer == null ? null : buffer.clear().limit(bytes);
    }

    private static @Nullable ByteBuffer allocate(int capacity) {
        ByteBuffer buffer = DirectMemory.tryAllocate(capacity);
        return buffer == null ? null : lend(buffer);
    }

    private static synchronized ByteBuffer lend(ByteBuffer buffer) {
        lentBytes += buffer.capacity();
        return buffer;
    }

    private static synchronized @Nullable ByteBuffer takeIdle(int least, int most) {
        for (Integer size = idle.ceilingKey(least); size != null && size <= most; size = idle.higherKey(size)) {
            ArrayDeque<WeakReference<ByteBuffer>> buffers = idleOf(size);
            while (!buffers.isEmpty()) {
                ByteBuffer buffer = buffers.pop().get();
                if (buffer != null) {
                    return lend(buffer);
                }
            }
        }
        return null;
    }

    private static synchronized @Nullable ByteBuffer takeLargerOrCollect(int capacity, long missingBytes) {
        ByteBuffer larger = takeIdle(capacity, Integer.MAX_VALUE);
        if (larger != null) {
            return larger;
        }
        long idleBytes = 0;
        for (Map.Entry<Integer, ArrayDeque<WeakReference<ByteBuffer>>> ofSize : idle.entrySet()) {
            ofSize.getValue().removeIf(buffer -> buffer.refersTo(null));
            idleBytes += (long) ofSize.getKey() * ofSize.getValue().size();
        }
        if (idleBytes >= missingBytes) {
            idle.clear();
            DirectMemory.onDiscarded();
        }
        DirectMemory.requestCollection();
        return null;
    }

    /** Takes back a buffer that no device or peer can touch any more. */
    public static synchronized void release(ByteBuffer buffer) {
        lentBytes -= buffer.capacity();
        try {
            idleOf(buffer.capacity()).push(new WeakReference<>(buffer));
        } catch (OutOfMemoryError full) {
            idle.clear(); // A deque that failed to grow is unusable.
        }
    }

    private static ArrayDeque<WeakReference<ByteBuffer>> idleOf(int capacity) {
        return idle.computeIfAbsent(capacity, unused -> new ArrayDeque<>());
    }

    /** Returns the capacity of all the buffers that have not come back. */
    public static synchronized long lentBytes() {
        return lentBytes;
    }
}
