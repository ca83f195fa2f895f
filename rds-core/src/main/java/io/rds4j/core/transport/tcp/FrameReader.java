package io.rds4j.core.transport.tcp;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import org.jspecify.annotations.Nullable;

/** Cuts a stream into frames. Between reads it holds memory only while a frame is incomplete. */
final class FrameReader {
    /** A remainder up to this size moves to a small chunk, so that a stalled peer does not hold a large one. */
    private static final int SMALL_REMAINDER_BYTES = 16 << 10;

    private final ReadableByteChannel channel;
    private final ChunkPool pool;

    /** The start of an incomplete frame. If its header is whole, it has been checked. */
    private @Nullable Chunk partial;

    private boolean closed;

    FrameReader(ReadableByteChannel channel, ChunkPool pool) {
        this.channel = channel;
        this.pool = pool;
    }

    /** Reads once and hands over each whole frame. Returns whether any bytes came. After a failure it is closed. */
    boolean read(LinkHandler handler) throws IOException {
        Chunk chunk = takeRoom();
        try {
            int count = channel.read(chunk.view(chunk.end, chunk.capacity()));
            if (count < 0) {
                throw new EOFException("the peer closed the connection");
            }
            chunk.end += count;
            int consumed = count == 0 ? 0 : handOver(chunk, handler);
            if (!closed && consumed < chunk.end) {
                partial = remainder(chunk, consumed);
            }
            return count > 0;
        } finally {
            if (partial != chunk) {
                pool.release(chunk);
            }
        }
    }

    /** Frees what is held. A handler may call it during {@link #read}, which then hands over nothing more. */
    void close() {
        closed = true;
        if (partial != null) {
            pool.release(partial);
            partial = null;
        }
    }

    private Chunk takeRoom() {
        Chunk held = partial;
        if (held == null) {
            return pool.take(ChunkPool.BULK_BYTES);
        }
        int size = Math.max(ChunkPool.BULK_BYTES, held.end < Header.BYTES ? 0 : Header.frameBytes(held.bytes, 0));
        Chunk room = held;
        if (held.capacity() < size) {
            room = copy(held, 0, pool.take(size));
            pool.release(held);
        }
        partial = null;
        return room;
    }

    private int handOver(Chunk chunk, LinkHandler handler) throws ProtocolViolation {
        ByteBuffer bytes = chunk.bytes;
        int at = 0;
        try {
            while (!closed && chunk.end - at >= Header.BYTES) {
                Header.check(bytes, at);
                int size = Header.frameBytes(bytes, at);
                if (chunk.end - at < size) {
                    break;
                }
                handler.onFrame(bytes, at);
                at += size;
            }
        } finally {
            if (!closed) {
                handler.onFramesEnd();
            }
        }
        return at;
    }

    private Chunk remainder(Chunk chunk, int from) {
        int size = chunk.end - from;
        if (size <= SMALL_REMAINDER_BYTES) {
            return copy(chunk, from, pool.take(size));
        }
        return from == 0 ? chunk : copy(chunk, from, chunk);
    }

    private static Chunk copy(Chunk source, int from, Chunk target) {
        int size = source.end - from;
        target.bytes.put(0, source.bytes, from, size);
        target.end = size;
        return target;
    }
}
