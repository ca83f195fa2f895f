package io.rds4j.core.flow;

import io.rds4j.Counter;
import io.rds4j.core.concurrent.BitMap;
import io.rds4j.core.wire.CongestionMap;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/** The congested ports of one local address. Thread-safe. */
public final class LocalCongestion {
    private final BitMap ports = new BitMap(CongestionMap.PORTS);
    private final AtomicInteger version = new AtomicInteger();
    private final Resources resources;
    private volatile Runnable onChange = () -> {};

    public LocalCongestion(Resources resources) {
        this.resources = resources;
    }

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
            resources.counters().increment(Counter.CONGESTIONS);
        } else {
            ports.clear(port);
            resources.memory().wakeStalled();
        }
        version.incrementAndGet();
        onChange.run();
    }

    public void onChange(Runnable action) {
        onChange = action;
    }

    public int version() {
        return version.get();
    }

    /** Appends the map, and returns a version that is no newer than it. */
    public int put(ByteBuffer out) {
        int current = version.get();
        CongestionMap.put(out, ports);
        return current;
    }
}
