package io.rds4j.rpc.metrics;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** One value for each of the first {@link #LIMIT} names of procedures, and one for all the rest. Thread-safe. */
final class PerProcedure<T> {
    static final String TAG = "procedure";
    static final int LIMIT = 256;
    private static final String OTHER = "other";

    private final Map<String, T> values = new ConcurrentHashMap<>();
    private final Function<String, T> factory;
    private volatile boolean full;

    /** The factory is given the tag's value, once for each. */
    PerProcedure(Function<String, T> factory) {
        this.factory = factory;
    }

    T get(String name) {
        // Read first: once it is set, no name can be added between the look-ups.
        boolean wasFull = full;
        T value = values.get(name);
        if (value == null && wasFull) {
            value = values.get(OTHER);
        }
        return value != null ? value : add(name);
    }

    private synchronized T add(String name) {
        T value = values.computeIfAbsent(full && !values.containsKey(name) ? OTHER : name, factory);
        full = values.size() >= LIMIT;
        return value;
    }
}
