package io.rds4j.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The series that have one set of tags in one registry. A registry has one meter for each name and tags, so binders with the
 * same tags must share: the latest open binding has the meters. Thread-safe.
 */
final class NodeSeries {
    /**
     * Weak, so that it keeps no registry or node alive. Binders and registered meters keep the values alive, and the
     * values keep their keys alive.
     */
    private static final Map<Key, WeakReference<NodeSeries>> ALL = new WeakHashMap<>();

    private record Key(MeterRegistry registry, Tags tags) {}

    private final Key key;
    private final Deque<Binding> open = new ArrayDeque<>();

    private NodeSeries(Key key) {
        this.key = key;
    }

    static NodeSeries of(MeterRegistry registry, Tags tags) {
        Key key = new Key(registry, tags);
        synchronized (ALL) {
            WeakReference<NodeSeries> known = ALL.get(key);
            NodeSeries series = known == null ? null : known.get();
            if (series == null) {
                series = new NodeSeries(key);
                ALL.remove(key); // A put alone would keep the old key, which nothing holds.
                ALL.put(key, new WeakReference<>(series));
            }
            return series;
        }
    }

    /** Shows a node in place of the one that is shown, until the result is closed. */
    synchronized Binding bind(Sampler sampler, int peerLimit) {
        if (!open.isEmpty()) {
            open.getLast().unregister();
        }
        Binding binding = new Binding(sampler, peerLimit);
        open.addLast(binding);
        try {
            binding.register();
        } catch (RuntimeException refused) {
            binding.close();
            throw refused;
        }
        return binding;
    }

    /** One binder's claim to the series. It has meters only while it is the latest. */
    final class Binding {
        private final Sampler sampler;
        private final int peerLimit;
        private @Nullable Meters meters;
        private @Nullable PeerMeters peerMeters;

        private Binding(Sampler sampler, int peerLimit) {
            this.sampler = sampler;
            this.peerLimit = peerLimit;
        }

        void reviewPeers() {
            synchronized (NodeSeries.this) {
                if (peerMeters != null) {
                    peerMeters.review(sampler.taggablePeers());
                }
            }
        }

        void close() {
            synchronized (NodeSeries.this) {
                boolean shown = meters != null;
                open.remove(this);
                unregister();
                if (shown && !open.isEmpty()) {
                    open.getLast().register();
                }
            }
        }

        private void register() {
            // The meters reach the sampler through this object, so the registry keeps the series alive even if the
            // binder is dropped.
            meters = new Meters(key.registry(), key.tags(), this::sample);
            NodeMeters.addTo(meters);
            if (peerLimit > 0) {
                peerMeters = new PeerMeters(meters, peerLimit);
                reviewPeers();
            }
        }

        private Sample sample() {
            return sampler.get();
        }

        private void unregister() {
            if (peerMeters != null) {
                peerMeters.review(Set.of());
                peerMeters = null;
            }
            if (meters != null) {
                meters.remove();
                meters = null;
            }
        }
    }
}
