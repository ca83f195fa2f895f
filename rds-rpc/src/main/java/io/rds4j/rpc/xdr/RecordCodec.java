package io.rds4j.rpc.xdr;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A struct whose members are a record's components. */
final class RecordCodec<R extends Record> implements XdrCodec<R> {
    private final Class<R> type;
    private final Constructor<R> constructor;
    private final Method[] accessors;
    private final List<XdrCodec<?>> members;
    private final XdrSize size;

    RecordCodec(Class<R> type, List<XdrCodec<?>> members) {
        RecordComponent[] components = type.getRecordComponents();
        if (components.length != members.size()) {
            throw new IllegalArgumentException(type.getName() + " has " + components.length + " components, but "
                    + members.size() + " codecs were given");
        }
        this.type = type;
        this.members = members;
        size = members.stream().map(XdrCodec::size).reduce(XdrSize.of(0), XdrSize::plus);
        accessors = Arrays.stream(components)
                .map(component -> open(type, component.getAccessor()))
                .toArray(Method[]::new);
        try {
            Class<?>[] parameters =
                    Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
            constructor = open(type, type.getDeclaredConstructor(parameters));
        } catch (NoSuchMethodException e) {
            throw new IllegalArgumentException(type.getName() + " has no canonical constructor", e);
        }
    }

    @Override
    @SuppressWarnings("unchecked") // A codec of the wrong type fails its own cast, which is caught.
    public void encode(XdrEncoder out, R value) {
        for (int i = 0; i < accessors.length; i++) {
            try {
                Object member = accessors[i].invoke(value);
                if (member == null && accessors[i].getReturnType() != Void.class) {
                    throw new XdrException(name(i) + " is null");
                }
                ((XdrCodec<@Nullable Object>) members.get(i)).encode(out, member);
            } catch (ClassCastException e) {
                throw new IllegalStateException("the codec for " + name(i) + " is of another type", e);
            } catch (ReflectiveOperationException e) {
                throw new XdrException("cannot get " + name(i), e);
            }
        }
    }

    @Override
    public R decode(XdrDecoder in) {
        @Nullable Object[] values = new Object[accessors.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = members.get(i).decode(in);
        }
        try {
            return constructor.newInstance(values);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw new XdrException(type.getSimpleName() + " refused its components", e);
        } catch (IllegalArgumentException | ReflectiveOperationException e) {
            throw new IllegalStateException("the codecs for " + type.getName() + " are of other types", e);
        }
    }

    @Override
    public XdrSize size() {
        return size;
    }

    private String name(int member) {
        return type.getSimpleName() + "." + accessors[member].getName();
    }

    private static <A extends AccessibleObject> A open(Class<?> type, A member) {
        if (!member.trySetAccessible()) {
            throw new IllegalArgumentException("cannot reach " + type.getName() + ": add \"opens "
                    + type.getPackageName() + " to io.rds4j.rpc;\" to its module");
        }
        return member;
    }
}
