package io.rds4j.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.rds4j.RdsNode;
import java.util.IdentityHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Shows a node in Micrometer, which the application must have on its class path or module path.
 *
 * <pre>{@code
 * new RdsMetrics(node).bindTo(registry);
 * }</pre>
 *
 * <p>The meters read what the node counts anyway, on the registry's thread, so sending and receiving pay nothing for them.
 * Reading also {@linkplain RdsNode#probe probes} the node. Their names begin with {@code rds4j.}, their number does not
 * depend on the traffic or the peers, and each has the tag {@code node}, which is the node's name unless you give another.
 *
 * <p>A registry keeps the node reachable until {@link #close}. Of several open binders with the same tags, as when a
 * node is replaced by one of the same name, a registry shows the one that was bound last. It is thread-safe.
 */
@SuppressWarnings("exports") // Micrometer is optional, so this module cannot pass it on.
public final class RdsMetrics implements MeterBinder, AutoCloseable {
    private static final int MAX_PEER_LIMIT = 16_384;
    private static final int PEER_REVIEW_SECONDS = 2;

    private final Sampler sampler;
    private final Tags tags;
    private final int peerLimit;

    // Guarded by this.
    private final IdentityHashMap<MeterRegistry, NodeSeries.Binding> bindings = new IdentityHashMap<>();
    private @Nullable Thread reviewer;
    private volatile boolean closed;

    /** Makes a binder with no further tags, and no meters for single peers. */
    public RdsMetrics(RdsNode node) {
        this(node, Tags.empty(), 0);
    }

    /**
     * Makes a binder.
     *
     * @param tags added to every meter
     * @param peerLimit how many peers at a time get meters of their own, from 0 to 16,384. Above 0, a daemon thread adds
     *     and removes them every two seconds, until {@link #close}.
     * @throws IllegalArgumentException if the limit is out of range
     */
    public RdsMetrics(RdsNode node, Iterable<Tag> tags, int peerLimit) {
        if (peerLimit < 0 || peerLimit > MAX_PEER_LIMIT) {
            throw new IllegalArgumentException(
                    "the limit on peers with meters must be from 0 to 16,384, not " + peerLimit);
        }
        sampler = new Sampler(node);
        this.tags = Tags.of("node", node.name()).and(tags);
        this.peerLimit = peerLimit;
    }

    /**
     * Registers the meters. It does nothing for a registry that has them from this binder.
     *
     * @throws IllegalStateException if this is closed
     */
    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        if (closed) {
            throw new IllegalStateException("these metrics are closed");
        }
        bindings.computeIfAbsent(
                registry, unused -> NodeSeries.of(registry, tags).bind(sampler, peerLimit));
        if (peerLimit > 0) {
            startReviewer();
        }
    }

    /**
     * Removes the meters from every registry, or hands them to another open binder with the same tags. The node is not
     * affected. Calling it again does nothing.
     */
    @Override
    public synchronized void close() {
        closed = true;
        if (reviewer != null) {
            LockSupport.unpark(reviewer);
        }
        bindings.values().forEach(NodeSeries.Binding::close);
        bindings.clear();
    }

    private synchronized void reviewPeers() {
        bindings.values().forEach(NodeSeries.Binding::reviewPeers);
    }

    /**
     * Must not run while a meter is being read, since the registry may then hold locks or be iterating over its meters.
     */
    private void startReviewer() {
        if (reviewer == null) {
            reviewer = new Thread(this::reviewUntilClosed, "rds4j-metrics");
            reviewer.setDaemon(true);
            reviewer.start();
        }
    }

    /** Uses a plain thread, since an executor's thread and task would both die on a full heap. */
    private void reviewUntilClosed() {
        while (!closed) {
            try {
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(PEER_REVIEW_SECONDS));
                reviewOrReport();
            } catch (OutOfMemoryError full) {
                // The next review catches up.
            }
        }
    }

    private void reviewOrReport() {
        try {
            reviewPeers();
        } catch (RuntimeException failure) {
            LoggerFactory.getLogger(RdsMetrics.class).warn("Cannot update peers' meters", failure);
        }
    }
}
