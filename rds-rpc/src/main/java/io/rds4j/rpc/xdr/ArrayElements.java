package io.rds4j.rpc.xdr;

import static io.rds4j.rpc.xdr.FunctionCodec.STREAMS;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The loops over an array's elements. All arrays share them, so the JIT cannot inline an element's codec. For a number the call
 * would cost more than the work, so the usual ones are called by name.
 */
final class ArrayElements {
    private static final int MAX_SAMPLED = 16;

    private ArrayElements() {}

    static <T> void encodeAll(XdrEncoder out, XdrCodec<T> element, List<T> values) {
        int start = out.position();
        int sampled = Math.min(MAX_SAMPLED, values.size() / 8);
        int done = 0;
        for (T value : values) {
            encode(out, element, value);
            if (++done == sampled) {
                // Room for the rest at the mean size so far, and an eighth more, saves growing by many steps.
                long likely = (long) (out.position() - start) * (values.size() - done) / done;
                STREAMS.expect(out, likely + likely / 8);
            }
        }
    }

    @SuppressWarnings("unchecked") // The element's codec made each value.
    static <T> List<T> decodeAll(XdrDecoder in, XdrCodec<T> element, int count) {
        if (count > in.remaining() / 4) {
            throw new XdrException(count + " elements cannot be in the " + in.remaining() + " bytes that remain");
        }
        // A type with no bound may be recursive, and the arrays at each of its depths could claim the same bytes.
        List<T> values = new ArrayList<>(element.size().isBounded() ? count : 0);
        for (int i = 0; i < count; i++) {
            values.add((T) decode(in, element));
        }
        return Collections.unmodifiableList(values);
    }

    private static <T> void encode(XdrEncoder out, XdrCodec<T> element, T value) {
        if (element == Xdr.INT) {
            Xdr.INT.encode(out, (Integer) value);
        } else if (element == Xdr.HYPER) {
            Xdr.HYPER.encode(out, (Long) value);
        } else if (element == Xdr.DOUBLE) {
            Xdr.DOUBLE.encode(out, (Double) value);
        } else {
            element.encode(out, value);
        }
    }

    private static Object decode(XdrDecoder in, XdrCodec<?> element) {
        if (element == Xdr.INT) {
            return Xdr.INT.decode(in);
        }
        if (element == Xdr.HYPER) {
            return Xdr.HYPER.decode(in);
        }
        return element == Xdr.DOUBLE ? Xdr.DOUBLE.decode(in) : element.decode(in);
    }
}
