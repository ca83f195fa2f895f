package io.rds4j.rpc.xdr;

import io.rds4j.ib.packet.Samples;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A random XDR type, and a source of its values. They can be compared with {@code equals}. */
public record RandomType<T>(XdrCodec<T> codec, Supplier<T> values) {
    sealed interface Either {}

    record Left(Object value) implements Either {}

    record Right(Object first, Object second) implements Either {}

    public static RandomType<?> of(SplittableRandom random, int depth) {
        return depth == 0 ? simple(random) : around(of(random, depth - 1), random, depth);
    }

    private static RandomType<?> simple(SplittableRandom random) {
        int max = random.nextInt(1 << random.nextInt(13));
        return switch (random.nextInt(9)) {
            case 0 -> new RandomType<>(Xdr.INT, random::nextInt);
            case 1 -> new RandomType<>(Xdr.HYPER, random::nextLong);
            case 2 -> new RandomType<>(Xdr.DOUBLE, random::nextDouble);
            case 3 -> new RandomType<>(Xdr.string(3 * max), () -> "€".repeat(random.nextInt(max + 1)));
            case 4 ->
                new RandomType<>(
                        Xdr.fixedOpaque(max + 1).map(ByteBuffer::wrap, ByteBuffer::array),
                        () -> ByteBuffer.wrap(Samples.bytes(random, max + 1)));
            default -> new RandomType<>(Xdr.bulk(max), () -> buffer(random, random.nextInt(max + 1)));
        };
    }

    private static <T> RandomType<?> around(RandomType<T> inner, SplittableRandom random, int depth) {
        int max = random.nextInt(1, 5);
        return switch (random.nextInt(6)) {
            case 0 -> new RandomType<>(Xdr.fixedArray(inner.codec, max), () -> inner.list(max));
            case 1 -> new RandomType<>(Xdr.array(inner.codec, max), () -> inner.list(random.nextInt(max + 1)));
            case 2 -> new RandomType<>(Xdr.linkedList(inner.codec, max), () -> inner.list(random.nextInt(max + 1)));
            case 3 ->
                new RandomType<>(
                        Xdr.optional(inner.codec),
                        () -> Optional.of(inner.values.get()).filter(value -> random.nextInt(4) > 0));
            default -> either(inner, of(random, depth - 1), random);
        };
    }

    private static RandomType<Either> either(RandomType<?> one, RandomType<?> other, SplittableRandom random) {
        return new RandomType<>(
                Xdr.union(Either.class)
                        .arm(-1, Left.class, Xdr.record(Left.class, other.codec))
                        .arm(7, Right.class, RecordCodecTest.Form.COMPILED.of(Right.class, one.codec, other.codec)),
                () -> random.nextInt(4) == 0
                        ? new Left(other.values.get())
                        : new Right(one.values.get(), other.values.get()));
    }

    private List<T> list(int count) {
        return Stream.generate(values).limit(count).toList();
    }

    /** Heap or direct, and not at position 0. */
    private static ByteBuffer buffer(SplittableRandom random, int length) {
        ByteBuffer buffer =
                random.nextBoolean() ? ByteBuffer.allocate(length + 3) : ByteBuffer.allocateDirect(length + 3);
        return buffer.put(3, Samples.bytes(random, length)).position(3);
    }
}
