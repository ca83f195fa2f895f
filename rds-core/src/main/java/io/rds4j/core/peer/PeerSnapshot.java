package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.TransportKind;
import io.rds4j.core.send.SendQueue;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A snapshot of a connection, over all its lanes. */
record PeerSnapshot(
        State state,
        NodeAddress local,
        NodeAddress address,
        List<NodeAddress> addresses,
        String name,
        Optional<TransportKind> transport,
        boolean isKernel,
        Optional<String> lastFailure,
        long pendingBytes,
        Duration oldestPendingAge,
        int congestedPorts,
        Optional<Duration> roundTripTime)
        implements PeerStatus {

    /** Needs the control lock. */
    static PeerSnapshot of(Connection connection, @Nullable String lastFailure) {
        List<Lane> lanes = connection.lanes.all();
        List<LaneLink> links = connection.hasLeft()
                ? List.of()
                : lanes.stream().map(Lane::current).filter(Objects::nonNull).toList();
        long pendingBytes = 0;
        long oldestNanos = 0;
        int congestedPorts = 0;
        for (Lane lane : lanes) {
            for (SendQueue queue : lane.queues()) {
                pendingBytes += queue.pendingBytes();
                oldestNanos = Math.max(oldestNanos, queue.sampleOldestAge());
            }
            congestedPorts = Math.max(congestedPorts, lane.queue.ports.countCongested());
        }
        return new PeerSnapshot(
                stateOf(connection),
                connection.endpoint.address,
                connection.address(),
                AddressTable.heldBy(connection).stream()
                        .filter(binding -> !binding.isInDoubt())
                        .map(binding -> binding.address)
                        .toList(),
                connection.name(),
                links.stream().findFirst().map(up -> up.link.kind()),
                connection.rules.isKernel(),
                Optional.ofNullable(lastFailure),
                pendingBytes,
                Duration.ofNanos(oldestNanos),
                congestedPorts,
                links.stream().flatMap(up -> up.dialect.roundTrip().stream()).max(Comparator.naturalOrder()));
    }

    private static State stateOf(Connection connection) {
        if (connection.hasLeft()) {
            return State.LEFT;
        }
        return connection.isUp() ? State.UP : connection.isIdentified() ? State.DOWN : State.CONNECTING;
    }
}
