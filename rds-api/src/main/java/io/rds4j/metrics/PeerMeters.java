package io.rds4j.metrics;

import io.micrometer.core.instrument.binder.BaseUnits;
import io.rds4j.PeerStatus;
import io.rds4j.metrics.Meters.Name;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/**
 * The meters of single peers in one registry. A peer keeps its slot until it is gone. Its {@link NodeSeries} guards it.
 */
final class PeerMeters {
    private final Meters parent;
    private final int limit;
    private final Map<Sample.Key, Meters> tagged = new HashMap<>();

    PeerMeters(Meters parent, int limit) {
        this.parent = parent;
        this.limit = limit;
        parent.gauge(
                new Name("peers.untagged", "Peers that have no meters of their own, for want of a place"),
                sample -> Math.max(0, sample.taggable().size() - limit));
    }

    /** Removes the meters of peers that have gone, and gives the free slots to others. */
    void review(Set<Sample.Key> present) {
        tagged.forEach((key, meters) -> {
            if (!present.contains(key)) {
                meters.remove();
            }
        });
        tagged.keySet().retainAll(present);
        for (Sample.Key key : present) {
            if (tagged.size() < limit) {
                tagged.computeIfAbsent(key, this::register);
            }
        }
    }

    private Meters register(Sample.Key key) {
        Meters meters = parent.subgroup("local", key.local().toString(), "peer", key.name());
        meters.gauge(
                new Name("peer.up", "1 while the peer has a working link, else 0"),
                of(key, peer -> peer.state() == PeerStatus.State.UP ? 1 : 0));
        meters.gauge(
                new Name("peer.pending", BaseUnits.BYTES, "What awaits the peer's acknowledgement, with overheads"),
                of(key, PeerStatus::pendingBytes));
        meters.gauge(
                new Name("peer.ports.congested", "The peer's congested ports"), of(key, PeerStatus::congestedPorts));
        meters.time(
                new Name("peer.oldest.pending.age", "How long the oldest datagram for the peer has waited"),
                sample -> find(sample, key).map(PeerStatus::oldestPendingAge));
        meters.time(
                new Name("peer.round.trip", "The latest round trip to the peer"),
                sample -> find(sample, key).flatMap(PeerStatus::roundTripTime));
        return meters;
    }

    private static ToDoubleFunction<Sample> of(Sample.Key key, ToDoubleFunction<PeerStatus> value) {
        return sample -> find(sample, key).map(value::applyAsDouble).orElse(Double.NaN);
    }

    private static Optional<PeerStatus> find(Sample sample, Sample.Key key) {
        return Optional.ofNullable(sample.taggable().get(key));
    }
}
