package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrException;
import java.util.List;
import java.util.Optional;

/** Every kind of codec. A value that decodes encodes to as many bytes, and those decode again. */
final class XdrTarget implements FuzzTarget {
    enum Sign {
        PLUS,
        MINUS
    }

    sealed interface Tree {}

    record Leaf(String text) implements Tree {}

    record Fork(List<Tree> branches, Optional<Tree> spare) implements Tree {}

    private static final int HUGE = Integer.MAX_VALUE;
    private static final XdrCodec<Tree> TREE = Xdr.recursive(self -> Xdr.union(Tree.class)
            .arm(0, Leaf.class, Xdr.record(Leaf.class, Xdr.string(HUGE)))
            .arm(1, Fork.class, Xdr.record(Fork.class, Xdr.array(self, HUGE), Xdr.optional(self))));

    private static final List<XdrCodec<?>> CODECS = List.of(
            TREE,
            Xdr.array(Xdr.opaque(HUGE), HUGE),
            Xdr.array(Xdr.array(Xdr.HYPER, HUGE), HUGE),
            Xdr.linkedList(Xdr.bulk(HUGE), HUGE),
            Xdr.linkedList(Xdr.fixedArray(Xdr.BOOL, 2), 3),
            Xdr.array(Xdr.enumeration(Sign.class, sign -> sign == Sign.PLUS ? 1 : -1), 8),
            Xdr.optional(Xdr.fixedOpaque(5)),
            Xdr.fixedArray(Xdr.UNSIGNED_INT, 2),
            Xdr.array(Xdr.DOUBLE, 2));

    @Override
    public void feed(byte[] input) {
        CODECS.forEach(codec -> check(codec, input));
    }

    private static <T> void check(XdrCodec<T> codec, byte[] input) {
        T value;
        try {
            value = codec.fromBytes(input);
        } catch (XdrException refused) {
            return;
        }
        byte[] again = codec.toBytes(value);
        assertThat(again).hasSameSizeAs(input).isEqualTo(codec.toBytes(codec.fromBytes(again)));
    }

    @Override
    public List<byte[]> seeds() {
        Tree tree = new Fork(List.of(new Leaf("é"), new Leaf("")), Optional.of(new Leaf("spare")));
        Tree deep = tree;
        for (int i = 0; i < 20; i++) {
            deep = new Fork(List.of(deep), Optional.empty());
        }
        return List.of(TREE.toBytes(tree), TREE.toBytes(deep), new byte[4], new byte[8]);
    }
}
