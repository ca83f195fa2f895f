package io.rds4j.core.rdma;

import io.rds4j.Errno;
import io.rds4j.RdsException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Finds buffers whose memory a program can free at will: those of a confined or shared {@code Arena}. A device would go
 * on using the freed memory. This uses reflection, since JDK 17 has no arenas.
 */
public final class Arenas {
    private static final @Nullable MethodHandle SCOPE_OF = findScopeOf();

    private Arenas() {}

    private static @Nullable MethodHandle findScopeOf() {
        try {
            Class<?> segment = Class.forName("java.lang.foreign.MemorySegment");
            MethodHandles.Lookup lookup = MethodHandles.publicLookup();
            return MethodHandles.filterReturnValue(
                            lookup.unreflect(segment.getMethod("ofBuffer", Buffer.class)),
                            lookup.unreflect(segment.getMethod("scope")))
                    .asType(MethodType.methodType(Object.class, ByteBuffer.class));
        } catch (ReflectiveOperationException noArenas) {
            return null;
        }
    }

    /** Throws if the buffer's memory can be freed while it is reachable. */
    public static void checkLasting(ByteBuffer buffer) throws RdsException {
        if (SCOPE_OF != null && buffer.isDirect()) {
            // No public method tells what kind of arena a scope belongs to.
            String kind = scopeOf(SCOPE_OF, buffer).getClass().getName();
            if (kind.endsWith("ConfinedSession") || kind.endsWith("SharedSession")) {
                throw new RdsException(
                        Errno.EINVAL, "RDMA cannot use a buffer of an arena that can be closed; use Arena.ofAuto()");
            }
        }
    }

    private static Object scopeOf(MethodHandle scopeOf, ByteBuffer buffer) {
        try {
            return (Object) scopeOf.invokeExact(buffer);
        } catch (Throwable impossible) {
            throw new IllegalStateException("the JDK did not give a buffer's scope", impossible);
        }
    }
}
