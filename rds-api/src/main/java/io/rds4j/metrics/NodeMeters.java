package io.rds4j.metrics;

import io.micrometer.core.instrument.binder.BaseUnits;
import io.rds4j.Counter;
import io.rds4j.PeerStatus;
import io.rds4j.PeerStatus.State;
import io.rds4j.RdsStatistics;
import io.rds4j.TransportKind;
import io.rds4j.metrics.Meters.Name;
import java.time.Duration;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** The meters of a whole node. Their names and tags are part of the compatibility promise. */
final class NodeMeters {
    private static final Name FAILED =
            new Name("datagrams.failed", "Sent datagrams that ended as not delivered, or as unknown");
    private static final Name DROPPED = new Name("datagrams.dropped", "Arriving datagrams that no reader got whole");
    private static final Name LINK_ERRORS = new Name("link.errors", "Links refused or ended for a fault of the peer's");
    private static final Name OPERATIONS =
            new Name("rdma.operations", "Reads, writes and atomics of this node's sockets");
    private static final Name SERVED =
            new Name("rdma.served", BaseUnits.BYTES, "What was read from and written to this node's regions");
    private static final Name VERBS = new Name("verbs.calls", "Calls to RDMA adapters");
    private static final Name PACKETS =
            new Name("packets.dropped", "Packets that the soft adapter dropped, and their senders repeat");
    private static final Name CONNECTIONS = new Name("connections", "Peers that the node knows or is dialling");
    private static final Name MEMORY =
            new Name("memory.used", BaseUnits.BYTES, "Off-heap memory that holds queued datagrams");
    private static final Name LIMIT =
            new Name("memory.limit", BaseUnits.BYTES, "The limit on memory for queued datagrams");
    private static final Name CONGESTED =
            new Name("ports.congested", "Ports whose readers are behind, so that senders wait");
    private static final Name REGISTERED =
            new Name("rdma.registered", BaseUnits.BYTES, "Memory that is registered for RDMA");

    @SuppressWarnings("ArrayRecordComponent") // Never compared or kept.
    private record Series(Name name, String... tags) {
        Series(String suffix, String help) {
            this(new Name(suffix, help));
        }
    }

    private NodeMeters() {}

    static void addTo(Meters meters) {
        for (Counter counter : Counter.values()) {
            Series series = seriesOf(counter);
            meters.counter(series.name(), of(statistics -> statistics.get(counter)), series.tags());
        }
        addConnections(meters);
        addQueues(meters);
        addTimes(meters);
    }

    private static Series seriesOf(Counter counter) {
        return switch (counter) {
            case DATAGRAMS_SENT -> new Series("datagrams.sent", "Datagrams accepted from this node's sockets");
            case BYTES_SENT -> new Series(new Name("sent", BaseUnits.BYTES, "The payloads of the datagrams sent"));
            case DATAGRAMS_RECEIVED -> new Series("datagrams.received", "Datagrams queued for this node's sockets");
            case BYTES_RECEIVED ->
                new Series(new Name("received", BaseUnits.BYTES, "The payloads of the datagrams received"));
            case RETRANSMISSIONS -> new Series("retransmissions", "Datagrams queued to be sent again");
            case DUPLICATES -> new Series("duplicates", "Datagrams that came again and were ignored");
            case CONNECTS -> new Series("connects", "Links that came up");
            case RECONNECTS ->
                new Series("reconnects", "Links that replaced an earlier one to the same incarnation of a peer");
            case DISCONNECTS -> new Series("disconnects", "Links that ended after coming up");
            case FAILED_ATTEMPTS -> new Series("connect.failures", "Dials and accepts that never came up");
            case PROTOCOL_ERRORS -> new Series(LINK_ERRORS, "reason", "protocol");
            case FORBIDDEN_LINKS -> new Series(LINK_ERRORS, "reason", "forbidden");
            case TLS_FAILURES -> new Series(LINK_ERRORS, "reason", "tls");
            case SECRET_FAILURES -> new Series(LINK_ERRORS, "reason", "secret");
            case NAME_CONFLICTS -> new Series(LINK_ERRORS, "reason", "name_conflict");
            case PEERS_THROTTLED -> new Series("peers.throttled", "Times a peer was stopped for want of memory");
            case PEERS_FORGOTTEN -> new Series("peers.forgotten", "Peers given up after the forget time");
            case PEER_RESTARTS -> new Series("peers.restarted", "Peers that came back as new ones");
            case PINGS -> new Series("pings.received", "Pings received");
            case CONGESTIONS -> new Series("congestions", "Times a local port became congested");
            case SEND_REFUSED -> new Series(FAILED, "reason", "no_such_port");
            case SEND_CANCELLED -> new Series(FAILED, "reason", "cancelled");
            case SEND_EXPIRED -> new Series(FAILED, "reason", "expired");
            case SEND_UNKNOWN -> new Series(FAILED, "reason", "unknown");
            case SEND_OPERATION_FAILED -> new Series(FAILED, "reason", "operation_failed");
            case SEND_OVERFLOWED -> new Series(FAILED, "reason", "overflow");
            case RDMA_SUCCEEDED -> new Series(OPERATIONS, "outcome", "success");
            case RDMA_FAILED -> new Series(OPERATIONS, "outcome", "failure");
            case RDMA_BYTES ->
                new Series(new Name("rdma.transferred", BaseUnits.BYTES, "What successful reads and writes moved"));
            case REGION_BYTES_READ -> new Series(SERVED, "operation", "read");
            case REGION_BYTES_WRITTEN -> new Series(SERVED, "operation", "write");
            case VERBS_POSTS -> new Series(VERBS, "call", "post");
            case VERBS_POLLS -> new Series(VERBS, "call", "poll");
            case DROPPED_NO_SUCH_PORT -> new Series(DROPPED, "reason", "no_such_port");
            case DROPPED_UNREAD -> new Series(DROPPED, "reason", "unread");
            case DROPPED_TRUNCATED -> new Series(DROPPED, "reason", "truncated");
            case DROPPED_PONGS -> new Series("pings.unanswered", "Pings whose sender had no room for the answer");
            case DROPPED_EVENTS ->
                new Series("events.dropped", "Peer events that listeners were too far behind to get");
            case DROPPED_PACKETS_TRUNCATED -> new Series(PACKETS, "reason", "truncated");
            case DROPPED_PACKETS_CORRUPT -> new Series(PACKETS, "reason", "corrupt");
            case DROPPED_PACKETS_UNSUPPORTED -> new Series(PACKETS, "reason", "unsupported");
            case DROPPED_PACKETS_OTHER -> new Series(PACKETS, "reason", "other");
        };
    }

    private static void addConnections(Meters meters) {
        for (TransportKind kind : TransportKind.values()) {
            addConnections(meters, State.UP, Optional.of(kind));
        }
        Stream.of(State.values())
                .filter(state -> state != State.UP)
                .forEach(state -> addConnections(meters, state, Optional.empty()));
    }

    private static void addConnections(Meters meters, State state, Optional<TransportKind> transport) {
        meters.gauge(
                CONNECTIONS,
                sample -> (double) sample.peers().stream()
                        .filter(peer ->
                                peer.state() == state && peer.transport().equals(transport))
                        .count(),
                "state",
                tag(state),
                "transport",
                transport.map(NodeMeters::tag).orElse("none"));
    }

    private static void addQueues(Meters meters) {
        meters.gauge(
                new Name("datagrams.pending", "Sent datagrams that have no outcome yet"),
                of(RdsStatistics::pendingDatagrams));
        meters.gauge(
                new Name("datagrams.unread", "Datagrams that wait to be read"), of(RdsStatistics::unreadDatagrams));
        meters.gauge(MEMORY, of(RdsStatistics::sendMemory), "direction", "send");
        meters.gauge(MEMORY, of(RdsStatistics::receiveMemory), "direction", "receive");
        for (String direction : new String[] {"send", "receive"}) {
            meters.gauge(LIMIT, of(statistics -> statistics.memoryLimit() / 2.0), "direction", direction);
        }
        meters.gauge(CONGESTED, of(RdsStatistics::congestedPorts), "side", "local");
        meters.gauge(
                CONGESTED,
                sample -> sample.peers().stream()
                        .mapToInt(PeerStatus::congestedPorts)
                        .sum(),
                "side",
                "remote");
        meters.gauge(REGISTERED, of(RdsStatistics::regionMemory), "use", "regions");
        meters.gauge(REGISTERED, of(RdsStatistics::adapterMemory), "use", "buffers");
    }

    private static void addTimes(Meters meters) {
        meters.time(
                new Name("oldest.pending.age", "How long the oldest unacknowledged datagram has waited"),
                sample -> longest(Stream.concat(
                        Stream.of(Duration.ZERO), sample.peers().stream().map(PeerStatus::oldestPendingAge))));
        meters.time(
                new Name("round.trip.longest", "The longest of the peers' latest round trips"),
                sample -> longest(roundTrips(sample)));
        meters.time(
                new Name("round.trip.mean", "The mean of the peers' latest round trips"),
                sample -> roundTrips(sample)
                        .reduce(Duration::plus)
                        .map(sum -> sum.dividedBy(roundTrips(sample).count())));
        meters.time(
                new Name("work.queue.lag", "How long work waited for the thread that runs timers and reconnects"),
                sample -> Optional.of(sample.statistics().workQueueLag()));
    }

    private static Stream<Duration> roundTrips(Sample sample) {
        return sample.peers().stream().flatMap(peer -> peer.roundTripTime().stream());
    }

    private static Optional<Duration> longest(Stream<Duration> times) {
        return times.max(Comparator.naturalOrder());
    }

    private static ToDoubleFunction<Sample> of(ToDoubleFunction<RdsStatistics> value) {
        return sample -> value.applyAsDouble(sample.statistics());
    }

    private static String tag(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
