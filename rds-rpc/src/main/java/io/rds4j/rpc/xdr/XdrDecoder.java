package io.rds4j.rpc.xdr;

import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * The stream that a codec reads from. It is valid only during that {@link XdrCodec#decode}, on that thread. An operation that
 * finds too few bytes throws {@link XdrException} and changes nothing.
 *
 * <p>Only this library implements it.
 */
public interface XdrDecoder {
    int getInt();

    long getLong();

    /** Returns the next word without advancing. */
    int peekInt();

    /** Returns a copy of the next bytes, and skips their padding. It allocates only after checking that they exist. */
    byte[] getFixed(int length);

    /** Skips the next bytes and their padding. */
    void skip(int length);

    /** Returns the bytes left in the stream, not counting bulk items in chunks. */
    int remaining();

    /** Returns the offset in the stream, not counting bulk items in chunks. */
    int position();

    /** Moves back or forward, to a multiple of 4. A bulk item in a chunk cannot be decoded twice. */
    void position(int position);

    /**
     * Returns the next bytes as a read-only buffer, usually with no copy, and advances past them. The buffer may be kept.
     *
     * <p>The result is empty, and the position stays, if the length is not a multiple of 4, exceeds what remains, reaches
     * the carrier's chunk threshold, or reaches an item in a chunk. Read the bytes as words then.
     */
    Optional<ByteBuffer> view(int length);
}
