package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** How a client's carrier lets a server reach its memory. */
public interface LocalMemory {
    /** Lends a buffer that can be exposed, with position 0 and the length as its limit. */
    ByteBuffer allocate(int length) throws IOException;

    /** Takes back every buffer that {@link #allocate} has lent. */
    void freeAll();

    /**
     * Lets the server read or write a buffer's remaining bytes, of which there must be some. The buffer is the user's own
     * direct one, or comes from {@link #allocate}. Its position does not change.
     */
    Exposure expose(ByteBuffer buffer, boolean writable) throws IOException;

    /** Returns the most that one offer for a reply may take from {@link #allocate}, however large the result's type is. */
    default int largestOffer() {
        return Integer.MAX_VALUE;
    }

    /** Returns whether the caller's own direct buffers, of so many bytes together, may be exposed. If not, they are copied. */
    default boolean exposesInPlace(long bytes) {
        return true;
    }

    /** Returns whether the client fetches a long reply, so that the call need offer no room for it. */
    default boolean fetchesReplies() {
        return false;
    }

    /**
     * A buffer that the server can reach.
     *
     * @param segments cover the bytes exactly, in order
     * @param revoker is run once. When it returns, the server cannot touch the bytes.
     */
    record Exposure(List<Segment> segments, Runnable revoker) {}
}
