package io.rds4j.rpc.xdr;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** One component of a record, with its codec and its checks. {@code boxed} is its type, or for a primitive its wrapper. */
record RecordMember(Method accessor, XdrCodec<?> codec, Class<?> boxed, boolean primitive) {
    RecordMember(Method accessor, XdrCodec<?> codec) {
        this(
                accessor,
                codec,
                MethodType.methodType(accessor.getReturnType()).wrap().returnType(),
                accessor.getReturnType().isPrimitive());
    }

    @Nullable
    Object checkToEncode(@Nullable Object value) {
        if (value == null && boxed != Void.class) {
            throw new XdrException(name() + " is null");
        }
        return value;
    }

    @Nullable
    Object checkDecoded(@Nullable Object value) {
        if (value == null ? primitive : !boxed.isInstance(value)) {
            throw mistyped(null);
        }
        return value;
    }

    RuntimeException unreadable(Throwable cause) {
        return new XdrException("cannot get " + name(), cause);
    }

    RuntimeException mistyped(@Nullable Throwable cause) {
        return new IllegalStateException("the codec for " + name() + " is of another type", cause);
    }

    private String name() {
        return accessor.getDeclaringClass().getSimpleName() + "." + accessor.getName();
    }
}
