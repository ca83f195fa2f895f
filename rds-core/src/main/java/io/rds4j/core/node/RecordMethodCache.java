package io.rds4j.core.node;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.runtime.ObjectMethods;
import java.util.List;

/**
 * On Java 17, the JDK strongly caches the last record class whose {@code equals}, {@code hashCode} or {@code toString} it
 * linked. If that is one of ours, it would keep our class loader after the last node has closed.
 */
final class RecordMethodCache {
    private RecordMethodCache() {}

    /** Replaces the cached class with one of the JDK's, unless our classes can never be unloaded anyway. */
    static void evict() {
        if (Runtime.version().feature() > 17
                || ClassLoader.getSystemClassLoader().equals(RecordMethodCache.class.getClassLoader())) {
            return;
        }
        MethodHandle getter = MethodHandles.identity(String.class);
        try {
            for (String method : List.of("equals", "hashCode", "toString")) {
                ObjectMethods.bootstrap(MethodHandles.lookup(), method, MethodHandle.class, String.class, "a", getter);
            }
        } catch (Throwable refused) {
            // The cache then holds this one loader until another record is linked.
        }
    }
}
