package io.rds4j.ib.transport.handshake;

import java.net.InetAddress;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The challenges that an acceptor has sent, and that may each be answered once. Under the control lock. */
public final class PendingChallenges {
    /** As many as a transport can have links. */
    public static final int MAX_ENTRIES = 4096;

    /** Twice the time that a dialler allows itself. */
    public static final long LIFETIME_NANOS = TimeUnit.SECONDS.toNanos(10);

    private record Key(InetAddress dialler, String challenge) {
        Key(InetAddress dialler, byte[] challenge) {
            this(dialler, HexFormat.of().formatHex(challenge));
        }
    }

    /** Oldest first. */
    private final Map<Key, Long> sentAt = new LinkedHashMap<>();

    private final Map<InetAddress, Integer> counts = new LinkedHashMap<>();

    /** When full, it drops the oldest of the address that has most, so that a flood displaces only itself. */
    public void add(InetAddress dialler, byte[] challenge, long nowNanos) {
        expire(nowNanos);
        counts.merge(dialler, 1, Integer::sum);
        sentAt.put(new Key(dialler, challenge), nowNanos);
        if (sentAt.size() > MAX_ENTRIES) {
            InetAddress busiest = Collections.max(counts.entrySet(), Map.Entry.comparingByValue())
                    .getKey();
            remove(sentAt.keySet().stream()
                    .filter(key -> key.dialler().equals(busiest))
                    .findFirst()
                    .orElseThrow());
        }
    }

    /** Uses a challenge up, and returns whether this dialler could still answer it. */
    public boolean take(InetAddress dialler, byte[] challenge, long nowNanos) {
        expire(nowNanos);
        return remove(new Key(dialler, challenge));
    }

    private void expire(long nowNanos) {
        for (Iterator<Map.Entry<Key, Long>> all = sentAt.entrySet().iterator(); all.hasNext(); ) {
            Map.Entry<Key, Long> oldest = all.next();
            if (nowNanos - oldest.getValue() < LIFETIME_NANOS) {
                return;
            }
            uncount(oldest.getKey());
            all.remove();
        }
    }

    private boolean remove(Key key) {
        boolean present = sentAt.remove(key) != null;
        if (present) {
            uncount(key);
        }
        return present;
    }

    private void uncount(Key key) {
        counts.computeIfPresent(key.dialler(), (same, count) -> count == 1 ? null : count - 1);
    }
}
