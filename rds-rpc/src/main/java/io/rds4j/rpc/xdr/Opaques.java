package io.rds4j.rpc.xdr;

import static io.rds4j.rpc.xdr.FunctionCodec.STREAMS;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.rpc.chunk.Padding;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;

/** The codecs for runs of bytes. */
final class Opaques {
    private Opaques() {}

    static XdrCodec<byte[]> fixed(int length) {
        return new FunctionCodec<>(
                XdrSize.of(Padding.padded(length)),
                (out, value) -> {
                    FunctionCodec.exactly(length, value.length, "bytes");
                    out.putFixed(ByteBuffer.wrap(value));
                },
                in -> in.getFixed(length));
    }

    static XdrCodec<byte[]> variable(int max) {
        return new FunctionCodec<>(
                XdrSize.of(4 + Padding.padded(max)),
                (out, value) -> {
                    out.putInt(FunctionCodec.atMost(max, value.length, "bytes"));
                    out.putFixed(ByteBuffer.wrap(value));
                },
                in -> in.getFixed(FunctionCodec.atMost(max, in.getInt(), "bytes")));
    }

    static XdrCodec<String> string(int max) {
        return variable(max).map(Opaques::text, Opaques::utf8);
    }

    static XdrCodec<ByteBuffer> bulk(int max) {
        return new FunctionCodec<>(
                bulkSize(max), (out, value) -> putBulk(out, value, max), in -> STREAMS.getBulk(in, max));
    }

    static XdrCodec<PooledBytes> pooled(int max) {
        return new FunctionCodec<>(
                bulkSize(max),
                (out, value) -> putBulk(out, STREAMS.bytesOfPooled(value), max),
                in -> STREAMS.getPooled(in, max));
    }

    static XdrCodec<DeferredBytes> deferred(int max) {
        return new FunctionCodec<>(
                bulkSize(max),
                (out, value) -> {
                    FunctionCodec.atMost(max, value.remaining(), "bytes");
                    putBulk(out, STREAMS.bytesOfDeferred(value), max);
                },
                in -> STREAMS.getDeferred(in, max));
    }

    private static void putBulk(XdrEncoder out, ByteBuffer bytes, int max) {
        FunctionCodec.atMost(max, bytes.remaining(), "bytes");
        STREAMS.putBulk(out, bytes);
    }

    private static XdrSize bulkSize(int max) {
        return new XdrSize(4 + Padding.padded(max), 4, 1, max);
    }

    // The JDK's fast conversions replace malformed input with a marker. Only a result with that marker needs a strict
    // check.

    private static String text(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        try {
            return text.indexOf(0xfffd) < 0
                    ? text
                    : UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw new XdrException("a string is not UTF-8", e);
        }
    }

    private static byte[] utf8(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        for (byte b : bytes) {
            if (b == '?') {
                if (!UTF_8.newEncoder().canEncode(CharBuffer.wrap(text))) {
                    throw new XdrException("a string has half of a surrogate pair");
                }
                break;
            }
        }
        return bytes;
    }
}
