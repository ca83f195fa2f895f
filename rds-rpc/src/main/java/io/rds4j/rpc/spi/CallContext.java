package io.rds4j.rpc.spi;

import io.rds4j.core.concurrent.Deadlines;
import java.util.Map;

/** The live part of a {@code Caller}, where each method is described. The defaults are those of a call that has no server. */
public interface CallContext {
    default Map<String, String> headers() {
        return Map.of();
    }

    /** Returns about {@link Deadlines#FOREVER} if there is no deadline. */
    default long nanosLeft() {
        return Deadlines.FOREVER;
    }

    default boolean isCancelled() {
        return false;
    }

    default void onCancel(Runnable action) {}
}
