package io.rds4j.rpc.xdr;

import static io.rds4j.ib.packet.Samples.hex;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.rpc.marshal.ChunkEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class XdrTest {
    private static final int HUGE = Integer.MAX_VALUE;

    enum Colour {
        RED(2),
        BLUE(-5);

        final int value;

        Colour(int value) {
            this.value = value;
        }
    }

    sealed interface Kind {}

    record Text() implements Kind {}

    record Executable(String interpreter) implements Kind {}

    record Other(int code) implements Kind {}

    record File(String name, Kind kind, String owner, ByteBuffer data) {}

    record Tree(List<Tree> children) {}

    record Port(int number) {
        Port {
            if (number < 0) throw new IllegalArgumentException("negative");
        }
    }

    private static final XdrCodec<Colour> COLOUR = Xdr.enumeration(Colour.class, colour -> colour.value);
    private static final XdrUnion<Kind> KIND = Xdr.union(Kind.class)
            .arm(0, Text.class, Xdr.record(Text.class))
            .arm(2, Executable.class, Xdr.record(Executable.class, Xdr.string(255)));
    private static final XdrCodec<File> FILE =
            Xdr.record(File.class, Xdr.string(255), KIND, Xdr.string(32), Xdr.bulk(65535));
    private static final XdrCodec<Tree> TREE = Xdr.recursive(self -> Xdr.record(Tree.class, Xdr.array(self, HUGE)));

    @Test
    void numbers() {
        same(Xdr.VOID, null, "");
        same(Xdr.INT, -2, "fffffffe");
        same(Xdr.UNSIGNED_INT, 0xffff_fffeL, "fffffffe");
        same(Xdr.HYPER, 0x8102030405060708L, "81020304 05060708");
        same(Xdr.BOOL, true, "00000001");
        same(Xdr.BOOL, false, "00000000");
        same(Xdr.FLOAT, -1.5f, "bfc00000");
        same(Xdr.DOUBLE, -0.0, "80000000 00000000");
        same(COLOUR, Colour.BLUE, "fffffffb");
        assertThat(Xdr.FLOAT.toBytes(Xdr.FLOAT.fromBytes(hex("7fc00123")))).isEqualTo(hex("7fc00123"));
    }

    @Test
    void bytesArePaddedToWords() {
        same(Xdr.fixedOpaque(5), hex("0102030405"), "01020304 05000000");
        same(Xdr.opaque(9), new byte[0], "00000000");
        same(Xdr.opaque(3), hex("010203"), "00000003 01020300");
        same(Xdr.string(8), "é?\ufffd", "00000006 c3a93fef bfbd0000");
        same(Xdr.bulk(4), ByteBuffer.wrap(hex("ff01020304ff"), 1, 4), "00000004 01020304");
    }

    @Test
    void sequences() {
        same(Xdr.fixedArray(Xdr.INT, 2), List.of(1, 2), "00000001 00000002");
        same(Xdr.array(Xdr.HYPER, 2), List.of(7L), "00000001 00000000 00000007");
        same(Xdr.array(Xdr.DOUBLE, 2), List.of(-0.0), "00000001 80000000 00000000");
        same(Xdr.optional(Xdr.INT), Optional.of(7), "00000001 00000007");
        same(Xdr.optional(Xdr.INT), Optional.empty(), "00000000");
        same(Xdr.linkedList(Xdr.INT, 2), List.of(7, 8), "00000001 00000007 00000001 00000008 00000000");
    }

    @Test
    void aGuessOfAnArraysLengthStaysWithinTheLimitsAndSmall() {
        List<byte[]> uneven = new ArrayList<>(Collections.nCopies(10_000, new byte[0]));
        Collections.fill(uneven.subList(0, 16), new byte[996]);
        int length = 4 + 4 * 10_000 + 16 * 996;
        for (int limit : new int[] {length, HUGE}) {
            ChunkEncoder out = new ChunkEncoder(limit);
            out.beforeGrowing(capacity -> assertThat(capacity).isLessThanOrEqualTo(Math.min(limit, 300_000)));
            Xdr.array(Xdr.opaque(HUGE), HUGE).encode(out, uneven);
            assertThat(out.length()).isEqualTo(length);
        }
    }

    @Test
    void aRecordWithAUnion() {
        same(
                FILE,
                new File("sillyprog", new Executable("lisp"), "john", ByteBuffer.wrap("(quit)".getBytes(US_ASCII))),
                "00000009 73696c6c 7970726f 67000000 00000002 00000004 6c697370 00000004 6a6f686e"
                        + " 00000006 28717569 74290000");
        same(KIND, new Text(), "00000000");
    }

    @Test
    void aDefaultArmKeepsItsDiscriminant() {
        XdrCodec<Kind> open = KIND.otherwise(Other.class, Xdr.record(Other.class, Xdr.INT));

        same(open, new Other(9), "00000009");
        cannotEncode(open, new Other(2), "another arm");
        cannotEncode(KIND, new Other(9), "no arm");
        cannotDecode(KIND, "00000009", "no arm 9");
    }

    @Test
    void deferredBytesAreReadInPieces() throws IOException {
        XdrCodec<DeferredBytes> codec = Xdr.deferred(5);
        DeferredBytes bytes = codec.fromBytes(codec.toBytes(DeferredBytes.of(ByteBuffer.wrap(hex("0102030405")))));
        ByteBuffer piece = ByteBuffer.allocate(3);

        assertThat(bytes.read(piece)).isEqualTo(3);
        assertThat(bytes.read(piece.clear())).isEqualTo(2);
        assertThat(piece.array()).isEqualTo(hex("040503"));
        assertThat(bytes.remaining()).isZero();
    }

    @Test
    void valuesOutsideTheirTypeAreRefused() {
        cannotEncode(Xdr.UNSIGNED_INT, -1L, "not an unsigned int");
        cannotEncode(Xdr.UNSIGNED_INT, 1L << 32, "not an unsigned int");
        cannotEncode(Xdr.fixedOpaque(2), new byte[3], "exactly 2");
        cannotEncode(Xdr.opaque(2), new byte[3], "limit of 2");
        cannotEncode(Xdr.bulk(2), ByteBuffer.allocate(3), "limit of 2");
        cannotEncode(Xdr.deferred(2), DeferredBytes.of(ByteBuffer.allocate(3)), "limit of 2");
        cannotEncode(Xdr.string(1), "é", "limit of 1");
        cannotEncode(Xdr.string(9), "\ud800", "surrogate");
        cannotEncode(Xdr.fixedArray(Xdr.INT, 2), List.of(1), "exactly 2");
        cannotEncode(Xdr.array(Xdr.INT, 1), List.of(1, 2), "limit of 1");
        cannotEncode(Xdr.linkedList(Xdr.INT, 1), List.of(1, 2), "limit of 1");
        cannotEncode(KIND, new Executable(null), "Executable.interpreter is null");
    }

    @Test
    void bytesOutsideTheirTypeAreRefused() {
        cannotDecode(Xdr.BOOL, "00000002", "not a bool");
        cannotDecode(Xdr.optional(Xdr.INT), "ffffffff 00000000", "not a bool");
        cannotDecode(COLOUR, "00000003", "Colour has no value 3");
        cannotDecode(Xdr.string(9), "00000001 ff000000", "not UTF-8");
        cannotDecode(Xdr.opaque(2), "00000003 01020300", "limit of 2");
        cannotDecode(Xdr.opaque(9), "00000003 010203", "ends at 7");
        cannotDecode(Xdr.linkedList(Xdr.BOOL, 1), "00000001 00000000 00000001 00000000 00000000", "limit of 1");
        cannotDecode(Xdr.record(Port.class, Xdr.INT), "ffffffff", "Port refused");
        cannotDecode(Xdr.INT.map(Port::new, Port::number), "ffffffff", "refused");
        cannotDecode(Xdr.INT, "00000001 00000002", "4 bytes follow");
    }

    @Test
    void hugeLengthsAreRefusedBeforeAnythingIsAllocated() {
        for (XdrCodec<?> codec : List.of(Xdr.opaque(HUGE), Xdr.string(HUGE), Xdr.bulk(HUGE), Xdr.deferred(HUGE))) {
            cannotDecode(codec, "7fffffff 00000000", "ends at 8");
            cannotDecode(codec, "fffffffd 00000000", "4294967293 bytes exceed");
        }
        cannotDecode(Xdr.fixedOpaque(HUGE), "00000000", "ends at 4");
        cannotDecode(Xdr.array(Xdr.INT, HUGE), "7fffffff 00000000", "cannot be in the 4 bytes");
        cannotDecode(Xdr.array(Xdr.INT, HUGE), "80000000", "2147483648 elements exceed");
    }

    @Test
    void noInputOverflowsTheStack() {
        List<Integer> many = Collections.nCopies(100_000, 1);
        XdrCodec<List<Integer>> list = Xdr.linkedList(Xdr.INT, HUGE);
        String deepest = "00000001".repeat(255) + "00000000";

        assertThat(list.fromBytes(list.toBytes(many)).equals(many)).isTrue();
        Tree tree = TREE.fromBytes(hex(deepest));
        assertThat(TREE.toBytes(tree)).isEqualTo(hex(deepest));
        cannotEncode(TREE, new Tree(List.of(tree)), "256 deep");
        cannotDecode(TREE, "00000001".repeat(100_000), "256 deep");
    }

    @Test
    void aWrongDefinitionSaysWhatIsWrong() {
        assertThatIllegalArgumentException().isThrownBy(() -> Xdr.opaque(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> Xdr.array(Xdr.record(Text.class), 5));
        assertThatIllegalArgumentException().isThrownBy(() -> Xdr.enumeration(Colour.class, colour -> 1));
        assertThatIllegalArgumentException().isThrownBy(() -> KIND.arm(7, Text.class, Xdr.record(Text.class)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KIND.arm(2, Other.class, Xdr.record(Other.class, Xdr.INT)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Xdr.record(Port.class))
                .withMessageContaining("1 components, but 0 codecs");
        XdrCodec<Port> mistyped = Xdr.record(Port.class, Xdr.HYPER);
        assertThatIllegalStateException()
                .isThrownBy(() -> mistyped.toBytes(new Port(1)))
                .withMessageContaining("Port.number");
        assertThatIllegalStateException().isThrownBy(() -> mistyped.fromBytes(new byte[8]));
    }

    @Test
    void sizesAddUpAndDoNotWrap() {
        assertThat(FILE.size()).isEqualTo(new XdrSize(560 + 4 + 65536, 560 + 4, 1, 65535));
        assertThat(TREE.size()).isEqualTo(XdrSize.UNBOUNDED);
        assertThat(Xdr.array(Xdr.array(Xdr.array(Xdr.bulk(HUGE), HUGE), HUGE), HUGE)
                        .size())
                .isEqualTo(new XdrSize(Long.MAX_VALUE, Long.MAX_VALUE, HUGE, HUGE));
    }

    private static <T> void same(XdrCodec<T> codec, T value, String words) {
        assertThat(codec.toBytes(value)).isEqualTo(hex(words));
        assertThat(codec.fromBytes(hex(words))).isEqualTo(value);
    }

    private static <T> void cannotEncode(XdrCodec<T> codec, T value, String why) {
        assertThatThrownBy(() -> codec.toBytes(value))
                .isInstanceOf(XdrException.class)
                .hasMessageContaining(why);
    }

    private static void cannotDecode(XdrCodec<?> codec, String words, String why) {
        assertThatThrownBy(() -> codec.fromBytes(hex(words)))
                .isInstanceOf(XdrException.class)
                .hasMessageContaining(why);
    }
}
