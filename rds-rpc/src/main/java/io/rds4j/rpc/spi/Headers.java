package io.rds4j.rpc.spi;

import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** The limits on a call's headers. */
public final class Headers {
    public static final int MAX_COUNT = 32;

    /** Of all names and values, in UTF-8. */
    public static final int MAX_BYTES = 8 << 10;

    private Headers() {}

    /** Returns an unmodifiable copy with one header set, or throws {@link IllegalArgumentException}. */
    public static Map<String, String> with(Map<String, String> headers, String name, String value) {
        if (name.isEmpty()
                || !StandardCharsets.UTF_8
                        .newEncoder()
                        .canEncode(name + " " + Objects.requireNonNull(value, "value"))) {
            throw new IllegalArgumentException("a header needs a name, and text with no unpaired surrogate");
        }
        Map<String, String> more = new LinkedHashMap<>(headers);
        more.put(name, value);
        long bytes = bytesOf(more);
        if (more.size() > MAX_COUNT || bytes > MAX_BYTES) {
            throw new IllegalArgumentException("a call may have " + MAX_COUNT + " headers of " + MAX_BYTES
                    + " bytes together, not " + more.size() + " of " + bytes);
        }
        return Collections.unmodifiableMap(more);
    }

    /** Returns what counts against {@link #MAX_BYTES}. */
    public static long bytesOf(Map<String, String> headers) {
        long bytes = 0;
        for (Map.Entry<String, String> header : headers.entrySet()) {
            bytes += (header.getKey() + header.getValue()).getBytes(StandardCharsets.UTF_8).length;
        }
        return bytes;
    }
}
