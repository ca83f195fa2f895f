package io.rds4j.trials.sim;

import io.rds4j.core.node.CoreNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One run of a node, and what it has heard of the others. */
final class Incarnation {
    final Host host;
    final int number;
    final CoreNode node;
    final long startedAt;
    final List<Socket> sockets = new ArrayList<>();
    final Set<Incarnation> heardFrom = new HashSet<>();
    final Set<Host> reportedUp = new HashSet<>();
    final Map<Host, Integer> restartsHeard = new HashMap<>();

    /** For each other host, how many of its incarnations this one can no longer transmit to. */
    final Map<Host, Integer> deathsKnown = new HashMap<>();

    /** For each other host, how long this incarnation has run since it could last have heard from that. */
    final Map<Host, Long> deafNanos = new HashMap<>();

    Incarnation(Host host, int number, CoreNode node, long startedAt) {
        this.startedAt = startedAt;
        this.host = host;
        this.number = number;
        this.node = node;
    }

    @Override
    public String toString() {
        return host + "." + number;
    }
}
