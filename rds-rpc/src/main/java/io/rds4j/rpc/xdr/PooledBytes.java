package io.rds4j.rpc.xdr;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/**
 * Bulk bytes that a handler borrows from its server's pool, and must not keep. Once its call has ended, every method but
 * {@link #length} throws {@link IllegalStateException}, at any size and on any carrier. Those that are not a handler's argument
 * never expire.
 *
 * <p>Any thread may use it. Words are big-endian, and an index outside the bytes is an {@link IndexOutOfBoundsException}.
 *
 * <p>Only this library implements it.
 */
public interface PooledBytes {
    /** Refers to a buffer's remaining bytes, to send them. The buffer's position stays. */
    static PooledBytes of(ByteBuffer bytes) {
        return FunctionCodec.STREAMS.pooled(bytes);
    }

    int length();

    byte get(int index);

    int getInt(int index);

    long getLong(int index);

    /**
     * Copies as many bytes as fit into a buffer, from an index on, and advances the buffer's position.
     *
     * @return how many that was
     */
    int copyTo(int index, ByteBuffer into);

    /**
     * Writes all the bytes to a blocking channel, with no copy. The call does not end until this returns, and the channel must
     * not keep the buffer that it is given.
     */
    void writeTo(WritableByteChannel channel) throws IOException;
}
