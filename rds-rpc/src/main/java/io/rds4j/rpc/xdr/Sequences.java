package io.rds4j.rpc.xdr;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The codecs for arrays, lists and optional values. */
final class Sequences {
    private Sequences() {}

    static <T> XdrCodec<List<T>> fixed(XdrCodec<T> element, int count) {
        requireBytes(element);
        return new FunctionCodec<>(
                element.size().times(count),
                (out, values) -> {
                    FunctionCodec.exactly(count, values.size(), "elements");
                    encodeAll(out, element, values);
                },
                in -> decodeAll(in, element, count));
    }

    static <T> XdrCodec<List<T>> variable(XdrCodec<T> element, int max) {
        requireBytes(element);
        return new FunctionCodec<>(
                FunctionCodec.WORD.plus(element.size().times(max)),
                (out, values) -> {
                    out.putInt(FunctionCodec.atMost(max, values.size(), "elements"));
                    encodeAll(out, element, values);
                },
                in -> decodeAll(in, element, FunctionCodec.atMost(max, in.getInt(), "elements")));
    }

    static <T> XdrCodec<List<T>> linked(XdrCodec<T> element, int max) {
        return new FunctionCodec<>(
                FunctionCodec.WORD.plus(element.size()).times(max).plus(FunctionCodec.WORD),
                (out, values) -> {
                    FunctionCodec.atMost(max, values.size(), "elements");
                    for (T value : values) {
                        out.putInt(1);
                        element.encode(out, value);
                    }
                    out.putInt(0);
                },
                in -> {
                    List<T> values = new ArrayList<>();
                    while (Xdr.BOOL.decode(in)) {
                        FunctionCodec.atMost(max, values.size() + 1, "elements");
                        values.add(element.decode(in));
                    }
                    return Collections.unmodifiableList(values);
                });
    }

    static <T> XdrCodec<Optional<T>> optional(XdrCodec<T> element) {
        return new FunctionCodec<>(
                FunctionCodec.WORD.plus(element.size()),
                (out, value) -> {
                    out.putInt(value.isPresent() ? 1 : 0);
                    if (value.isPresent()) {
                        element.encode(out, value.get());
                    }
                },
                in -> Xdr.BOOL.decode(in) ? Optional.of(element.decode(in)) : Optional.empty());
    }

    /** With empty elements, a count of four bytes could ask for two thousand million of them. */
    private static void requireBytes(XdrCodec<?> element) {
        if (element.size().whole() == 0) {
            throw new IllegalArgumentException("an array's elements must take some bytes");
        }
    }

    private static <T> void encodeAll(XdrEncoder out, XdrCodec<T> element, List<T> values) {
        for (T value : values) {
            element.encode(out, value);
        }
    }

    private static <T> List<T> decodeAll(XdrDecoder in, XdrCodec<T> element, int count) {
        if (count > in.remaining() / 4) {
            throw new XdrException(count + " elements cannot be in the " + in.remaining() + " bytes that remain");
        }
        // Not sized by the count: nested arrays could each claim the same bytes.
        List<T> values = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            values.add(element.decode(in));
        }
        return Collections.unmodifiableList(values);
    }
}
