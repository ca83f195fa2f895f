package io.rds4j.ib.soft.engine;

import io.rds4j.core.concurrent.IntMap;
import java.io.IOException;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Gives objects random numbers, and finds them again without allocating. */
public final class KeyTable<T> {
    /** Low queue pair numbers have fixed meanings, and a communication id of 0 means none. */
    private static final int RESERVED = 16;

    private final RandomGenerator random;
    private final int keyMask;
    private final int limit;
    private final String what;
    private final IntMap<T> values = new IntMap<>();

    public KeyTable(RandomGenerator random, int keyMask, int limit, String what) {
        this.random = random;
        this.keyMask = keyMask;
        this.limit = limit;
        this.what = what;
    }

    public int add(T value) throws IOException {
        if (values.size() == limit) {
            throw new IOException("the soft adapter's limit of " + limit + " " + what + " is reached");
        }

        int key;
        do {
            key = random.nextInt() & keyMask;
        } while (values.get(key) != null || key == keyMask || (key >= 0 && key < RESERVED));
        values.put(key, value);
        return key;
    }

    public @Nullable T get(int key) {
        return values.get(key);
    }

    public void remove(int key) {
        values.remove(key);
    }
}
