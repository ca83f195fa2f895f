package io.rds4j.core.concurrent;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A map from ints that looks up without boxing. Not thread-safe. */
public final class IntMap<V> {
    private static final int SMALLEST = 4;

    private int[] keys = new int[SMALLEST];
    private @Nullable Object[] values = new Object[SMALLEST];
    private int size;

    public int size() {
        return size;
    }

    @SuppressWarnings("unchecked")
    @Nullable
    public V get(int key) {
        return (V) values[slot(key)];
    }

    /** Adds a key that is absent. */
    public void put(int key, V value) {
        if ((size + 1) * 2 > keys.length) {
            int[] oldKeys = keys;
            @Nullable Object[] oldValues = values;
            int[] moreKeys = new int[oldKeys.length * 2]; // Both arrays first, so that a full heap changes nothing.
            values = new Object[moreKeys.length];
            keys = moreKeys;
            for (int i = 0; i < oldKeys.length; i++) {
                place(oldKeys[i], oldValues[i]);
            }
        }
        size++;
        place(key, value);
    }

    public void remove(int key) {
        int at = slot(key);
        if (values[at] == null) {
            return;
        }
        values[at] = null;
        size--;
        // Later keys in the probe sequence may have skipped the freed slot, so reinsert them.
        for (at = following(at); values[at] != null; at = following(at)) {
            Object value = values[at];
            values[at] = null;
            place(keys[at], value);
        }
    }

    public void clear() {
        keys = new int[SMALLEST];
        values = new Object[SMALLEST];
        size = 0;
    }

    /** Visits each value. The action must not change the map. */
    @SuppressWarnings("unchecked")
    public void forEach(Consumer<V> action) {
        for (Object value : values) {
            if (value != null) {
                action.accept((V) value);
            }
        }
    }

    /** Returns a copy of the values. */
    public List<V> values() {
        List<V> all = new ArrayList<>(size);
        forEach(all::add);
        return all;
    }

    private void place(int key, @Nullable Object value) {
        if (value != null) {
            int at = slot(key);
            keys[at] = key;
            values[at] = value;
        }
    }

    private int slot(int key) {
        int at = (key * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(keys.length - 1);
        while (values[at] != null && keys[at] != key) {
            at = following(at);
        }
        return at;
    }

    private int following(int at) {
        return (at + 1) & (keys.length - 1);
    }
}
