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

    /** Returns the next word, and stays before it. */
    int peekInt();

    /** Returns a copy of some bytes, and passes their pad. It allocates only once it knows that they exist. */
    byte[] getFixed(int length);

    /** Passes over some bytes in the stream, and their pad. */
    void skip(int length);

    /** Returns the bytes left in the stream. Bulk items that left it do not count. */
    int remaining();

    /** Returns the offset in the stream. Bulk items that left it do not count. */
    int position();

    /** Moves back or forward, to a multiple of 4. A bulk item that left the stream cannot be decoded twice. */
    void position(int position);

    /**
     * Passes over some bytes and returns them, read-only, and as a rule with no copy. They may be kept.
     * It is empty, and nothing moves, if the length is
     * no multiple of 4, is more than remains, reaches the size at which bulk items leave, or reaches one that left. Get
     * words then.
     */
    Optional<ByteBuffer> view(int length);
}
