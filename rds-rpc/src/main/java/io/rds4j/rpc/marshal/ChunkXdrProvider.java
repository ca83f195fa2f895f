package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.spi.XdrProvider;
import io.rds4j.rpc.xdr.DeferredBytes;
import io.rds4j.rpc.xdr.PooledBytes;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrEncoder;
import io.rds4j.rpc.xdr.XdrException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Gives the XDR codecs their streams, and the operations on bulk items that the public interfaces hide. */
public final class ChunkXdrProvider implements XdrProvider<XdrEncoder, XdrDecoder, PooledBytes, DeferredBytes> {
    @Override
    public byte[] encode(Consumer<XdrEncoder> writer) {
        ChunkEncoder out = new ChunkEncoder(ChunkLimits.LARGEST_MESSAGE);
        writer.accept(out);
        return out.toByteArray();
    }

    @Override
    public XdrDecoder decoder(byte[] bytes) {
        return new ChunkDecoder(bytes);
    }

    @Override
    public PooledBytes pooled(ByteBuffer bytes) {
        return GuardedBytes.lasting(bytes);
    }

    @Override
    public DeferredBytes deferred(ByteBuffer bytes) {
        return DeferredBlock.local(bytes);
    }

    @Override
    public ByteBuffer bytesOfPooled(PooledBytes bytes) {
        return ours(GuardedBytes.class, bytes).toSend();
    }

    @Override
    public ByteBuffer bytesOfDeferred(DeferredBytes bytes) {
        return ours(DeferredBlock.class, bytes).rest();
    }

    @Override
    public void putFixed(XdrEncoder out, byte[] bytes) {
        ours(ChunkEncoder.class, out).putFixed(bytes);
    }

    @Override
    public boolean tryPutShortAscii(XdrEncoder out, String text) {
        return ours(ChunkEncoder.class, out).tryPutShortAscii(text);
    }

    @Override
    public void expect(XdrEncoder out, long bytes) {
        ours(ChunkEncoder.class, out).expect(bytes);
    }

    @Override
    public <T> T readFixed(XdrDecoder in, int length, BytesReader<T> reader) {
        return ours(ChunkDecoder.class, in).readFixed(length, reader);
    }

    @Override
    public void putBulk(XdrEncoder out, ByteBuffer bytes) {
        ours(ChunkEncoder.class, out).putBulk(bytes);
    }

    @Override
    public int wordAt(XdrEncoder out, int offset) {
        return ours(ChunkEncoder.class, out).wordAt(offset);
    }

    @Override
    public ByteBuffer getBulk(XdrDecoder in, int maxLength) {
        return ours(ChunkDecoder.class, in).getBulk(maxLength);
    }

    @Override
    public PooledBytes getPooled(XdrDecoder in, int maxLength) {
        return ours(ChunkDecoder.class, in).getPooled(maxLength);
    }

    @Override
    public DeferredBytes getDeferred(XdrDecoder in, int maxLength) {
        return ours(ChunkDecoder.class, in).getDeferred(maxLength);
    }

    private static <T> T ours(Class<T> type, Object value) {
        if (!type.isInstance(value)) {
            throw foreign(value);
        }
        return type.cast(value);
    }

    private static XdrException foreign(Object value) {
        return new XdrException(
                value.getClass().getName() + " implements an interface that only rds-rpc may implement");
    }
}
