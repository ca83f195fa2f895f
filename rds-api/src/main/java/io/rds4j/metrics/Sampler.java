package io.rds4j.metrics;

import io.rds4j.RdsNode;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lets the meters of one scrape share one snapshot of the node. Thread-safe. */
final class Sampler {
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final RdsNode node;
    private @Nullable Sample sample;
    private long takenAt;

    Sampler(RdsNode node) {
        this.node = node;
    }

    synchronized Sample get() {
        if (sample == null || System.nanoTime() - takenAt >= FRESH_NANOS) {
            sample = Sample.of(node);
            node.probe();
            takenAt = System.nanoTime();
        }
        return sample;
    }

    /** Returns the peers that may have meters now. It does not probe the node. */
    Set<Sample.Key> taggablePeers() {
        return Sample.taggable(node.peers()).keySet();
    }
}
