package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Padding;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a client wants one bulk result: in the caller's buffer, or in a new one. */
final class ResultSlot {
    private final @Nullable ByteBuffer target;
    private final int capacity;

    /** The memory that the server may write to, if it was offered any. */
    private List<ByteBuffer> offered = List.of();

    private boolean inPlace;
    private int written;
    boolean overflowed;

    /** The target is a slice of the caller's buffer, or null for a new one. */
    ResultSlot(@Nullable ByteBuffer target, int capacity) {
        this.target = target;
        this.capacity = capacity;
    }

    boolean wantsChunk() {
        return capacity > 0;
    }

    boolean isCallers() {
        return target != null;
    }

    /** Returns the room in the caller's buffer if that is direct, and otherwise 0. */
    int directBytes() {
        return target != null && target.isDirect() ? capacity : 0;
    }

    /** Exposes the caller's own buffer if it is direct and that is allowed, and otherwise staging memory. */
    RdmaChunk offer(ExposedMemory exposures, int maxStagedBytes, boolean mayUseTarget) throws IOException {
        inPlace = mayUseTarget && directBytes() > 0;
        offered = inPlace
                ? List.of(Objects.requireNonNull(target))
                : exposures.allocate(Math.min(capacity, maxStagedBytes));
        return new RdmaChunk(0, exposures.expose(offered, true));
    }

    void withdraw() {
        offered = List.of();
        written = 0;
    }

    boolean isOffered() {
        return !offered.isEmpty();
    }

    int written() {
        return written;
    }

    void written(int bytes) {
        written = bytes;
    }

    /** Returns the result that the server wrote to the chunk. */
    ByteBuffer take(int length) {
        if (!Padding.holds(written, length)) {
            throw new XdrException("a write chunk holds " + written + " bytes of a result of " + length);
        }
        return inPlace ? room(length) : Blocks.drain(offered, room(length));
    }

    /** Copies a result to where the caller wants it. */
    ByteBuffer deliver(ByteBuffer bytes) {
        return room(bytes.remaining()).put(bytes).flip();
    }

    /** As {@link #deliver}, for bytes that the caller may keep. */
    ByteBuffer adopt(ByteBuffer bytes) {
        return target == null ? bytes : deliver(bytes);
    }

    private ByteBuffer room(int length) {
        if (target == null) {
            return ByteBuffer.allocate(length);
        }
        if (length > capacity) {
            overflowed = true;
            throw new XdrException("a result of " + length + " bytes does not fit buffers of " + capacity);
        }
        return target.slice(0, length);
    }
}
