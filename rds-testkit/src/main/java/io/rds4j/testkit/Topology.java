package io.rds4j.testkit;

import io.rds4j.AddressInUseException;
import io.rds4j.NodeAddress;
import io.rds4j.testkit.net.Conditions;
import io.rds4j.testkit.net.MemoryPlatform;
import io.rds4j.testkit.net.NameServer;
import io.rds4j.testkit.net.StreamNetwork;
import io.rds4j.testkit.net.StreamNetwork.Route;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Where a {@link TestCluster}'s nodes are. It keeps partitions, delays and aliases by node name, and applies them to the
 * IP addresses that those nodes have now. Under the cluster's lock.
 */
final class Topology {
    private final StreamNetwork network = new StreamNetwork(System::nanoTime, Conditions.IDEAL);
    final MemoryPlatform platform = new MemoryPlatform(network);

    private final Map<String, InetAddress> addresses = new HashMap<>();
    /** The node that came last to each IP address. */
    private final Map<InetAddress, String> occupants = new HashMap<>();

    private final Map<NodeAddress, List<String>> aliases = new HashMap<>();
    private final Set<Pair> blocked = new HashSet<>();
    private final Map<Pair, Long> delayNanos = new HashMap<>();

    private record Pair(String from, String to) {}

    InetAddress newAddress() {
        return Stream.generate(platform::newAddress)
                .filter(address -> !occupants.containsKey(address))
                .findFirst()
                .orElseThrow();
    }

    /** Refuses an IP address at which a node other than the named one is running. */
    void checkFree(InetAddress address, String name) throws AddressInUseException {
        if (network.isInUse(address) && !name.equals(occupants.get(address))) {
            throw new AddressInUseException(
                    occupants.get(address) + " is running at " + address.getHostAddress(), null);
        }
    }

    InetAddress addressOf(String name) {
        return Objects.requireNonNull(addresses.get(name));
    }

    void place(String name, InetAddress address) {
        addresses.put(name, address);
        occupants.put(address, name);
        platform.names().set(name, List.of(address));
        aliases.forEach(this::publish);
        reroute();
    }

    void replace(String name, String successor) {
        aliases.replaceAll((alias, names) ->
                names.stream().map(each -> each.equals(name) ? successor : each).toList());
        place(successor, addressOf(name));
    }

    boolean isAlias(NodeAddress address) {
        return aliases.containsKey(address);
    }

    void setAlias(NodeAddress alias, List<String> names) {
        aliases.put(alias, names);
        publish(alias, names);
    }

    void setBlocked(String from, String to, boolean blocks) {
        if (blocks) {
            blocked.add(new Pair(from, to));
        } else {
            blocked.remove(new Pair(from, to));
        }
        reroute();
    }

    void unblockAll() {
        blocked.clear();
        reroute();
    }

    void setDelay(String one, String other, long nanos) {
        delayNanos.put(new Pair(one, other), nanos);
        delayNanos.put(new Pair(other, one), nanos);
        reroute();
    }

    private void publish(NodeAddress alias, List<String> names) {
        List<InetAddress> targets = names.stream().map(this::addressOf).toList();
        if (alias.isLiteral()) {
            network.proxy(NameServer.parse(alias.host()), targets);
        } else {
            platform.names().set(alias.host(), targets);
        }
    }

    private void reroute() {
        Set<Route> blocks = new HashSet<>();
        Map<Route, Long> delays = new HashMap<>();
        blocked.forEach(pair -> routeOf(pair).ifPresent(blocks::add));
        delayNanos.forEach((pair, nanos) -> routeOf(pair).ifPresent(route -> delays.put(route, nanos)));
        network.reroute(blocks, delays);
    }

    /** Returns nothing if another node has taken the IP address of either. */
    private Optional<Route> routeOf(Pair pair) {
        Route route = new Route(addressOf(pair.from()), addressOf(pair.to()));
        boolean current =
                pair.from().equals(occupants.get(route.from())) && pair.to().equals(occupants.get(route.to()));
        return current ? Optional.of(route) : Optional.empty();
    }
}
