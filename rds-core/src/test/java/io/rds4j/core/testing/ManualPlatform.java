package io.rds4j.core.testing;

import io.rds4j.core.node.SystemPlatform;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Real sockets, but no threads, and a clock that only the test moves. */
public final class ManualPlatform extends SystemPlatform {
    private final AtomicLong now = new AtomicLong();

    public void pass(Duration time) {
        now.addAndGet(time.toNanos());
    }

    @Override
    public long nanoTime() {
        return now.get();
    }

    @Override
    public boolean hasThreads() {
        return false;
    }
}
