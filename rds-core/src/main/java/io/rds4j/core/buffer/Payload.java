package io.rds4j.core.buffer;

import java.nio.ByteBuffer;
import java.util.ConcurrentModificationException;
import org.jspecify.annotations.Nullable;

/** Reads one form of a caller's payload. The forms are stateless, so a send wraps nothing in a new object. */
public interface Payload<T> {
    Payload<ByteBuffer> SINGLE = new Payload<>() {
        @Override
        public long length(ByteBuffer source) {
            return source.remaining();
        }

        @Override
        public void moveTo(ByteBuffer source, int length, ByteBuffer target, int at) {
            target.put(at, source, source.position(), length);
            consume(source);
        }

        @Override
        public void consume(ByteBuffer source) {
            source.position(source.limit());
        }
    };

    Payload<ByteBuffer[]> GATHERED = new Payload<>() {
        @Override
        public long length(ByteBuffer[] source) {
            long length = 0;
            for (ByteBuffer part : source) {
                length += part.remaining();
            }
            return length;
        }

        @Override
        public void moveTo(ByteBuffer[] source, int length, ByteBuffer target, int at) {
            if (length(source) != length) {
                throw new ConcurrentModificationException("a buffer changed while it was being sent");
            }
            int to = at;
            for (ByteBuffer part : source) {
                target.put(to, part, part.position(), part.remaining());
                to += part.remaining();
            }
            consume(source); // Only now, since one buffer may stand in the array twice.
        }

        @Override
        public void consume(ByteBuffer[] source) {
            for (ByteBuffer part : source) {
                part.position(part.limit());
            }
        }
    };

    long length(T source);

    void consume(T source);

    /**
     * Consumes a payload that has a chunk of its own, in which it follows the room for a header, and returns that chunk. The
     * payload's owner gets one of the same size from {@code chunks} in exchange, so no budget's charge changes.
     *
     * @return null if the payload is to be copied instead
     */
    default @Nullable Chunk tryHandOver(T source, ChunkSource chunks) {
        return null;
    }

    /** Copies the payload and consumes it. */
    void moveTo(T source, int length, ByteBuffer target, int at);
}
