package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Padding;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a client wants one bulk result: in the caller's buffer, or in a new one. */
final class ResultSlot {
    private final @Nullable ByteBuffer target;
    private final int capacity;

    /** The buffer that the server may write to, if it was offered one. */
    private @Nullable ByteBuffer offered;

    private int written;

    /** The target is a slice of the caller's buffer, or null for a new one. */
    ResultSlot(@Nullable ByteBuffer target, int capacity) {
        this.target = target;
        this.capacity = capacity;
    }

    boolean wantsChunk() {
        return capacity > 0;
    }

    /** Exposes the caller's own buffer if it is direct, and otherwise a staging buffer. */
    RdmaChunk offer(ExposedMemory exposures, int maxStagedBytes) throws IOException {
        offered = target != null && target.isDirect() ? target : exposures.allocate(Math.min(capacity, maxStagedBytes));
        return new RdmaChunk(0, exposures.expose(offered, true));
    }

    void withdraw() {
        offered = null;
        written = 0;
    }

    boolean isOffered() {
        return offered != null;
    }

    int written() {
        return written;
    }

    void written(int bytes) {
        written = bytes;
    }

    /** Returns the result that the server wrote to the chunk. */
    @SuppressWarnings("ReferenceEquality") // Equal contents do not make it the same buffer.
    ByteBuffer take(int length) {
        if (!Padding.holds(written, length)) {
            throw new XdrException("a write chunk holds " + written + " bytes of a result of " + length);
        }
        ByteBuffer result = Objects.requireNonNull(offered).slice(0, length);
        return offered == target ? result : deliver(result);
    }

    /** Copies a result to where the caller wants it. */
    ByteBuffer deliver(ByteBuffer bytes) {
        int length = bytes.remaining();
        if (target == null) {
            return ByteBuffer.allocate(length).put(bytes).flip();
        }
        if (length > capacity) {
            throw new XdrException("a result of " + length + " bytes does not fit buffers of " + capacity);
        }
        return target.slice(0, length).put(bytes).flip();
    }
}
