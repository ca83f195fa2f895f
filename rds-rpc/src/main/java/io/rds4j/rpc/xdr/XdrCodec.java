package io.rds4j.rpc.xdr;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns values into XDR and back. {@link Xdr} makes and combines codecs; implement this only for what it cannot express.
 * A codec has no state, so any thread may use it. All methods throw {@link XdrException} for a bad value or bad bytes.
 */
public interface XdrCodec<T extends @Nullable Object> {
    void encode(XdrEncoder out, T value);

    T decode(XdrDecoder in);

    /** Returns bounds that no encoding exceeds. */
    XdrSize size();

    /**
     * Returns a codec for another Java type with the same encoding. Either function may refuse a value with an
     * {@link IllegalArgumentException}, which becomes an {@link XdrException}.
     */
    default <U extends @Nullable Object> XdrCodec<U> map(
            Function<? super T, ? extends U> decoded, Function<? super U, ? extends T> toEncode) {
        return new FunctionCodec<U>(
                size(),
                (out, value) -> encode(out, FunctionCodec.convert(toEncode, value)),
                in -> FunctionCodec.convert(decoded, decode(in)));
    }

    /** Encodes a value, with everything in the stream. The limit is 1 GiB. */
    default byte[] toBytes(T value) {
        return FunctionCodec.STREAMS.encode(out -> encode(out, value));
    }

    /** Decodes a value that takes all of the bytes. */
    default T fromBytes(byte[] bytes) {
        XdrDecoder in = FunctionCodec.STREAMS.decoder(bytes);
        T value = decode(in);
        if (in.remaining() > 0) {
            throw new XdrException(in.remaining() + " bytes follow the value");
        }
        return value;
    }
}
