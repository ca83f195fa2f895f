package io.rds4j.rpc.spi;

import java.util.ServiceLoader;

/** Finds this module's own implementations of the provider interfaces. */
public final class Providers {
    private Providers() {}

    /** Returns the provider. The module has one of each kind, so the caller knows its type arguments. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public static <T> T load(Class<?> service) {
        return (T) ServiceLoader.load(service, service.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "the jar that holds rds-rpc has lost META-INF/services/" + service.getName()));
    }
}
