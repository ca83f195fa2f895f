package io.rds4j.metrics;

import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.RdsNode;
import io.rds4j.RdsStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One snapshot of a node.
 *
 * @param taggable the peers that may have meters of their own, longest known first
 */
record Sample(RdsStatistics statistics, List<PeerStatus> peers, Map<Key, PeerStatus> taggable) {
    /** What a peer's meters are tagged with. */
    record Key(NodeAddress local, String name) {}

    static Sample of(RdsNode node) {
        List<PeerStatus> peers = node.peers();
        return new Sample(node.statistics(), peers, taggable(peers));
    }

    static Map<Key, PeerStatus> taggable(List<PeerStatus> peers) {
        Map<Key, PeerStatus> taggable = new LinkedHashMap<>();
        for (PeerStatus peer : peers) {
            // Clients that come and go under random names must not hold slots for the whole forget time.
            if (peer.state() != PeerStatus.State.LEFT || peer.pendingBytes() > 0) {
                taggable.putIfAbsent(new Key(peer.local(), peer.name()), peer);
            }
        }
        return taggable;
    }
}
