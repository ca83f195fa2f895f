package io.rds4j.rpc.xdr;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Codecs for every type of RFC 4506 but quadruple floats.
 *
 * <pre>{@code
 * record Put(String key, long version, ByteBuffer value) {
 *     static final XdrCodec<Put> CODEC = Xdr.record(Put.class, Xdr.string(255), Xdr.HYPER, Xdr.bulk(1 << 20));
 * }
 * }</pre>
 *
 * <p>Every length has a limit, which both encoding and decoding check. A negative one is an {@link IllegalArgumentException}. Decoded lists
 * cannot be changed.
 */
public final class Xdr {
    /** No bytes. Its one value is null. */
    @SuppressWarnings("NullAway") // It does not see that the type argument is nullable.
    public static final XdrCodec<@Nullable Void> VOID =
            new FunctionCodec<>(XdrSize.of(0), (out, value) -> {}, in -> null);

    public static final XdrCodec<Integer> INT =
            new FunctionCodec<>(FunctionCodec.WORD, XdrEncoder::putInt, XdrDecoder::getInt);

    /** From 0 to 2<sup>32</sup> - 1. */
    public static final XdrCodec<Long> UNSIGNED_INT = INT.map(Integer::toUnsignedLong, Xdr::unsignedWord);

    /** A hyper, signed or not. For an unsigned one, use {@link Long}'s unsigned methods. */
    public static final XdrCodec<Long> HYPER =
            new FunctionCodec<>(XdrSize.of(8), XdrEncoder::putLong, XdrDecoder::getLong);

    public static final XdrCodec<Boolean> BOOL = INT.map(Xdr::bool, value -> value ? 1 : 0);

    public static final XdrCodec<Float> FLOAT = INT.map(Float::intBitsToFloat, Float::floatToRawIntBits);

    public static final XdrCodec<Double> DOUBLE = HYPER.map(Double::longBitsToDouble, Double::doubleToRawLongBits);

    private Xdr() {}

    /**
     * An enum. Words that stand for no constant are refused.
     *
     * @throws IllegalArgumentException if two constants have one value
     */
    public static <E extends Enum<E>> XdrCodec<E> enumeration(Class<E> type, ToIntFunction<? super E> value) {
        Map<Integer, E> constants = new HashMap<>();
        for (E constant : type.getEnumConstants()) {
            E other = constants.put(value.applyAsInt(constant), constant);
            if (other != null) {
                throw new IllegalArgumentException(other + " and " + constant + " have the same value");
            }
        }
        return INT.map(
                word -> {
                    E constant = constants.get(word);
                    if (constant == null) {
                        throw new XdrException(type.getSimpleName() + " has no value " + word);
                    }
                    return constant;
                },
                value::applyAsInt);
    }

    /** {@code opaque[length]}. */
    public static XdrCodec<byte[]> fixedOpaque(int length) {
        return Opaques.fixed(FunctionCodec.limit(length));
    }

    /** {@code opaque<maxLength>} that is always sent in the stream. */
    public static XdrCodec<byte[]> opaque(int maxLength) {
        return Opaques.variable(FunctionCodec.limit(maxLength));
    }

    /** {@code string<maxBytes>} in UTF-8. Anything malformed is refused; for such text use {@link #opaque}. */
    public static XdrCodec<String> string(int maxBytes) {
        return Opaques.string(FunctionCodec.limit(maxBytes));
    }

    /**
     * {@code opaque<maxLength>} that may move by RDMA, as a chunk. The value is a buffer's remaining bytes. Encoding
     * leaves its position alone, and does not copy a large direct buffer, so keep the bytes unchanged until the call ends.
     * A decoded buffer is its receiver's to keep and to change.
     */
    public static XdrCodec<ByteBuffer> bulk(int maxLength) {
        return Opaques.bulk(FunctionCodec.limit(maxLength));
    }

    /** The same on the wire as {@link #bulk}, but a handler only borrows an argument, which saves an allocation and a copy. */
    public static XdrCodec<PooledBytes> pooled(int maxLength) {
        return Opaques.pooled(FunctionCodec.limit(maxLength));
    }

    /** The same on the wire as {@link #bulk}, but decoding an argument does not fetch it. */
    public static XdrCodec<DeferredBytes> deferred(int maxLength) {
        return Opaques.deferred(FunctionCodec.limit(maxLength));
    }

    /** {@code element[count]}. The element must not be void. */
    public static <T> XdrCodec<List<T>> fixedArray(XdrCodec<T> element, int count) {
        return Sequences.fixed(element, FunctionCodec.limit(count));
    }

    /** {@code element<maxCount>}. The element must not be void. */
    public static <T> XdrCodec<List<T>> array(XdrCodec<T> element, int maxCount) {
        return Sequences.variable(element, FunctionCodec.limit(maxCount));
    }

    /** {@code element *}. */
    public static <T> XdrCodec<Optional<T>> optional(XdrCodec<T> element) {
        return Sequences.optional(element);
    }

    /** A pointer to a struct that ends with a pointer to the next. The element leaves that out. Any length is safe. */
    public static <T> XdrCodec<List<T>> linkedList(XdrCodec<T> element, int maxCount) {
        return Sequences.linked(element, FunctionCodec.limit(maxCount));
    }

    /**
     * A struct, with a codec for each of a record's components, in order. What the record's constructor refuses is bad
     * input. A codec of the wrong type gives an {@link IllegalStateException} when it is first used.
     *
     * @throws IllegalArgumentException if the counts differ, or the record is in a named module and neither exported nor
     *     open to {@code io.rds4j.rpc}
     */
    public static <R extends Record> XdrCodec<R> record(Class<R> type, XdrCodec<?>... components) {
        return new RecordCodec<>(type, List.of(components));
    }

    /** Starts a union, with no arms. */
    public static <T> XdrUnion<T> union(Class<T> type) {
        return new XdrUnion<>(type, List.of(), FunctionCodec.WORD);
    }

    /** A type that contains itself, up to 256 deep. The definition is given the codec that it defines. */
    public static <T> XdrCodec<T> recursive(UnaryOperator<XdrCodec<T>> definition) {
        return new RecursiveCodec<>(definition);
    }

    private static int unsignedWord(long value) {
        if (value >>> 32 != 0) {
            throw new XdrException(value + " is not an unsigned int");
        }
        return (int) value;
    }

    private static boolean bool(int word) {
        if (word >>> 1 != 0) {
            throw new XdrException(word + " is not a bool");
        }
        return word == 1;
    }
}
