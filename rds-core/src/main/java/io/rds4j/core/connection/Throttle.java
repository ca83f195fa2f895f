package io.rds4j.core.connection;

import io.rds4j.Counter;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Stops taking peers' datagrams when the receive queues reach the node's hard limit. The first to stop are those with more
 * than their share unread, of what came since the high-water mark. A quarter above the limit, all stop. Under the protocol lock.
 */
final class Throttle {
    private record Port(Ports owner, int number) {}

    private final NodeMemory memory;
    private final Counters counters;
    private final Set<Connection> linked;

    // Kept across links, or a peer could get past the limit by reconnecting.
    private final Map<Port, Map<Connection, Long>> unread = new HashMap<>();
    private final Map<Connection, Long> loads = new HashMap<>();
    private final Set<Connection> stopped = new LinkedHashSet<>();

    /** Makes a throttle over a live view of the connections that are up. */
    Throttle(NodeMemory memory, Counters counters, Set<Connection> linked) {
        this.counters = counters;
        this.memory = memory;
        this.linked = linked;
    }

    void onQueued(Connection connection, int port, long bytes) {
        if (memory.isHigh()) {
            unread.computeIfAbsent(new Port(connection.endpoint.ports, port), key -> new HashMap<>())
                    .merge(connection, bytes, Long::sum);
            loads.merge(connection, bytes, Long::sum);
        }
    }

    void onRead(Connection connection) {
        if (!memory.isFull() || stopped.contains(connection)) {
            return;
        }
        if (isOverCeiling()) {
            linked.forEach(this::stop);
        } else if (isHeavy(connection)) {
            stop(connection);
        }
    }

    void onLinkUp(Connection connection) {
        if (stopped.contains(connection) || isOverCeiling()) {
            stop(connection);
        }
    }

    /** Follows a change of the memory's level, or of a port's congestion. */
    void review() {
        if (memory.isHigh()) {
            settleEmptyPorts();
        } else {
            unread.clear();
            loads.clear();
        }
        if (!stopped.isEmpty() && !isOverCeiling()) {
            for (Connection connection : List.copyOf(stopped)) {
                if (!memory.isFull() || !isHeavy(connection)) {
                    stopped.remove(connection);
                    setTaking(connection, true);
                }
            }
        }
    }

    void forget(Connection connection) {
        stopped.remove(connection);
        if (loads.remove(connection) != null) {
            unread.values().forEach(senders -> senders.remove(connection));
        }
    }

    /** Past the high-water mark, only an empty port is not congested. */
    private void settleEmptyPorts() {
        unread.entrySet().removeIf(entry -> {
            boolean empty = !entry.getKey().owner.congestion().isCongested(entry.getKey().number);
            if (empty) {
                entry.getValue().forEach((sender, bytes) -> loads.merge(sender, -bytes, Long::sum));
            }
            return empty;
        });
    }

    private boolean isHeavy(Connection connection) {
        return loads.getOrDefault(connection, 0L) >= quarter() / Math.max(1, linked.size());
    }

    private void stop(Connection connection) {
        if (stopped.add(connection)) {
            counters.increment(Counter.PEERS_THROTTLED);
        }
        setTaking(connection, false);
    }

    private static void setTaking(Connection connection, boolean taking) {
        connection.lanes.forEachLink(dialect -> dialect.setTaking(taking));
    }

    private boolean isOverCeiling() {
        return memory.isFull() && memory.receiving().used() >= 5 * quarter();
    }

    private long quarter() {
        return memory.receiving().currentLimit() / 4;
    }
}
