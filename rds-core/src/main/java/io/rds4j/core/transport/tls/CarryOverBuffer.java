package io.rds4j.core.transport.tls;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkSource;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Bytes kept from one call to the next. It holds no memory while there are none. */
final class CarryOverBuffer {
    private static final ByteBuffer NONE = ByteBuffer.allocate(0);

    private final Supplier<ChunkSource> pool;
    private @Nullable Chunk chunk;
    private ByteBuffer bytes = NONE;

    CarryOverBuffer(Supplier<ChunkSource> pool) {
        this.pool = pool;
    }

    boolean isEmpty() {
        return chunk == null;
    }

    /** Returns what is kept. Call {@link #trim} after taking from it. */
    ByteBuffer bytes() {
        return bytes;
    }

    /** Takes all that a buffer has left. Nothing may be kept already. */
    void keep(ByteBuffer from) {
        if (!isEmpty()) {
            throw new IllegalStateException("bytes that were kept would be lost");
        }
        if (from.hasRemaining()) {
            chunk = pool.get().take(from.remaining());
            bytes = chunk.view(0, from.remaining()).put(from).flip();
        }
    }

    /** Moves as much as fits, and returns how much. */
    int moveTo(ByteBuffer into) {
        int count = Math.min(into.remaining(), bytes.remaining());
        if (count > 0) {
            into.put(into.position(), bytes, bytes.position(), count).position(into.position() + count);
            bytes.position(bytes.position() + count);
            trim();
        }
        return count;
    }

    void trim() {
        if (!bytes.hasRemaining()) {
            clear();
        }
    }

    void clear() {
        if (chunk != null) {
            pool.get().release(chunk);
        }
        chunk = null;
        bytes = NONE;
    }
}
