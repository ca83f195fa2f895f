package io.rds4j.rpc.xdr;

import io.rds4j.rpc.spi.Providers;
import io.rds4j.rpc.spi.XdrProvider;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A codec made of two functions. */
record FunctionCodec<T extends @Nullable Object>(
        XdrSize size, BiConsumer<XdrEncoder, T> encoder, Function<XdrDecoder, T> decoder) implements XdrCodec<T> {
    static final XdrSize WORD = XdrSize.of(4);

    /** It is loaded with the first codec, and so not later, when the heap may be full. */
    static final XdrProvider<XdrEncoder, XdrDecoder, PooledBytes, DeferredBytes> STREAMS =
            Providers.load(XdrProvider.class);

    @Override
    public void encode(XdrEncoder out, T value) {
        encoder.accept(out, value);
    }

    @Override
    public T decode(XdrDecoder in) {
        return decoder.apply(in);
    }

    static <A extends @Nullable Object, B extends @Nullable Object> B convert(
            Function<? super A, ? extends B> function, A value) {
        try {
            return function.apply(value);
        } catch (IllegalArgumentException e) {
            throw new XdrException("a conversion refused the value", e);
        }
    }
}
