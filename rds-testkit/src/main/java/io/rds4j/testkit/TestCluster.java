package io.rds4j.testkit;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.spi.Builders;
import io.rds4j.spi.NodeSettings;
import io.rds4j.testkit.net.NameServer;
import java.net.InetAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Real nodes on a network in memory that a test can break. It opens no socket and asks no name server. Each node has a
 * host name, so port 4000 of node {@code b} is {@code b:4000}. Nodes have their usual threads and run in real time. They
 * can move, swap and inherit IP addresses and sit behind aliases, while DNS lags or fails.
 *
 * <pre>{@code
 * try (TestCluster cluster = new TestCluster()) {
 *     RdsSocket client = cluster.add("a").bind(0);
 *     RdsSocket server = cluster.add("b").bind(4000);
 *     cluster.partition("a", "b");
 *     client.send(bytes, server.localAddress());
 *     cluster.heal();
 *     Datagram late = server.receive();
 * }
 * }</pre>
 *
 * <p>All methods are thread-safe. Those that take a name throw {@link IllegalArgumentException} if no node has it.
 */
public final class TestCluster implements AutoCloseable {
    private final Topology topology = new Topology();
    private final Map<String, Member> members = new LinkedHashMap<>();
    private boolean advertiseIps;
    private boolean closed;

    private record Member(Consumer<RdsNode.Builder> settings, boolean advertisesIp, CoreNode node) {}

    /** Prepares a node that takes no traffic yet, as by binding its ports. */
    @FunctionalInterface
    public interface Setup {
        /** Runs on the thread that adds or restarts the node. */
        void prepare(RdsNode node) throws RdsException;
    }

    /** Makes a cluster with no nodes. */
    public TestCluster() {}

    /** Makes the nodes that are added from now on advertise their IP addresses, in place of their host names. */
    public synchronized TestCluster advertiseIps() {
        advertiseIps = true;
        return this;
    }

    /** Starts a node with default settings. */
    public RdsNode add(String name) throws RdsException {
        return add(name, builder -> {});
    }

    /** Starts a node with no port bound, so what peers have queued for it may find no such port. */
    public RdsNode add(String name, Consumer<RdsNode.Builder> settings) throws RdsException {
        return add(name, settings, node -> {});
    }

    /**
     * Starts a node. The first has the IP address 10.0.0.1, the second 10.0.0.2, and so on.
     *
     * @param name its host name
     * @param settings may change anything but the builder's address, transport and adapter. It runs again for each restart.
     * @throws IllegalArgumentException if the name is taken or is no host name, or the settings change those three
     * @throws IllegalStateException if the cluster is closed
     */
    public synchronized RdsNode add(String name, Consumer<RdsNode.Builder> settings, Setup beforeStart)
            throws RdsException {
        checkOpen();
        checkUnused(name);
        settingsOf(name, name, settings); // Validates the settings before anything changes.
        topology.place(name, topology.newAddress());
        return start(name, settings, advertiseIps, beforeStart);
    }

    /** Returns the latest node with a name, which may have been killed or closed. */
    public synchronized RdsNode node(String name) {
        return member(name).node();
    }

    /** Returns the IP address that a node has, or had last. */
    public synchronized String ip(String name) {
        member(name);
        return topology.addressOf(name).getHostAddress();
    }

    /** Stops all traffic between two nodes, silently. They notice within their silence limits. */
    public synchronized void partition(String one, String other) {
        partitionOneWay(one, other);
        partitionOneWay(other, one);
    }

    /** Stops the traffic from one node to another, acknowledgements included, and leaves the way back open. */
    public synchronized void partitionOneWay(String from, String to) {
        checkMembers(from, to);
        topology.setBlocked(from, to, true);
    }

    /** Ends the partitions between two nodes. */
    public synchronized void heal(String one, String other) {
        checkMembers(one, other);
        topology.setBlocked(one, other, false);
        topology.setBlocked(other, one, false);
    }

    /** Ends every partition. */
    public synchronized void heal() {
        topology.unblockAll();
    }

    /**
     * Makes what two nodes write to each other from now on take this long to arrive, each way. Zero ends the delay.
     *
     * @throws IllegalArgumentException if it is negative or above a day
     */
    public synchronized void delay(String one, String other, Duration oneWay) {
        checkMembers(one, other);
        topology.setDelay(one, other, nanos(oneWay));
    }

    /**
     * Points an alias at some nodes, in place of those that it had, and keeps it on them when they move. A host name
     * resolves to all their IP addresses. An IP address, such as 10.9.9.9, is a proxy that gives each new connection to
     * the next of them that runs.
     *
     * @throws IllegalArgumentException if the alias is no host, or is a node's name
     */
    public synchronized void alias(String alias, String... names) {
        checkMembers(names);
        NodeAddress address = new NodeAddress(alias, NodeAddress.DEFAULT_NODE_PORT);
        if (members.containsKey(address.host())) {
            throw new IllegalArgumentException("'" + alias + "' is the name of a node");
        }
        topology.setAlias(address, List.of(names));
    }

    /**
     * Makes each later change to a host name take this long to show in look-ups. Zero shows all changes now.
     *
     * @throws IllegalArgumentException if it is negative or above a day
     */
    public void lagDns(Duration lag) {
        topology.platform.names().setLag(nanos(lag));
    }

    /** Makes every look-up of a host name fail, or work again. */
    public void failDns(boolean failing) {
        topology.platform.names().setFailing(failing);
    }

    /** Ends a node as a crash would: its links are reset, it says no goodbye, and its queues are lost. */
    public void kill(String name) {
        ((CoreNode) node(name)).kill(); // Not under the lock: a listener of the node may be waiting for it.
    }

    /** Does {@link #restart(String, Setup)} with no port bound, so what peers have queued may find no such port. */
    public RdsNode restart(String name) throws RdsException {
        return restart(name, node -> {});
    }

    /**
     * Kills a node if it is running, and starts a new one with its name and settings. Partitions stay as they are.
     * As after a real crash, what a peer sends before it has noticed ends as unknown.
     *
     * @throws IllegalStateException if the cluster is closed
     */
    public RdsNode restart(String name, Setup beforeStart) throws RdsException {
        return whileKilled(List.of(name), () -> startAgain(name, beforeStart));
    }

    /**
     * Does {@link #restart(String, Setup)} at an IP address that no node has had. Its host name, aliases, partitions and
     * delays go with it. For a move with a goodbye, close the node first.
     */
    public RdsNode move(String name, Setup beforeStart) throws RdsException {
        return whileKilled(List.of(name), () -> {
            topology.place(name, topology.newAddress());
            return startAgain(name, beforeStart);
        });
    }

    /**
     * Does {@link #move(String, Setup)} to a given IP address, such as one that another node has left.
     *
     * @throws IllegalArgumentException if that is not an IP address
     * @throws io.rds4j.AddressInUseException if another node is running there; nothing changes then
     */
    public RdsNode move(String name, String ip, Setup beforeStart) throws RdsException {
        NodeAddress address = new NodeAddress(ip, NodeAddress.DEFAULT_NODE_PORT);
        if (!address.isLiteral()) {
            throw new IllegalArgumentException("'" + ip + "' is not an IP address");
        }
        InetAddress target = NameServer.parse(address.host());
        synchronized (this) {
            topology.checkFree(target, name);
        }
        return whileKilled(List.of(name), () -> {
            topology.checkFree(target, name);
            topology.place(name, target);
            return startAgain(name, beforeStart);
        });
    }

    /** Kills two nodes, and starts each at the other's IP address. The setup runs for both; {@link #node} returns them. */
    public void swap(String one, String other, Setup beforeStart) throws RdsException {
        whileKilled(List.of(one, other), () -> {
            InetAddress first = topology.addressOf(one);
            topology.checkFree(first, one);
            topology.checkFree(topology.addressOf(other), other);
            topology.place(one, topology.addressOf(other));
            topology.place(other, first);
            RdsNode started = startAgain(one, beforeStart);
            return one.equals(other) ? started : startAgain(other, beforeStart);
        });
    }

    /**
     * Kills a node, and starts one with a new name and the same settings at its IP address. The successor takes its
     * place in every alias. The old host name goes on leading to that IP address, as a stale record would.
     *
     * @throws IllegalArgumentException if the successor's name is taken or is no host name
     */
    public RdsNode replace(String name, String successor, Setup beforeStart) throws RdsException {
        synchronized (this) {
            checkUnused(successor);
        }
        return whileKilled(List.of(name), () -> {
            checkUnused(successor);
            Member old = member(name);
            topology.checkFree(topology.addressOf(name), name);
            topology.replace(name, successor);
            return start(successor, old.settings(), old.advertisesIp(), beforeStart);
        });
    }

    /** Kills every node, without waiting for what they have queued. */
    @Override
    public void close() {
        List<String> names;
        synchronized (this) {
            closed = true;
            names = List.copyOf(members.keySet());
        }
        names.forEach(this::kill);
    }

    private interface Start {
        RdsNode run() throws RdsException;
    }

    /** Kills nodes outside the lock, and then runs an action under it. */
    private RdsNode whileKilled(List<String> names, Start action) throws RdsException {
        while (true) {
            List<RdsNode> killed = names.stream().map(this::node).toList();
            killed.forEach(node -> ((CoreNode) node).kill());
            synchronized (this) {
                checkOpen();
                // If they differ, another thread has restarted a node meanwhile, so try again.
                if (names.stream().map(this::node).toList().equals(killed)) {
                    return action.run();
                }
            }
        }
    }

    private RdsNode startAgain(String name, Setup setup) throws RdsException {
        Member old = member(name);
        topology.checkFree(topology.addressOf(name), name);
        topology.place(name, topology.addressOf(name));
        return start(name, old.settings(), old.advertisesIp(), setup);
    }

    private RdsNode start(String name, Consumer<RdsNode.Builder> settings, boolean advertisesIp, Setup setup)
            throws RdsException {
        String host = advertisesIp ? topology.addressOf(name).getHostAddress() : name;
        CoreNode node = CoreNode.create(settingsOf(name, host, settings), topology.platform);
        members.put(name, new Member(settings, advertisesIp, node));
        setup.prepare(node);
        node.start();
        return node;
    }

    private static NodeSettings settingsOf(String name, String host, Consumer<RdsNode.Builder> settings) {
        RdsNode.Builder builder = RdsNode.builder()
                .address(new NodeAddress(host, NodeAddress.DEFAULT_NODE_PORT))
                .name(name)
                .transport(TransportKind.TCP);
        settings.accept(builder);
        NodeSettings chosen = Builders.read(builder);
        if (chosen.locals().size() > 1
                || chosen.adapter() != null
                || chosen.transports().contains(TransportKind.IB)) {
            throw new IllegalArgumentException("the cluster chooses a node's address, transport and adapter");
        }
        return chosen;
    }

    private static long nanos(Duration time) {
        if (time.isNegative() || time.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException("the time must be from zero to a day, not " + time);
        }
        return time.toNanos();
    }

    private void checkUnused(String name) {
        NodeAddress address = new NodeAddress(name, NodeAddress.DEFAULT_NODE_PORT);
        if (address.isLiteral()
                || !address.host().equals(name)
                || members.containsKey(name)
                || topology.isAlias(address)) {
            throw new IllegalArgumentException("'" + name + "' must be a host name in lower case that no node has yet");
        }
    }

    private void checkMembers(String... names) {
        List.of(names).forEach(this::member);
    }

    private Member member(String name) {
        Member member = members.get(name);
        if (member == null) {
            throw new IllegalArgumentException("the cluster has no node '" + name + "', only " + members.keySet());
        }
        return member;
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the cluster is closed");
        }
    }
}
