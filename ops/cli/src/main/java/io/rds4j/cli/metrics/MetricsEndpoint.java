package io.rds4j.cli.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.rds4j.RdsNode;
import io.rds4j.cli.metrics.PageServer.Page;
import io.rds4j.metrics.RdsMetrics;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;

/** Serves {@code /metrics} and {@code /health} for a command's nodes. Thread-safe. */
public final class MetricsEndpoint implements AutoCloseable {
    private static final String EXPOSITION = "text/plain; version=0.0.4; charset=utf-8";

    /** How long a node may keep a request or its own work waiting before it counts as stalled. */
    private static final Duration STALL_TIMEOUT = Duration.ofSeconds(5);

    private record Watched(RdsNode node, RdsMetrics metrics) {}

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final List<Watched> watched = new CopyOnWriteArrayList<>();
    private final int peerLimit;
    private final BooleanSupplier stopping;
    private final PageServer server;

    private MetricsEndpoint(InetSocketAddress address, int peerLimit, BooleanSupplier stopping) throws IOException {
        this.peerLimit = peerLimit;
        this.stopping = stopping;
        new JvmMemoryMetrics().bindTo(registry);
        new FileDescriptorMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
        server = new PageServer(address, STALL_TIMEOUT, Map.of("/metrics", this::metrics, "/health", this::health));
    }

    /**
     * Begins to serve, with no node yet.
     *
     * @param peerLimit how many peers of each node get series of their own, up to 16,384
     * @param stopping whether the command has been asked to stop, which makes it unhealthy
     */
    public static MetricsEndpoint open(InetSocketAddress address, int peerLimit, BooleanSupplier stopping)
            throws IOException {
        return new MetricsEndpoint(address, peerLimit, stopping);
    }

    /** Returns where it listens, with the real port. */
    public InetSocketAddress address() {
        return server.address();
    }

    /** Returns the registry, for a command's own meters. */
    public MeterRegistry registry() {
        return registry;
    }

    /** Adds a node. A second one of the same name is tagged {@code name#2}, and so on. */
    public synchronized void watch(RdsNode node) {
        long sameName = watched.stream()
                .filter(other -> other.node().name().equals(node.name()))
                .count();
        String tag = sameName == 0 ? node.name() : node.name() + "#" + (sameName + 1);
        RdsMetrics metrics = new RdsMetrics(node, Tags.of("node", tag), peerLimit);
        metrics.bindTo(registry);
        watched.add(new Watched(node, metrics));
    }

    @Override
    public synchronized void close() {
        server.close();
        watched.forEach(one -> one.metrics().close());
        registry.close();
    }

    private Page metrics() {
        return new Page(200, EXPOSITION, registry.scrape());
    }

    /** Ignores the state of peers, since restarting this process would not bring a peer back. */
    private Page health() {
        if (stopping.getAsBoolean()) {
            return Page.plain(503, "stopping");
        }
        for (Watched one : watched) {
            one.node().probe();
            if (one.node().statistics().workQueueLag().compareTo(STALL_TIMEOUT) > 0) {
                return Page.STALLED;
            }
        }
        return Page.plain(200, "ok");
    }
}
