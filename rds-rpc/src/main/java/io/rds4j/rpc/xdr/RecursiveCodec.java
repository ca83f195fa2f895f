package io.rds4j.rpc.xdr;

import io.rds4j.rpc.chunk.ChunkDecoder;
import io.rds4j.rpc.chunk.ChunkEncoder;
import io.rds4j.rpc.chunk.Nesting;
import java.util.function.UnaryOperator;

/** A type that contains itself. The stream counts the depth, so that no input can overflow the stack. */
final class RecursiveCodec<T> implements XdrCodec<T> {
    private final XdrCodec<T> body;

    RecursiveCodec(UnaryOperator<XdrCodec<T>> definition) {
        body = definition.apply(this);
    }

    @Override
    public void encode(XdrEncoder out, T value) {
        Nesting nesting = (ChunkEncoder) out;
        nesting.enter();
        try {
            body.encode(out, value);
        } finally {
            nesting.leave();
        }
    }

    @Override
    public T decode(XdrDecoder in) {
        Nesting nesting = (ChunkDecoder) in;
        nesting.enter();
        try {
            return body.decode(in);
        } finally {
            nesting.leave();
        }
    }

    @Override
    public XdrSize size() {
        return XdrSize.UNBOUNDED;
    }
}
