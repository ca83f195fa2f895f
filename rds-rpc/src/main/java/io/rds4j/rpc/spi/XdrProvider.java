package io.rds4j.rpc.spi;

import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * Implements the interfaces of the XDR package. The type parameters are {@code XdrEncoder}, {@code XdrDecoder}, {@code
 * PooledBytes} and {@code DeferredBytes}. Each operation is described where the message streams implement it.
 */
public interface XdrProvider<E, D, P, F> {
    /** Returns the bytes that a writer puts in a new stream with no chunks. */
    byte[] encode(Consumer<E> writer);

    D decoder(byte[] bytes);

    P pooled(ByteBuffer bytes);

    F deferred(ByteBuffer bytes);

    ByteBuffer bytesOfPooled(P bytes);

    ByteBuffer bytesOfDeferred(F bytes);

    void putFixed(E out, byte[] bytes);

    boolean tryPutShortAscii(E out, String text);

    void expect(E out, long bytes);

    <T> T readFixed(D in, int length, BytesReader<T> reader);

    void putBulk(E out, ByteBuffer bytes);

    int wordAt(E out, int offset);

    ByteBuffer getBulk(D in, int maxLength);

    P getPooled(D in, int maxLength);

    F getDeferred(D in, int maxLength);

    /** Makes a value from a range of an array, which it must neither keep nor change. */
    interface BytesReader<T> {
        T read(byte[] bytes, int offset, int length);
    }

    /** The base of both streams, in which a recursive codec counts how deep it is. */
    abstract class Nesting {
        public int depth;
    }
}
