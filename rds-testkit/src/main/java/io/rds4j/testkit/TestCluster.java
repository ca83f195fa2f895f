package io.rds4j.testkit;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.spi.Builders;
import io.rds4j.spi.NodeSettings;
import io.rds4j.testkit.net.Conditions;
import io.rds4j.testkit.net.MemoryPlatform;
import io.rds4j.testkit.net.StreamNetwork;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Real nodes on a network in memory that a test can break. It opens no socket and asks no name server. Each node has a
 * host name, so port 4000 of node {@code b} is {@code b:4000}. Nodes have their usual threads and run in real time.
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
    private final StreamNetwork network = new StreamNetwork(System::nanoTime, Conditions.IDEAL);
    private final MemoryPlatform platform = new MemoryPlatform(network);
    private final Map<String, Member> members = new LinkedHashMap<>();
    private boolean closed;

    private record Member(InetAddress host, NodeSettings settings, CoreNode node) {}

    /** Prepares a node that takes no traffic yet, as by binding its ports. */
    @FunctionalInterface
    public interface Setup {
        /** Runs on the thread that adds or restarts the node. */
        void prepare(RdsNode node) throws RdsException;
    }

    /** Makes a cluster with no nodes. */
    public TestCluster() {}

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
     * @param settings may change anything but the builder's address, transport and adapter
     * @throws IllegalArgumentException if the name is taken or is no host name, or the settings change those three
     * @throws IllegalStateException if the cluster is closed
     */
    public synchronized RdsNode add(String name, Consumer<RdsNode.Builder> settings, Setup beforeStart)
            throws RdsException {
        checkOpen();
        NodeAddress address = new NodeAddress(name, NodeAddress.DEFAULT_NODE_PORT);
        if (address.isLiteral() || !address.host().equals(name) || members.containsKey(name)) {
            throw new IllegalArgumentException("'" + name + "' must be a host name in lower case that no node has yet");
        }
        RdsNode.Builder builder = RdsNode.builder().address(address).name(name).transport(TransportKind.TCP);
        settings.accept(builder);
        NodeSettings chosen = Builders.read(builder);
        if (chosen.locals().size() > 1
                || chosen.adapter() != null
                || chosen.transports().contains(TransportKind.IB)) {
            throw new IllegalArgumentException("the cluster chooses a node's address, transport and adapter");
        }
        return start(name, platform.addHost(name), chosen, beforeStart);
    }

    /** Returns the latest node with a name, which may have been killed or closed. */
    public synchronized RdsNode node(String name) {
        return member(name).node();
    }

    /** Stops all traffic between two nodes, silently. They notice within their silence limits. */
    public synchronized void partition(String one, String other) {
        partitionOneWay(one, other);
        partitionOneWay(other, one);
    }

    /** Stops the traffic from one node to another, acknowledgements included, and leaves the way back open. */
    public synchronized void partitionOneWay(String from, String to) {
        network.block(member(from).host(), member(to).host());
    }

    /** Ends the partitions between two nodes. */
    public synchronized void heal(String one, String other) {
        network.unblock(member(one).host(), member(other).host());
        network.unblock(member(other).host(), member(one).host());
    }

    /** Ends every partition. */
    public synchronized void heal() {
        members.keySet().forEach(one -> members.keySet().forEach(other -> heal(one, other)));
    }

    /** Ends a node as a crash would: its links are reset, it says no goodbye, and its queues are lost. */
    public void kill(String name) {
        ((CoreNode) node(name)).kill(); // Not under the lock, for which one of its listeners may be waiting.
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
        while (true) {
            CoreNode killed = (CoreNode) node(name);
            killed.kill();
            synchronized (this) {
                checkOpen();
                Member old = member(name);
                if (old.node().equals(killed)) { // Or else another thread has restarted it meanwhile.
                    return start(name, old.host(), old.settings(), beforeStart);
                }
            }
        }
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

    private RdsNode start(String name, InetAddress host, NodeSettings settings, Setup setup) throws RdsException {
        CoreNode node = CoreNode.create(settings, platform);
        members.put(name, new Member(host, settings, node));
        setup.prepare(node);
        node.start();
        return node;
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
