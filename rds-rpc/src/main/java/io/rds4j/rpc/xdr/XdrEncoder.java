package io.rds4j.rpc.xdr;

import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * The stream that a codec writes to. It is valid only during that {@link XdrCodec#encode}, on that thread. An operation that
 * would pass the message's limit throws {@link XdrException} and changes nothing.
 *
 * <p>Only this library implements it.
 */
public interface XdrEncoder {
    void putInt(int value);

    void putLong(long value);

    /** Copies a buffer's remaining bytes and pads them, with no length. The buffer's position stays. */
    void putFixed(ByteBuffer bytes);

    /** Returns the offset in the stream. Bulk items that left do not count. */
    int position();

    /** Moves to a multiple of 4, as to fill in a count afterwards. The message ends at the furthest position reached. */
    void position(int position);

    /**
     * Passes over some bytes and returns them, zeroed, to be filled in before the next operation. It is empty, and nothing
     * moves, if the length is no multiple of 4, does not fit, or reaches the size at which bulk items leave. Put words then.
     */
    Optional<ByteBuffer> view(int length);
}
