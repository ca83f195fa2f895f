package io.rds4j.rpc.support;

import io.rds4j.core.buffer.DirectMemory;
import java.util.Map;

/** The memory that one client or server may hold. Each limit is a default, or a fraction of the JVM's memory if less. */
public final class MemoryLimits {
    private static final long DEFAULT_BYTES = 128 << 20;
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
    private static final long MIN_BYTES = 10 << 20;

    /** Enough for eight of the largest calls over TCP, with their copies. */
    private static final int DEFAULT_MESSAGES = 32;

    /** The limit on a server's inline calls, except over TCP. Its queued replies over RDS have the same limit again. */
    public static final long INLINE_BYTES = Math.max(MIN_BYTES, Math.min(DEFAULT_BYTES, HEAP_BYTES / 4));

    /** About what a call's own objects take, on top of its bytes. */
    public static final int CALL_OVERHEAD_BYTES = 512;

    /** The heap that a client's calls may hold from their beginning to their end. */
    public static final long CLIENT_CALL_BYTES = HEAP_BYTES / 4;

    private static final int HEADER_OVERHEAD_BYTES = 160;

    private MemoryLimits() {}

    /** Returns the heap for a TCP server's calls and replies, with the copies that decode and encode them. */
    public static long forRecords(int maxMessageBytes) {
        return Math.min(Math.max(DEFAULT_BYTES, (long) DEFAULT_MESSAGES * maxMessageBytes), HEAP_BYTES / 8 * 3);
    }

    /** Returns the inline bytes of a server's calls above which it refuses more. A TCP server stops reading long before. */
    public static long forInlineCalls(int largestInline) {
        return largestInline == 0 ? INLINE_BYTES : Math.max(forRecords(largestInline), MIN_BYTES + 2L * largestInline);
    }

    /** Returns the direct memory in which a client stages chunks. */
    public static long forClient(int maxMessageBytes) {
        return Math.min(defaultForChunks(maxMessageBytes), DirectMemory.limit() / 2);
    }

    /** Returns the heap into which a server fetches arguments, or a client results. */
    public static long forFetching(int maxMessageBytes) {
        return Math.min(defaultForChunks(maxMessageBytes), HEAP_BYTES / 4);
    }

    /** Returns the memory for a server's replies, from their encoding until their clients have them. TCP has its own. */
    public static long forReplies(int maxMessageBytes) {
        return Math.min(forFetching(maxMessageBytes), DirectMemory.limit() / 4);
    }

    /** Returns about the heap that a call's headers take. */
    public static int ofHeaders(Map<String, String> headers) {
        return headers.isEmpty()
                ? 0
                : headers.entrySet().stream()
                        .mapToInt(header -> HEADER_OVERHEAD_BYTES
                                + Character.BYTES
                                        * (header.getKey().length()
                                                + header.getValue().length()))
                        .sum();
    }

    private static long defaultForChunks(int maxMessageBytes) {
        return Math.max(DEFAULT_BYTES, 6L * maxMessageBytes);
    }
}
