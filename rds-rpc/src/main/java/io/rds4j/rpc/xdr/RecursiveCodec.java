package io.rds4j.rpc.xdr;

import io.rds4j.rpc.spi.XdrProvider.Nesting;
import java.util.function.UnaryOperator;

/** A type that contains itself. The stream counts the depth, so that no input can overflow the stack. */
final class RecursiveCodec<T> implements XdrCodec<T> {
    private static final int MAX_DEPTH = 256;

    private final XdrCodec<T> body;

    RecursiveCodec(UnaryOperator<XdrCodec<T>> definition) {
        body = definition.apply(this);
    }

    @Override
    public void encode(XdrEncoder out, T value) {
        Nesting nesting = enter(out);
        try {
            body.encode(out, value);
        } finally {
            nesting.depth--;
        }
    }

    @Override
    public T decode(XdrDecoder in) {
        Nesting nesting = enter(in);
        try {
            return body.decode(in);
        } finally {
            nesting.depth--;
        }
    }

    @Override
    public XdrSize size() {
        return XdrSize.UNBOUNDED;
    }

    private static Nesting enter(Object stream) {
        Nesting nesting = (Nesting) stream;
        if (nesting.depth == MAX_DEPTH) {
            throw new XdrException("a value is nested more than " + MAX_DEPTH + " deep");
        }
        nesting.depth++;
        return nesting;
    }
}
