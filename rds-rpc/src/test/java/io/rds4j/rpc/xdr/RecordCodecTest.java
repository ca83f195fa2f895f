package io.rds4j.rpc.xdr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A record's codec does the same before and after it is compiled. */
class RecordCodecTest {
    enum Form {
        REFLECTIVE,
        COMPILED;

        <R extends Record> XdrCodec<R> of(Class<R> type, XdrCodec<?>... members) {
            RecordCodec<R> codec = new RecordCodec<>(type, List.of(members));
            try {
                if (this == COMPILED) codec.compile();
            } catch (ReflectiveOperationException e) {
                throw new LinkageError(e.getMessage(), e);
            }
            return codec;
        }
    }

    private record Empty() {}

    private record Name(String text) {}

    private record Mixed(int a, long b, boolean c, float d, double e, short f, Integer g, Void h, Name i, Empty j) {}

    private record Chain(Optional<Chain> next) {}

    @SuppressWarnings("ArrayRecordComponent") // Its bytes are compared.
    private record Variadic(byte... bytes) {}

    record Picky(int number) {
        Picky {
            if (number == 1) throw new ClassCastException("one");
            if (number == 2) throw new StackOverflowError("two");
        }

        @Override
        public int number() {
            if (number == 3) throw new ClassCastException("three");
            return number;
        }
    }

    @ParameterizedTest
    @EnumSource
    void membersOfEveryKindGoInOrder(Form form) {
        XdrCodec<Mixed> codec = form.of(
                Mixed.class,
                Xdr.INT,
                Xdr.HYPER,
                Xdr.BOOL,
                Xdr.FLOAT,
                Xdr.DOUBLE,
                Xdr.INT.map(Integer::shortValue, Short::intValue),
                Xdr.INT,
                Xdr.VOID,
                Xdr.record(Name.class, Xdr.string(9)),
                Xdr.record(Empty.class));
        Mixed value = new Mixed(1, 2, true, -1.5f, -0.0, (short) 6, 7, null, new Name("ab"), new Empty());
        byte[] bytes =
                hex("00000001 0000000000000002 00000001 bfc00000 8000000000000000 00000006 00000007 00000002 61620000");

        assertThat(codec.toBytes(value)).isEqualTo(bytes);
        assertThat(codec.fromBytes(bytes)).isEqualTo(value);
        assertThat(form.of(Variadic.class, Xdr.opaque(1))
                        .fromBytes(hex("00000001 07000000"))
                        .bytes())
                .containsExactly(7);
    }

    @ParameterizedTest
    @EnumSource
    void badValuesAndBytesNameTheirCause(Form form) {
        XdrCodec<Name> name = form.of(Name.class, Xdr.string(1));
        XdrCodec<Picky> picky = form.of(Picky.class, Xdr.INT);

        assertThatNullPointerException().isThrownBy(() -> name.toBytes(null));
        refuses(() -> name.toBytes(new Name(null)), "Name.text is null");
        refuses(() -> name.toBytes(new Name("ab")), "2 bytes exceed the limit of 1");
        refuses(() -> name.fromBytes(hex("00000001")), "the message ends at 4, within 4 bytes at 4");
        refuses(() -> picky.fromBytes(hex("00000001")), "Picky refused its components");
        assertThatExceptionOfType(StackOverflowError.class).isThrownBy(() -> picky.fromBytes(hex("00000002")));
        refuses(() -> picky.toBytes(new Picky(3)), "cannot get Picky.number");
    }

    @ParameterizedTest
    @EnumSource
    void aCodecOfTheWrongTypeIsNamed(Form form) {
        for (XdrCodec<?> wrong : List.of(Xdr.HYPER, Xdr.VOID, Xdr.string(9), Xdr.record(Empty.class))) {
            XdrCodec<Picky> codec = form.of(Picky.class, wrong);
            assertThatIllegalStateException()
                    .isThrownBy(() -> codec.fromBytes(new byte[8]))
                    .withMessageContaining("Picky.number");
            if (wrong != Xdr.VOID) {
                assertThatIllegalStateException()
                        .isThrownBy(() -> codec.toBytes(new Picky(0)))
                        .withMessageContaining("Picky.number");
            }
        }
    }

    @Test
    void aRecursiveTypeKeepsTheFormThatTakesLessStack() throws ReflectiveOperationException {
        XdrCodec<Chain> next = Xdr.recursive(self -> Xdr.record(Chain.class, Xdr.optional(self)));
        RecordCodec<Chain> codec = new RecordCodec<>(Chain.class, List.of(Xdr.optional(next)));

        assertThat(codec.compile()).isSameAs(codec);
    }

    @Test
    void aBusyCodecIsCompiledWithinAValue() {
        int count = RecordCodec.USES_BEFORE_COMPILING + 1;
        XdrCodec<List<Picky>> codec = Xdr.array(Xdr.record(Picky.class, Xdr.INT), count);
        List<Picky> values =
                IntStream.range(0, count).mapToObj(i -> new Picky(-i)).toList();

        assertThat(codec.fromBytes(codec.toBytes(values)).equals(values)).isTrue();
        assertThatExceptionOfType(XdrException.class)
                .isThrownBy(() -> codec.toBytes(List.of(new Picky(3))))
                .withStackTraceContaining(CompiledRecord.class.getName());
    }

    /** The widest that is compiled, and the widest that Java allows. */
    @Test
    void wideRecordsWork(@TempDir Path folder) throws Exception {
        List<Integer> widths = List.of(100, 127);
        Path source = Files.write(
                folder.resolve("Wide.java"),
                widths.stream()
                        .map(width -> IntStream.range(0, width)
                                .mapToObj(i -> "long n" + i)
                                .collect(Collectors.joining(",", "record Wide" + width + "(", ") {}")))
                        .toList());
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "-proc:none", "-cp", folder.toString(), source.toString()))
                .isZero();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            for (int width : widths) {
                ByteBuffer bytes = ByteBuffer.allocate(8 * width);
                IntStream.range(0, width).forEach(bytes::putLong);
                XdrCodec<?> codec = Form.COMPILED.of(
                        loader.loadClass("Wide" + width).asSubclass(Record.class),
                        Collections.nCopies(width, Xdr.HYPER).toArray(XdrCodec<?>[]::new));
                assertThat(codec.fromBytes(bytes.array()).toString()).contains("n0=0, n1=1,", "n99=99");
                assertThat(again(codec, bytes.array())).isEqualTo(bytes.array());
            }
        }
    }

    private static <T> byte[] again(XdrCodec<T> codec, byte[] bytes) {
        return codec.toBytes(codec.fromBytes(bytes));
    }

    private static void refuses(Runnable action, String message) {
        assertThatExceptionOfType(XdrException.class).isThrownBy(action::run).withMessage(message);
    }

    private static byte[] hex(String words) {
        return HexFormat.of().parseHex(words.replace(" ", ""));
    }
}
