package io.rds4j.rpc.support;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.buffer.DirectMemory;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The direct buffers that one call has taken from the {@link ChunkPool}. One thread may use it at a time. */
public final class BorrowedBuffers {
    /** Left to the nodes and connections that carry the calls. */
    private static final long LEFT_FOR_NODES_BYTES = DirectMemory.defaultLimit(16 << 20, 8);

    private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** Longer than the pause between a waiting call's tries. */
    private static final long CLIENTS_TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final AtomicLong BYTES_OF_ALL_CALLS = new AtomicLong();
    private static final AtomicInteger WAITING_REPLIES = new AtomicInteger();
    private static final AtomicLong BYTES_OF_WAITING_REPLIES = new AtomicLong();

    private @Nullable Chunk chunks;
    private long bytes;

    /** Returns the capacity of the buffers that all calls in the JVM hold. */
    public static long bytesOfAllCalls() {
        return BYTES_OF_ALL_CALLS.get();
    }

    /** Counts a server's call whose reply begins or ends a wait for a buffer, with the bytes that it holds meanwhile. */
    public static void countWaitingReplies(int change, long heldBytes) {
        WAITING_REPLIES.addAndGet(change);
        BYTES_OF_WAITING_REPLIES.addAndGet(change * heldBytes);
    }

    public static boolean hasWaitingReplies() {
        return WAITING_REPLIES.get() > 0;
    }

    /** Returns whether clients should take no more now. They get a turn now and then, since a call that holds some may be waiting for theirs. */
    public static boolean isReservedForReplies() {
        return hasWaitingReplies() && Math.floorMod(System.nanoTime(), ROUND_NANOS) >= CLIENTS_TURN_NANOS;
    }

    public static boolean isAllHeldByWaitingReplies() {
        return bytesOfAllCalls() <= BYTES_OF_WAITING_REPLIES.get();
    }

    /** Returns the capacity of this call's buffers. */
    public long bytes() {
        return bytes;
    }

    /** Returns a buffer with this many bytes remaining, or null if the JVM has no direct memory for it now. */
    public @Nullable ByteBuffer tryTake(int length) {
        // A second buffer may leave less, so that calls that each hold their first cannot block one another.
        Chunk chunk = ChunkPool.tryTakeDirect(length, LEFT_FOR_NODES_BYTES / (chunks == null ? 1 : 2));
        if (chunk == null) {
            return null;
        }
        chunk.next = chunks;
        chunks = chunk;
        bytes += chunk.capacity();
        BYTES_OF_ALL_CALLS.addAndGet(chunk.capacity());
        return chunk.view(0, length);
    }

    /** Returns every buffer to the pool. No device or peer may still be able to touch them. It allocates nothing. */
    public void releaseAll() {
        for (Chunk chunk; (chunk = chunks) != null; ) {
            chunks = chunk.next;
            BYTES_OF_ALL_CALLS.addAndGet(-chunk.capacity());
            ChunkPool.releaseDirect(chunk);
        }
        bytes = 0;
    }
}
