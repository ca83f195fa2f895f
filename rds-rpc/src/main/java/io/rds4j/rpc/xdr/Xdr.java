package io.rds4j.rpc.xdr;

import static io.rds4j.rpc.xdr.ArrayElements.decodeAll;
import static io.rds4j.rpc.xdr.ArrayElements.encodeAll;
import static io.rds4j.rpc.xdr.FunctionCodec.STREAMS;
import static io.rds4j.rpc.xdr.Lengths.atMost;
import static io.rds4j.rpc.xdr.Lengths.exactly;
import static io.rds4j.rpc.xdr.Lengths.requireNotNegative;

import io.rds4j.rpc.chunk.Padding;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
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
    public static final XdrCodec<Long> UNSIGNED_INT = new FunctionCodec<>(
            FunctionCodec.WORD,
            (out, value) -> out.putInt(unsignedWord(value)),
            in -> Integer.toUnsignedLong(in.getInt()));

    /** A hyper, signed or not. For an unsigned one, use {@link Long}'s unsigned methods. */
    public static final XdrCodec<Long> HYPER =
            new FunctionCodec<>(XdrSize.of(8), XdrEncoder::putLong, XdrDecoder::getLong);

    public static final XdrCodec<Boolean> BOOL =
            new FunctionCodec<>(FunctionCodec.WORD, (out, value) -> out.putInt(value ? 1 : 0), Xdr::bool);

    public static final XdrCodec<Float> FLOAT = new FunctionCodec<>(
            FunctionCodec.WORD,
            (out, value) -> out.putInt(Float.floatToRawIntBits(value)),
            in -> Float.intBitsToFloat(in.getInt()));

    public static final XdrCodec<Double> DOUBLE = new FunctionCodec<>(
            XdrSize.of(8),
            (out, value) -> out.putLong(Double.doubleToRawLongBits(value)),
            in -> Double.longBitsToDouble(in.getLong()));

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
        requireNotNegative(length);
        return new FunctionCodec<>(
                XdrSize.of(Padding.padded(length)),
                (out, value) -> {
                    exactly(length, value.length, "bytes");
                    STREAMS.putFixed(out, value);
                },
                in -> in.getFixed(length));
    }

    /** {@code opaque<maxLength>} that is always sent in the stream. */
    public static XdrCodec<byte[]> opaque(int maxLength) {
        requireNotNegative(maxLength);
        return new FunctionCodec<>(
                XdrSize.of(4 + Padding.padded(maxLength)),
                (out, value) -> {
                    out.putInt(atMost(maxLength, value.length, "bytes"));
                    STREAMS.putFixed(out, value);
                },
                in -> in.getFixed(atMost(maxLength, in.getInt(), "bytes")));
    }

    /** {@code string<maxBytes>} in UTF-8. Anything malformed is refused; for such text use {@link #opaque}. */
    public static XdrCodec<String> string(int maxBytes) {
        requireNotNegative(maxBytes);
        return new StringCodec(maxBytes);
    }

    /**
     * {@code opaque<maxLength>} that may move by RDMA, as a chunk. The value is a buffer's remaining bytes. Encoding
     * leaves its position alone, and does not copy a large direct buffer, so keep the bytes unchanged until the call ends.
     * A decoded buffer is its receiver's to keep and to change.
     */
    public static XdrCodec<ByteBuffer> bulk(int maxLength) {
        requireNotNegative(maxLength);
        return new FunctionCodec<>(
                bulkSize(maxLength),
                (out, value) -> putBulk(out, value, maxLength),
                in -> STREAMS.getBulk(in, maxLength));
    }

    /** The same on the wire as {@link #bulk}, but a handler only borrows an argument, which saves an allocation and a copy. */
    public static XdrCodec<PooledBytes> pooled(int maxLength) {
        requireNotNegative(maxLength);
        return new FunctionCodec<>(
                bulkSize(maxLength),
                (out, value) -> putBulk(out, STREAMS.bytesOfPooled(value), maxLength),
                in -> STREAMS.getPooled(in, maxLength));
    }

    /** The same on the wire as {@link #bulk}, but decoding an argument does not fetch it. */
    public static XdrCodec<DeferredBytes> deferred(int maxLength) {
        requireNotNegative(maxLength);
        return new FunctionCodec<>(
                bulkSize(maxLength),
                (out, value) -> {
                    atMost(maxLength, value.remaining(), "bytes");
                    putBulk(out, STREAMS.bytesOfDeferred(value), maxLength);
                },
                in -> STREAMS.getDeferred(in, maxLength));
    }

    /** {@code element[count]}. The element must not be void. */
    public static <T> XdrCodec<List<T>> fixedArray(XdrCodec<T> element, int count) {
        requireNotNegative(count);
        requireBytes(element);
        return new FunctionCodec<>(
                element.size().times(count),
                (out, values) -> {
                    exactly(count, values.size(), "elements");
                    encodeAll(out, element, values);
                },
                in -> decodeAll(in, element, count));
    }

    /** {@code element<maxCount>}. The element must not be void. */
    public static <T> XdrCodec<List<T>> array(XdrCodec<T> element, int maxCount) {
        requireNotNegative(maxCount);
        requireBytes(element);
        return new FunctionCodec<>(
                FunctionCodec.WORD.plus(element.size().times(maxCount)),
                (out, values) -> {
                    out.putInt(atMost(maxCount, values.size(), "elements"));
                    encodeAll(out, element, values);
                },
                in -> decodeAll(in, element, atMost(maxCount, in.getInt(), "elements")));
    }

    /** {@code element *}. */
    public static <T> XdrCodec<Optional<T>> optional(XdrCodec<T> element) {
        return new FunctionCodec<>(
                FunctionCodec.WORD.plus(element.size()),
                (out, value) -> {
                    out.putInt(value.isPresent() ? 1 : 0);
                    if (value.isPresent()) {
                        element.encode(out, value.get());
                    }
                },
                in -> bool(in) ? Optional.of(element.decode(in)) : Optional.empty());
    }

    /** A pointer to a struct that ends with a pointer to the next. The element leaves that out. Any length is safe. */
    public static <T> XdrCodec<List<T>> linkedList(XdrCodec<T> element, int maxCount) {
        requireNotNegative(maxCount);
        return new FunctionCodec<>(
                FunctionCodec.WORD.plus(element.size()).times(maxCount).plus(FunctionCodec.WORD),
                (out, values) -> {
                    atMost(maxCount, values.size(), "elements");
                    for (T value : values) {
                        out.putInt(1);
                        element.encode(out, value);
                    }
                    out.putInt(0);
                },
                in -> {
                    List<T> values = new ArrayList<>();
                    while (bool(in)) {
                        atMost(maxCount, values.size() + 1, "elements");
                        values.add(element.decode(in));
                    }
                    return Collections.unmodifiableList(values);
                });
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

    private static boolean bool(XdrDecoder in) {
        int word = in.getInt();
        if (word >>> 1 != 0) {
            throw new XdrException(word + " is not a bool");
        }
        return word == 1;
    }

    /** If elements took no bytes, a four-byte message could make the decoder create billions of them. */
    private static void requireBytes(XdrCodec<?> element) {
        if (element.size().whole() == 0) {
            throw new IllegalArgumentException("an array's elements must take some bytes");
        }
    }

    private static void putBulk(XdrEncoder out, ByteBuffer bytes, int max) {
        atMost(max, bytes.remaining(), "bytes");
        STREAMS.putBulk(out, bytes);
    }

    private static XdrSize bulkSize(int max) {
        return new XdrSize(4 + Padding.padded(max), 4, 1, max);
    }
}
