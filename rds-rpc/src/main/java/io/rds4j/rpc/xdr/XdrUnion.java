package io.rds4j.rpc.xdr;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A discriminated union, with a class for each arm. It never changes: adding an arm returns a new one.
 *
 * <pre>{@code
 * XdrCodec<Shape> SHAPE = Xdr.union(Shape.class)
 *         .arm(1, Circle.class, Xdr.record(Circle.class, Xdr.DOUBLE))
 *         .arm(2, Nothing.class, Xdr.record(Nothing.class));
 * }</pre>
 */
public final class XdrUnion<T> implements XdrCodec<T> {
    private final Class<T> type;
    private final List<Arm<? extends T>> arms;
    private final XdrSize size;

    XdrUnion(Class<T> type, List<Arm<? extends T>> arms, XdrSize size) {
        this.type = type;
        this.arms = arms;
        this.size = size;
    }

    /**
     * Adds an arm. Its codec covers what follows the discriminant.
     *
     * @throws IllegalArgumentException if the discriminant is taken, or the class overlaps another arm's
     */
    public <A extends T> XdrUnion<T> arm(int discriminant, Class<A> armType, XdrCodec<A> codec) {
        return with(new Arm<>(discriminant, armType, codec), FunctionCodec.WORD.plus(codec.size()));
    }

    /**
     * Adds the default arm. Its codec covers the discriminant too, as its first word, so that the value can keep it.
     *
     * @throws IllegalArgumentException if there is one already, or the class overlaps another arm's
     */
    public <A extends T> XdrUnion<T> otherwise(Class<A> armType, XdrCodec<A> codec) {
        return with(new Arm<>(null, armType, codec), codec.size());
    }

    @Override
    public void encode(XdrEncoder out, T value) {
        for (int i = 0; i < arms.size(); i++) {
            Arm<? extends T> arm = arms.get(i);
            if (arm.type.isInstance(value)) {
                int start = out.position();
                arm.encode(out, value);
                if (arm.discriminant == null && find(FunctionCodec.STREAMS.wordAt(out, start)) != null) {
                    throw new XdrException(arm.type.getSimpleName() + " has the discriminant of another arm");
                }
                return;
            }
        }
        throw new XdrException(
                type.getSimpleName() + " has no arm for " + value.getClass().getName());
    }

    @Override
    public T decode(XdrDecoder in) {
        int discriminant = in.peekInt();
        Arm<? extends T> arm = find(discriminant);
        if (arm != null) {
            in.skip(4);
        } else {
            arm = find(null);
        }
        if (arm == null) {
            throw new XdrException(type.getSimpleName() + " has no arm " + discriminant);
        }
        return arm.codec.decode(in);
    }

    @Override
    public XdrSize size() {
        return size;
    }

    private @Nullable Arm<? extends T> find(@Nullable Integer discriminant) {
        for (int i = 0; i < arms.size(); i++) {
            Arm<? extends T> arm = arms.get(i);
            if (Objects.equals(arm.discriminant, discriminant)) {
                return arm;
            }
        }
        return null;
    }

    private XdrUnion<T> with(Arm<? extends T> added, XdrSize addedSize) {
        if (find(added.discriminant) != null) {
            throw new IllegalArgumentException(type.getSimpleName() + " already has "
                    + (added.discriminant == null ? "a default arm" : "arm " + added.discriminant));
        }
        for (Arm<? extends T> arm : arms) {
            if (arm.type.isAssignableFrom(added.type) || added.type.isAssignableFrom(arm.type)) {
                throw new IllegalArgumentException(added.type.getName() + " overlaps the class of another arm");
            }
        }
        List<Arm<? extends T>> all = new ArrayList<>(arms);
        all.add(added);
        return new XdrUnion<>(type, List.copyOf(all), size.or(addedSize));
    }

    /** The default arm has no discriminant. */
    record Arm<A>(@Nullable Integer discriminant, Class<A> type, XdrCodec<A> codec) {
        void encode(XdrEncoder out, Object value) {
            if (discriminant != null) {
                out.putInt(discriminant);
            }
            codec.encode(out, type.cast(value));
        }
    }
}
