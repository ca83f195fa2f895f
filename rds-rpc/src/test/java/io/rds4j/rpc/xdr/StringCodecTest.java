package io.rds4j.rpc.xdr;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Strings are strict UTF-8 on every path: short or long, and from any kind of buffer. */
class StringCodecTest {
    private static final XdrCodec<String> STRING = Xdr.string(999);
    private static final XdrCodec<byte[]> OPAQUE = Xdr.opaque(999);

    @Test
    void textIsItsUtf8AtAnyLength() {
        for (String part : List.of("", "?", "\0", "\u007f", "\u0080", "é?", "\u0141", "\ufffd", "\ud83d\ude00?")) {
            for (int length = 0; length < 200; length++) {
                String text = "x".repeat(length) + part;
                byte[] bytes = OPAQUE.toBytes(text.getBytes(UTF_8));
                assertArrayEquals(bytes, STRING.toBytes(text), text);
                for (ChunkDecoder in : decoders(bytes)) {
                    assertEquals(text, STRING.decode(in));
                    assertEquals(0, in.remaining());
                }
            }
        }
    }

    @Test
    void halfAPairIsRefusedAtAnyLength() {
        for (String part : List.of("\ud841", "\udc41", "\udc41\ud841", "é\ud841?", "\ud83d\ude00\ude00")) {
            for (int length : new int[] {0, 30, 300}) {
                assertThat(assertThrows(XdrException.class, () -> STRING.toBytes("x".repeat(length) + part)))
                        .hasMessageContaining("surrogate");
            }
        }
    }

    @Test
    void malformedBytesAreRefused() {
        for (String malformed : List.of("80", "41c3", "c080", "eda080", "f4908080", "efbfbdff")) {
            for (ChunkDecoder in : decoders(OPAQUE.toBytes(HexFormat.of().parseHex(malformed)))) {
                assertThat(assertThrows(XdrException.class, () -> STRING.decode(in)))
                        .hasMessageContaining("not UTF-8");
            }
        }
    }

    @Test
    void aStringThatFailsLeavesNothingInTheStream() {
        ChunkEncoder out = new ChunkEncoder(12);
        assertThrows(XdrException.class, () -> Xdr.string(2).encode(out, "abc"));
        assertThrows(XdrException.class, () -> STRING.encode(out, "abcdefg\ud800"));
        STRING.encode(out, "a");
        assertThat(out.inline()).isEqualTo(ByteBuffer.wrap(new byte[] {0, 0, 0, 1, 'a', 0, 0, 0}));

        assertThrows(XdrException.class, () -> STRING.encode(out, "a"));
        assertThat(out.overflowed()).isTrue();
    }

    @Test
    void aStringOverOlderBytesIsPaddedWithZeros() {
        ChunkEncoder out = new ChunkEncoder(99);
        out.putLong(-1);
        out.putInt(-1);
        out.position(0);
        STRING.encode(out, "a");

        assertThat(out.inline()).isEqualTo(ByteBuffer.wrap(new byte[] {0, 0, 0, 1, 'a', 0, 0, 0, -1, -1, -1, -1}));
    }

    /** None starts at the start of its memory. */
    private static List<ChunkDecoder> decoders(byte[] bytes) {
        ByteBuffer heap = ByteBuffer.allocate(bytes.length + 3).put(3, bytes).position(3);
        ByteBuffer direct =
                ByteBuffer.allocateDirect(bytes.length + 3).put(3, bytes).position(3);
        return List.of(new ChunkDecoder(heap), new ChunkDecoder(heap.asReadOnlyBuffer()), new ChunkDecoder(direct));
    }
}
