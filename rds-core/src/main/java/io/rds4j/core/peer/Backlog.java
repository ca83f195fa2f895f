package io.rds4j.core.peer;

import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.wire.LaneId;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The datagrams and RDMA operations accepted for an address while its holder was away. They stay out of the holder's
 * send queues, since they may go to another node. Nothing here is transmitted. Under the control lock.
 */
final class Backlog {
    private final Map<LaneId, SendQueue> queues = new LinkedHashMap<>(0);

    boolean isEmpty() {
        return queues.isEmpty();
    }

    /** Returns the backlog queue for one of the holder's lanes. It shares the lane's limits and congested ports. */
    SendQueue behind(Lane lane) {
        return queues.computeIfAbsent(lane.id, id -> lane.queue.newBacklog());
    }

    LaneId firstLane() {
        return queues.keySet().iterator().next();
    }

    Stream<SendQueue> queues() {
        return queues.values().stream();
    }

    /** Returns the queues that a lane would take over. */
    Stream<SendQueue> queuesFor(Lane lane) {
        return queues.entrySet().stream()
                .filter(entry -> lane.connection.rules.fit(entry.getKey()).equals(lane.id))
                .map(Map.Entry::getValue);
    }

    /** Called when the holder is reported down, or restarts before that report. */
    void onHolderDown() {
        queues().forEach(queue -> queue.operations.markBeforeDown());
    }

    /** Cancels operations queued before the holder went down. Later ones may carry its successor's cookie. */
    void onHolderEnded() {
        queues().forEach(queue -> queue.operations.cancel(operation -> operation.beforeDown, RdmaOutcome.CANCELLED));
    }

    /** Appends the whole backlog to a peer's send queues. */
    void moveTo(Connection peer) {
        queues.forEach((id, queue) -> {
            if (!queue.retireIfIdle()) {
                peer.lanes.absorb(id, queue);
            }
        });
        queues.clear();
    }

    void giveUp(Delivery outcome) {
        queues.values().forEach(queue -> queue.destroy(outcome));
        queues.clear();
    }
}
