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

    /** Returns the offset in the stream, not counting bulk items in chunks. */
    int position();

    /** Moves to a multiple of 4, as to fill in a count afterwards. The message ends at the furthest position reached. */
    void position(int position);

    /**
     * Returns the next bytes as a zeroed buffer, and advances past them. Fill the buffer before the next operation.
     *
     * <p>The result is empty, and the position stays, if the length is not a multiple of 4, does not fit, or reaches the
     * carrier's chunk threshold. Write the bytes as words then.
     */
    Optional<ByteBuffer> view(int length);
}
