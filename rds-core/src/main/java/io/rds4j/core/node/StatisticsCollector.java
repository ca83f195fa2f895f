package io.rds4j.core.node;

import io.rds4j.Counter;
import io.rds4j.RdsStatistics;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.peer.ConnectionManager;
import io.rds4j.core.peer.Context;
import io.rds4j.core.socket.Sockets;
import io.rds4j.core.transport.Transport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Collects a node's statistics and starts its probes, all on the calling thread. Thread-safe. */
final class StatisticsCollector {
    private static final long PROBE_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Context context;
    private final ConnectionManager connections;
    private final Sockets sockets;
    private final List<Transport> transports;

    private final BriefLock lock = new BriefLock();
    private long probedAt;

    /** How many loops have yet to run the latest probe. */
    private int probesLeft;

    private long lagNanos;
    private boolean closed;

    StatisticsCollector(Context context, ConnectionManager connections, Sockets sockets, List<Transport> transports) {
        this.context = context;
        this.connections = connections;
        this.sockets = sockets;
        this.transports = transports;
        probedAt = context.control().now() - PROBE_INTERVAL_NANOS;
    }

    void probe() {
        boolean due = lock.get(() -> {
            long now = context.control().now();
            if (closed || probesLeft > 0 || now - probedAt < PROBE_INTERVAL_NANOS) {
                return false;
            }
            probedAt = now;
            // Each probe runs under its loop's lock, so the lag includes the wait for that lock.
            for (IoLoop loop : context.loops().all()) {
                probesLeft += loop.newWork(this::onProbe).queue() ? 1 : 0;
            }
            return true;
        });
        if (due) {
            connections.challengeLinks();
        }
    }

    private void onProbe() {
        lock.run(() -> {
            lagNanos = lagNanos();
            probesLeft = Math.max(0, probesLeft - 1);
        });
    }

    /** Stops probing. A probe that a closing loop never runs must not look like a stall. */
    void close() {
        lock.run(() -> {
            closed = true;
            probesLeft = 0;
        });
    }

    RdsStatistics statistics() {
        connections.publishCounts();
        Map<Counter, Long> counts = context.counters().snapshot();
        long adapterMemory = context.control().lock().get(() -> {
            for (Transport transport : transports) {
                transport.counts().forEach((counter, count) -> counts.merge(counter, count, Long::sum));
            }
            return transports.stream().mapToLong(Transport::registeredBytes).sum();
        });
        NodeMemory memory = context.memory();
        return new Statistics(
                counts,
                sockets.pendingDatagrams(),
                sockets.unreadDatagrams(),
                memory.sending().used(),
                memory.receiving().used(),
                memory.limit(),
                sockets.congestedPorts(),
                sockets.regionMemory(),
                adapterMemory,
                Duration.ofNanos(lock.get(this::lagNanos)));
    }

    private long lagNanos() {
        return probesLeft > 0 ? context.control().now() - probedAt : lagNanos;
    }

    private record Statistics(
            Map<Counter, Long> counters,
            long pendingDatagrams,
            long unreadDatagrams,
            long sendMemory,
            long receiveMemory,
            long memoryLimit,
            int congestedPorts,
            long regionMemory,
            long adapterMemory,
            Duration workQueueLag)
            implements RdsStatistics {
        @Override
        public long get(Counter counter) {
            return counters.getOrDefault(counter, 0L);
        }
    }
}
