package io.rds4j.core.connection;

import io.rds4j.Counter;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * Stops taking peers' datagrams when the receive queues reach the node's hard limit. The first to stop are those that have
 * sent more than their share since the high-water mark. A quarter above the limit, all stop. Under the protocol lock.
 */
final class Throttle {
    private final NodeMemory memory;
    private final Counters counters;
    private final Set<Connection> linked;

    // Kept across links, or a peer could get past the limit by reconnecting.
    private final Map<Connection, Long> loads = new HashMap<>();
    private final Set<Connection> stopped = new LinkedHashSet<>();

    /** Makes a throttle over a live view of the connections that are up. */
    Throttle(NodeMemory memory, Counters counters, Set<Connection> linked) {
        this.counters = counters;
        this.memory = memory;
        this.linked = linked;
    }

    void onRead(Connection connection, long bytes) {
        if (!memory.isHigh() || stopped.contains(connection)) {
            return;
        }
        long load = loads.merge(connection, bytes, Long::sum);
        if (isOverCeiling()) {
            linked.forEach(this::stop);
        } else if (memory.isFull() && load >= quarter() / Math.max(1, linked.size())) {
            stop(connection);
        }
    }

    void onLinkUp(Connection connection) {
        if (stopped.contains(connection) || isOverCeiling()) {
            stop(connection);
        }
    }

    void onLevelChange() {
        if (!memory.isFull()) {
            stopped.forEach(connection -> setTaking(connection, true));
            stopped.clear();
        }
        if (!memory.isHigh()) {
            loads.clear();
        }
    }

    void forget(Connection connection) {
        stopped.remove(connection);
        loads.remove(connection);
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
        return memory.receiving().limit() / 4;
    }
}
