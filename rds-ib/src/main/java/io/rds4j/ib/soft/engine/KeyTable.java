package io.rds4j.ib.soft.engine;

import java.io.IOException;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Gives objects random numbers, and finds them again without allocating. A number is drawn until its low bits name a free
 * slot, so a look-up never searches.
 */
public final class KeyTable<T> {
    /** Low queue pair numbers have fixed meanings, and a communication id of 0 means none. */
    private static final int RESERVED = 16;

    private final RandomGenerator random;
    private final int keyMask;
    private final int limit;
    private final String what;
    private @Nullable Object[] values = new Object[64];
    private int[] keys = new int[64];
    private int size;

    public KeyTable(RandomGenerator random, int keyMask, int limit, String what) {
        this.random = random;
        this.keyMask = keyMask;
        this.limit = limit;
        this.what = what;
    }

    public int add(T value) throws IOException {
        if (size == limit) {
            throw new IOException("the soft adapter's limit of " + limit + " " + what + " is reached");
        }
        if (2 * size == keys.length) {
            grow();
        }
        int key;
        do {
            key = random.nextInt() & keyMask;
        } while (values[slot(key)] != null || key == keyMask || (key >= 0 && key < RESERVED));
        put(key, value);
        size++;
        return key;
    }

    @SuppressWarnings("unchecked") // Only add stores values.
    @Nullable
    public T get(int key) {
        return keys[slot(key)] == key ? (T) values[slot(key)] : null;
    }

    public void remove(int key) {
        if (get(key) != null) {
            values[slot(key)] = null;
            size--;
        }
    }

    private int slot(int key) {
        return key & (keys.length - 1);
    }

    private void put(int key, Object value) {
        keys[slot(key)] = key;
        values[slot(key)] = value;
    }

    private void grow() {
        int[] oldKeys = keys;
        @Nullable Object[] oldValues = values;
        keys = new int[2 * oldKeys.length];
        values = new Object[keys.length];
        for (int i = 0; i < oldKeys.length; i++) {
            Object value = oldValues[i];
            if (value != null) {
                put(oldKeys[i], value);
            }
        }
    }
}
