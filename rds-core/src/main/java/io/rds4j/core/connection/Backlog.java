package io.rds4j.core.connection;

import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.core.wire.LaneId;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The datagrams and RDMA operations that were accepted for an address while its holder was away. They are kept apart
 * from the holder's own, since they may go to another node. Nothing here is ever transmitted. Under the protocol lock.
 */
final class Backlog {
    private final Map<LaneId, Path> paths = new LinkedHashMap<>(0);

    boolean isEmpty() {
        return paths.isEmpty();
    }

    /** Returns the queue behind a lane of the holder. It shares that lane's limits and congested ports. */
    Path behind(Lane lane) {
        return paths.computeIfAbsent(lane.id, id -> lane.path.newBacklog());
    }

    LaneId firstLane() {
        return paths.keySet().iterator().next();
    }

    Stream<Path> paths() {
        return paths.values().stream();
    }

    /** Returns the queues that a lane would take over. */
    Stream<Path> pathsFor(Lane lane) {
        return paths.entrySet().stream()
                .filter(entry -> lane.connection.fit(entry.getKey()).equals(lane.id))
                .map(Map.Entry::getValue);
    }

    /** Takes note that the holder is reported down now, or has restarted before it was. */
    void onHolderDown() {
        paths().forEach(path -> path.operations.markBeforeDown());
    }

    /** Cancels the operations that were meant for a node that has ended. Later ones may have a cookie of its successor. */
    void onHolderEnded() {
        paths().forEach(path -> path.operations.cancel(operation -> operation.beforeDown, RdmaOutcome.CANCELLED));
    }

    /** Puts everything behind what a peer has queued already. */
    void moveTo(Connection peer) {
        paths.forEach((id, path) -> {
            if (!path.retireIfIdle()) {
                peer.lanes.absorb(id, path);
            }
        });
        paths.clear();
    }

    void giveUp(Delivery outcome) {
        paths.values().forEach(path -> path.destroy(outcome));
        paths.clear();
    }
}
