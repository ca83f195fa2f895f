package io.rds4j.rpc.xdr;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A struct whose members are a record's components. It starts with reflection, and changes to a {@link CompiledRecord} once it is
 * much used. Compiling takes milliseconds, which a program with many types should not pay as it starts.
 */
final class RecordCodec<R extends Record> implements XdrCodec<R> {
    static final int USES_BEFORE_COMPILING = 10_000;

    /** A method handle cannot take as many parameters as a constructor can. */
    private static final int MAX_COMPILED_MEMBERS = 100;

    final Constructor<R> constructor;
    final List<RecordMember> members;

    private final XdrSize size;
    private final AtomicInteger uses = new AtomicInteger();

    /** Its fields are final, so any thread that sees it sees all of it. */
    private @Nullable CompiledRecord<R> compiled;

    RecordCodec(Class<R> type, List<XdrCodec<?>> codecs) {
        RecordComponent[] components = type.getRecordComponents();
        if (components.length != codecs.size()) {
            throw new IllegalArgumentException(type.getName() + " has " + components.length + " components, but "
                    + codecs.size() + " codecs were given");
        }
        size = codecs.stream().map(XdrCodec::size).reduce(XdrSize.of(0), XdrSize::plus);
        members = IntStream.range(0, components.length)
                .mapToObj(i -> new RecordMember(open(type, components[i].getAccessor()), codecs.get(i)))
                .toList();
        try {
            Class<?>[] parameters =
                    Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
            constructor = open(type, type.getDeclaredConstructor(parameters));
        } catch (NoSuchMethodException e) {
            throw new IllegalArgumentException(type.getName() + " has no canonical constructor", e);
        }
    }

    @Override
    public void encode(XdrEncoder out, R value) {
        Objects.requireNonNull(value);
        CompiledRecord<R> fast = compiled;
        if (fast != null) {
            fast.encode(out, value);
        } else {
            encodeByReflection(out, value);
        }
    }

    @Override
    public R decode(XdrDecoder in) {
        CompiledRecord<R> fast = compiled;
        return fast != null ? fast.decode(in) : decodeByReflection(in);
    }

    @Override
    public XdrSize size() {
        return size;
    }

    /** Changes to the compiled form, and returns it. A record that has none returns itself. */
    XdrCodec<R> compile() throws ReflectiveOperationException {
        if (!isCompilable()) {
            return this;
        }
        CompiledRecord<R> fast = compiled;
        if (fast == null) {
            fast = CompiledRecord.of(this);
            compiled = fast;
        }
        return fast;
    }

    /** Returns what to throw for what the constructor threw. */
    RuntimeException refused(Throwable cause) {
        if (cause instanceof Error error) {
            throw error;
        }
        return new XdrException(constructor.getDeclaringClass().getSimpleName() + " refused its components", cause);
    }

    // A codec of the wrong type fails its own cast, which is caught. Only void is null.
    @SuppressWarnings({"unchecked", "NullAway"})
    private void encodeByReflection(XdrEncoder out, R value) {
        countUse();
        R checked = constructor.getDeclaringClass().cast(value);
        for (RecordMember member : members) {
            try {
                ((XdrCodec<@Nullable Object>) member.codec())
                        .encode(out, member.checkToEncode(member.accessor().invoke(checked)));
            } catch (ClassCastException e) {
                throw member.mistyped(e);
            } catch (ReflectiveOperationException e) {
                throw member.unreadable(Objects.requireNonNullElse(e.getCause(), e));
            }
        }
    }

    private R decodeByReflection(XdrDecoder in) {
        countUse();
        @Nullable Object[] values = new Object[members.size()];
        for (int i = 0; i < values.length; i++) {
            RecordMember member = members.get(i);
            values[i] = member.checkDecoded(member.codec().decode(in));
        }
        try {
            return constructor.newInstance(values);
        } catch (InvocationTargetException e) {
            throw refused(e.getTargetException());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot call " + constructor, e);
        }
    }

    /** A compiled level of a recursive type takes more stack, so the deepest value might not fit. */
    private boolean isCompilable() {
        return members.size() <= MAX_COMPILED_MEMBERS && size.isBounded();
    }

    private void countUse() {
        if (isCompilable() && uses.incrementAndGet() == USES_BEFORE_COMPILING) {
            try {
                compile();
            } catch (VirtualMachineError | LinkageError noMemory) {
                uses.set(0); // Reflection still works, so this use need not fail.
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("cannot call " + constructor, e);
            }
        }
    }

    private static <A extends AccessibleObject> A open(Class<?> type, A member) {
        if (!member.trySetAccessible()) {
            throw new IllegalArgumentException("cannot reach " + type.getName() + ": add \"opens "
                    + type.getPackageName() + " to io.rds4j.rpc;\" to its module");
        }
        return member;
    }
}
