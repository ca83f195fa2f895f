package io.rds4j.core.flow;

import io.rds4j.core.concurrent.BitMap;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Control;
import java.nio.ByteBuffer;

/** The congested ports of one local address. Thread-safe. */
public final class LocalCongestion {
    /** A link that is more changes behind than this gets the whole map. A power of two, so that versions may wrap. */
    private static final int CHANGES_KEPT = 256;

    private final BitMap ports = new BitMap(CongestionMap.PORTS);
    private final BriefLock lock = new BriefLock();

    /** The port that changed in each of the latest versions. */
    private final char[] changes = new char[CHANGES_KEPT];

    private volatile int version;
    private volatile Runnable onChange = () -> {};

    /** Makes one with no port congested. */
    public LocalCongestion() {}

    public boolean isCongested(int port) {
        return ports.test(port);
    }

    public int count() {
        return ports.count();
    }

    /** Records a change. Only the port's socket calls it, from one thread at a time. */
    public void set(int port, boolean congested) {
        if (congested) {
            ports.set(port);
        } else {
            ports.clear(port);
        }
        lock.lock();
        try {
            int last = version;
            changes[last & (CHANGES_KEPT - 1)] = (char) port;
            version = last + 1;
        } finally {
            lock.unlock();
        }
        onChange.run();
    }

    public void onChange(Runnable action) {
        onChange = action;
    }

    public int version() {
        return version;
    }

    /** Appends the map, and returns a version that the map is at least as new as. */
    public int put(ByteBuffer out) {
        int current = version;
        CongestionMap.put(out, ports);
        return current;
    }

    /** Appends only the ports that changed after version {@code since}, or the whole map if that is too old. */
    public int putChanges(ByteBuffer out, int since) {
        lock.lock();
        try {
            int count = version - since;
            if (count < 0 || count > CHANGES_KEPT) {
                return put(out);
            }
            Control.put(out, Control.CONGESTION, 1 + count).putLong(count);
            for (int i = 0; i < count; i++) {
                int port = changes[(since + i) & (CHANGES_KEPT - 1)];
                out.putLong(2L * port + (ports.test(port) ? 1 : 0));
            }
            return version;
        } finally {
            lock.unlock();
        }
    }
}
