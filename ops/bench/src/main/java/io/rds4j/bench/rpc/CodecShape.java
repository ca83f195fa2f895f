package io.rds4j.bench.rpc;

import com.google.protobuf.Message;
import io.rds4j.bench.proto.Proto;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A value in both encodings. Protobuf's message is built once and remembers its size, which is its best case. */
public final class CodecShape {
    private static final int COUNT = Item.COUNT;
    private static final XdrCodec<Point> POINT = Xdr.record(Point.class, Xdr.DOUBLE, Xdr.DOUBLE);

    public static final CodecShape LIST =
            of("a list of 1,000 records", Item.LIST_CODEC, Item.ALL, Item.ALL_IN_PROTOBUF);
    public static final CodecShape RECORD =
            of("one record", Item.CODEC, Item.ALL.get(500), Item.ALL.get(500).toProtobuf());

    /** Those with goals come last, when the JIT has seen many codecs, as it has in an application. */
    public static final List<CodecShape> ALL = List.of(
            ints(),
            optionals(),
            unions(),
            nested(),
            texts("long strings", 20, "Is it a long line of plain text? It is. ".repeat(100)),
            texts("non-ASCII strings", COUNT, "Größe, цена и 在庫 "),
            LIST,
            RECORD);

    public final String label;
    private final Codec xdr;
    private final Codec protobuf;

    private interface Decoder {
        Object decode(byte[] bytes) throws IOException;
    }

    private interface Encoder {
        byte[] encode();
    }

    private record Codec(Object value, Encoder encoder, Decoder decoder) {
        private static final int BATCH = 16;

        long run(long endNanos) throws IOException {
            Object[] decoded = new Object[BATCH];
            long count = 0;
            do {
                fill(decoded);
                count += BATCH;
            } while (System.nanoTime() - endNanos < 0);
            if (!value.equals(decoded[0])) {
                throw new IOException("a decoded value is wrong");
            }
            return count;
        }

        /** The values are kept, so that the JIT cannot leave any of their parts out. */
        private void fill(Object[] decoded) throws IOException {
            for (int i = 0; i < decoded.length; i++) {
                decoded[i] = decoder.decode(encoder.encode());
            }
        }
    }

    record Reading(Optional<Integer> level, Optional<Long> time, Optional<String> note) {}

    sealed interface Value {}

    record Count(long count) implements Value {}

    record Word(String word) implements Value {}

    record Point(double x, double y) implements Value {
        Proto.Point toProtobuf() {
            return Proto.Point.newBuilder().setX(x).setY(y).build();
        }
    }

    record Line(Point from, Point to) {}

    private CodecShape(String label, Codec xdr, Codec protobuf) {
        this.label = label;
        this.xdr = xdr;
        this.protobuf = protobuf;
    }

    /** Encodes to a new array and decodes it until about the deadline, and returns how many times. */
    public long runXdr(long endNanos) throws IOException {
        return xdr.run(endNanos);
    }

    /** As {@link #runXdr}. */
    public long runProtobuf(long endNanos) throws IOException {
        return protobuf.run(endNanos);
    }

    private static <T> CodecShape of(String label, XdrCodec<T> codec, T value, Message message) {
        return new CodecShape(
                label,
                new Codec(value, () -> codec.toBytes(value), codec::fromBytes),
                new Codec(message, message::toByteArray, message.getParserForType()::parseFrom));
    }

    private static <T> List<T> many(int count, IntFunction<T> element) {
        return IntStream.range(0, count).mapToObj(element).toList();
    }

    private static CodecShape ints() {
        List<Integer> values = many(COUNT, i -> i * i);
        return of(
                "ints",
                Xdr.array(Xdr.INT, COUNT),
                values,
                Proto.Ints.newBuilder().addAllValues(values).build());
    }

    private static CodecShape texts(String label, int count, String text) {
        List<String> values = many(count, i -> text + i);
        return of(
                label,
                Xdr.array(Xdr.string(8192), count),
                values,
                Proto.Texts.newBuilder().addAllValues(values).build());
    }

    private static CodecShape optionals() {
        List<Reading> values = many(
                COUNT,
                i -> new Reading(
                        Optional.of(i).filter(unused -> i % 2 == 0),
                        Optional.of(1_700_000_000_000L + i).filter(unused -> i % 3 != 0),
                        Optional.of("note " + i).filter(unused -> i % 4 == 0)));
        Proto.Readings.Builder message = Proto.Readings.newBuilder();
        for (Reading value : values) {
            Proto.Reading.Builder reading = message.addReadingsBuilder();
            value.level.ifPresent(reading::setLevel);
            value.time.ifPresent(reading::setTime);
            value.note.ifPresent(reading::setNote);
        }
        XdrCodec<Reading> codec =
                Xdr.record(Reading.class, Xdr.optional(Xdr.INT), Xdr.optional(Xdr.HYPER), Xdr.optional(Xdr.string(64)));
        return of("optionals", Xdr.array(codec, COUNT), values, message.build());
    }

    private static CodecShape unions() {
        List<Value> values = many(COUNT, i -> switch (i % 3) {
            case 0 -> new Count(i);
            case 1 -> new Word("word " + i);
            default -> new Point(i, i + 0.5);
        });
        Proto.Values.Builder message = Proto.Values.newBuilder();
        for (Value value : values) {
            if (value instanceof Count count) {
                message.addValuesBuilder().setCount(count.count);
            } else if (value instanceof Word word) {
                message.addValuesBuilder().setWord(word.word);
            } else {
                message.addValuesBuilder().setPoint(((Point) value).toProtobuf());
            }
        }
        XdrCodec<Value> codec = Xdr.union(Value.class)
                .arm(1, Count.class, Xdr.record(Count.class, Xdr.HYPER))
                .arm(2, Word.class, Xdr.record(Word.class, Xdr.string(64)))
                .arm(3, Point.class, POINT);
        return of("unions", Xdr.array(codec, COUNT), values, message.build());
    }

    private static CodecShape nested() {
        List<Line> values = many(COUNT, i -> new Line(new Point(i + 1, 0.5), new Point(1.5, i + 1)));
        Proto.Lines.Builder message = Proto.Lines.newBuilder();
        values.forEach(line ->
                message.addLinesBuilder().setFrom(line.from.toProtobuf()).setTo(line.to.toProtobuf()));
        return of("nested records", Xdr.array(Xdr.record(Line.class, POINT, POINT), COUNT), values, message.build());
    }
}
