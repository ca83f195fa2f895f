package io.rds4j.core.connection;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The connections of one local address. A peer's name is the key. Each address that leads to it is an alias, which
 * stays with that name until the peer is forgotten, so that another node at the address gets none of its datagrams.
 * Under the protocol lock.
 */
final class PeerTable {
    static final int MAX_PEERS = 16_384;

    private final Endpoint endpoint;
    private final Set<Connection> all = new LinkedHashSet<>();
    private final Set<Connection> newlyNamed = new LinkedHashSet<>();
    private final Map<String, Connection> byName = new HashMap<>();
    private final Map<NodeAddress, Connection> byAlias = new HashMap<>();

    PeerTable(Endpoint endpoint) {
        this.endpoint = endpoint;
    }

    List<Connection> all() {
        return List.copyOf(all);
    }

    @Nullable
    Connection find(NodeAddress alias) {
        return byAlias.get(alias);
    }

    /** Returns the connection for an address, a provisional one if need be, or null if there are too many. */
    @Nullable
    Connection findOrAdd(NodeAddress alias) {
        Connection connection = byAlias.get(alias);
        if (connection == null && (all.size() < MAX_PEERS || forgetOne())) {
            connection = new Connection(endpoint, alias);
            all.add(connection);
            addAlias(connection, alias);
        }
        return connection;
    }

    /** Returns the connection that should dial a kernel that has knocked over TCP, or null if there are too many. */
    @Nullable
    Connection findOrAddKnocker(NodeAddress knocker) {
        Connection connection = findOrAdd(knocker);
        if (connection != null && !connection.mayUse(TransportKind.TCP)) {
            connection = identify(null, kernelName(knocker, TransportKind.TCP), null);
            if (connection != null) {
                connection.expectKernelOn(TransportKind.TCP);
            }
        }
        return connection;
    }

    /**
     * Returns the connection for a peer that has given its name, or null if there are too many. A name that is new goes
     * to the connection that dialled, or else to one that was waiting for the advertised address.
     */
    @Nullable
    Connection identify(@Nullable Connection dialled, String name, @Nullable NodeAddress advertised) {
        Connection connection = byName.get(name);
        if (connection != null) {
            return connection;
        }
        connection = dialled != null ? dialled : findOrAdd(available(advertised, name, null));
        if (connection != null && connection.isIdentified()) {
            return null;
        }
        if (connection != null) {
            byName.remove(connection.name(), connection);
            connection.setName(name);
            byName.put(name, connection);
            noteUnconfirmed(connection);
        }
        return connection;
    }

    /** Returns the address that a named peer's datagrams come from, and makes replies to it reach that peer. */
    NodeAddress sourceAddress(Connection connection, @Nullable NodeAddress advertised) {
        Connection holder = advertised == null ? null : byAlias.get(advertised);
        if (advertised != null
                && holder != null
                && holder != connection
                && holder.isKernel()
                && connection.isKernel()) {
            return advertised; // The same kernel on its other transport. It takes replies from either.
        }
        NodeAddress address = available(advertised, connection.name(), connection);
        NodeAddress previous = connection.address();
        if (!address.equals(previous)
                && !connection.targets.addresses().contains(previous)
                && !Names.isSynthetic(previous)) {
            byAlias.remove(previous, connection);
            connection.aliases.remove(previous);
        }
        holder = byAlias.get(address);
        if (holder != null && !holder.isIdentified()) {
            merge(holder, connection);
        }
        addAlias(connection, address);
        return address.equals(previous) ? previous : address;
    }

    /** A kernel keeps a connection for each transport, so it may be two peers at once. */
    String kernelName(NodeAddress address, TransportKind kind) {
        Connection first = byName.get(address.toString());
        return first == null || first.mayUse(kind) ? address.toString() : address + " over " + kind;
    }

    /**
     * Merges a provisional connection into a kernel's at one of its addresses, and returns whether there was one. A
     * kernel with the lower address resets our dials and connects back, so no handshake would ever do it.
     */
    boolean joinKernelAt(Connection provisional, InetAddress address, int nodePort) {
        Connection kernel = provisional.isIdentified() || provisional.isKernel()
                ? null
                : byName.get(Names.kernel(address, nodePort, endpoint.bound()).toString());
        if (kernel == null || !kernel.isKernel()) {
            return false;
        }
        merge(provisional, kernel);
        return true;
    }

    /** Gives a provisional connection's datagrams and aliases to the peer that it has turned out to be. */
    void merge(Connection provisional, Connection named) {
        provisional.targets.addresses().forEach(named::addTarget);
        named.lanes.absorb(provisional.lanes.all());
        provisional.destroy(Delivery.CANCELLED);
        provisional.aliases.forEach(alias -> addAlias(named, alias));
    }

    void remove(Connection connection) {
        all.remove(connection);
        newlyNamed.remove(connection);
        byName.remove(connection.name(), connection);
        connection.aliases.forEach(alias -> byAlias.remove(alias, connection));
    }

    /**
     * Bounds what strangers' hellos leave behind. A failed handshake cannot simply drop its connection: the dialler may
     * have taken the epoch that we offered, and would see another as our restart.
     */
    private void noteUnconfirmed(Connection connection) {
        newlyNamed.add(connection);
        if (newlyNamed.size() > Doorway.MAX_HANDSHAKES) {
            Connection oldest = newlyNamed.iterator().next();
            newlyNamed.remove(oldest);
            if (!oldest.isIdentified() && oldest.lanes.all().isEmpty()) {
                oldest.forget();
            }
        }
    }

    /** Makes room by forgetting the oldest peer that has left or never came, and has nothing queued. */
    private boolean forgetOne() {
        for (Connection connection : all) {
            if (connection.retireIfSpent()) {
                connection.forget();
                return true;
            }
        }
        return false;
    }

    /** Returns the advertised address, unless there is none or it means another node here. */
    private NodeAddress available(@Nullable NodeAddress advertised, String name, @Nullable Connection owner) {
        if (advertised == null || Names.isSynthetic(advertised) || endpoint.manager.isLocal(advertised)) {
            return Names.synthetic(name);
        }
        Connection holder = byAlias.get(advertised);
        return holder == null || holder == owner || !holder.isIdentified() ? advertised : Names.synthetic(name);
    }

    private void addAlias(Connection connection, NodeAddress alias) {
        byAlias.put(alias, connection);
        connection.aliases.add(alias);
    }
}
