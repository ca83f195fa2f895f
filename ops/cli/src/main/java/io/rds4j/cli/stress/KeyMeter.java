package io.rds4j.cli.stress;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/**
 * Measures how soon a region's key is reused. Quick reuse makes it more likely that a stale cookie names a new region.
 */
final class KeyMeter {
    private static final int KEYS_REMEMBERED = 65_536;

    private final Map<Integer, Long> issuedNanos = new LinkedHashMap<>();
    private long issued;
    private long reissued;
    private long shortestNanos = Long.MAX_VALUE;

    void onIssued(long cookie, long nowNanos) {
        int key = (int) cookie;
        Long before = issuedNanos.remove(key);
        issuedNanos.put(key, nowNanos);
        issued++;
        if (before != null) {
            reissued++;
            shortestNanos = Math.min(shortestNanos, nowNanos - before);
        } else if (issuedNanos.size() > KEYS_REMEMBERED) {
            issuedNanos.remove(issuedNanos.keySet().iterator().next());
        }
    }

    String summary() {
        return "RDMA keys: " + issued + " issued, " + reissued + " of them used before"
                + (reissued == 0 ? "" : String.format(Locale.ROOT, ", the soonest after %.6f s", shortestNanos / 1e9));
    }
}
