package io.rds4j.core.connection;

import io.rds4j.core.transport.Link;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Stops reading peers when the receive queues reach the node's hard limit. The first to stop are those that have sent
 * more than their share since the high-water mark. A quarter above the limit, all stop. Under the protocol lock.
 */
final class Throttle {
    private final NodeMemory memory;
    private final Map<Connection, Link> links;
    private final Map<Connection, Long> loads = new HashMap<>();
    private final Set<Connection> paused = new LinkedHashSet<>();

    /** Makes a throttle over a live view of the links that are up. */
    Throttle(NodeMemory memory, Map<Connection, Link> links) {
        this.memory = memory;
        this.links = links;
    }

    void onRead(Connection connection, long bytes) {
        if (!memory.isHigh()) {
            return;
        }
        long load = loads.merge(connection, bytes, Long::sum);
        long quarter = memory.receiving().limit() / 4;
        if (memory.receiving().used() >= 5 * quarter) {
            links.keySet().forEach(this::pause);
        } else if (memory.isFull() && load >= quarter / Math.max(1, links.size())) {
            pause(connection);
        }
    }

    void onLevelChange() {
        if (!memory.isFull()) {
            paused.forEach(
                    connection -> Objects.requireNonNull(links.get(connection)).setReading(true));
            paused.clear();
        }
        if (!memory.isHigh()) {
            loads.clear();
        }
    }

    void onLinkDown(Connection connection) {
        paused.remove(connection);
        loads.remove(connection);
    }

    boolean isPaused(Connection connection) {
        return paused.contains(connection);
    }

    private void pause(Connection connection) {
        Link link = links.get(connection);
        if (link != null && paused.add(connection)) {
            link.setReading(false);
        }
    }
}
