package io.rds4j.decode;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Per-flow state. Above the limit, the least recently used entry is evicted. */
final class LruMap<K, V> {
    static final int MAX_ENTRIES = 4096;

    private final Map<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);

    @Nullable
    V get(K key) {
        return entries.get(key);
    }

    V put(K key, V value) {
        entries.put(key, value);
        if (entries.size() > MAX_ENTRIES)
            entries.remove(entries.keySet().iterator().next());
        return value;
    }
}
