package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
import io.rds4j.core.identity.DepartedAddresses;
import io.rds4j.core.identity.Names;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The connections of one local address: one for each peer, by name, and the provisional ones that dial an address.
 * The {@link AddressTable} says which addresses lead to them. Under the control lock.
 */
final class PeerTable {
    static final int MAX_PEERS = 16_384;

    private final LocalEndpoint endpoint;
    private final Set<Connection> all = new LinkedHashSet<>();
    private final Set<Connection> newlyNamed = new LinkedHashSet<>();
    private final Map<String, Connection> byName = new HashMap<>();
    private final DepartedAddresses departed = new DepartedAddresses();

    // The peers that may be forgotten to make room, each set oldest first. None of them has a link.
    private final Set<Connection> left = new LinkedHashSet<>();
    /** Sends do not tell the table, so a peer is taken out only when it is found to have something queued. */
    private final Set<Connection> perhapsIdle = new LinkedHashSet<>();

    private final Set<Connection> reportedDown = new LinkedHashSet<>();

    PeerTable(LocalEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    List<Connection> all() {
        return List.copyOf(all);
    }

    @Nullable
    Connection named(String name) {
        return byName.get(name);
    }

    /**
     * Returns a new connection for whoever answers at an address, or null if there are too many.
     *
     * @param brief whether the connection lasts for only one round of dials, and so may exceed the limit
     */
    @Nullable
    Connection addProvisional(NodeAddress address, boolean brief) {
        if (!brief && !makeRoom()) {
            return null;
        }
        Connection connection = add(new Connection(endpoint, null, address));
        if (!brief) {
            review(connection);
        }
        return connection;
    }

    /**
     * Returns the connection for a peer that has given its name, or null if there are too many. A new one does
     * not give way to others before its first {@link #review}, or handshakes would displace each other.
     *
     * @param replaces whether the connection is about to replace a provisional one
     */
    @Nullable
    Connection identify(String name, boolean replaces) {
        Connection connection = byName.get(name);
        if (connection == null && (replaces || makeRoom())) {
            connection = add(new Connection(endpoint, name, Names.synthetic(name)));
            byName.put(name, connection);
            noteUnconfirmed(connection);
        }
        return connection;
    }

    void remove(Connection connection) {
        all.remove(connection);
        newlyNamed.remove(connection);
        byName.remove(connection.name(), connection);
        review(connection);
        if (connection.hasDeparted()) {
            departed.add(Names.synthetic(connection.name()));
        }
    }

    /** Returns whether an address is that of a peer that cannot return. */
    boolean hasDeparted(NodeAddress address) {
        if (!Names.isSynthetic(address)) {
            return false;
        }
        Connection holder = endpoint.addresses.holderOf(address);
        return holder == null ? departed.contains(address) : holder.hasDeparted();
    }

    /** Notes whether a peer may be forgotten to make room. Call it after each change that bears on that. */
    void review(Connection connection) {
        boolean away = !connection.isUp() && !connection.isGone();
        boolean down = away && connection.isDown();
        setMember(left, connection, away && connection.hasLeft());
        setMember(perhapsIdle, connection, down);
        setMember(reportedDown, connection, down && (connection.isIdentified() || connection.wasReportedMissing()));
    }

    /** Called when datagrams to an address are cancelled, which may leave its peer with nothing queued. */
    void onCancel(NodeAddress address) {
        Binding binding = endpoint.addresses.find(address);
        Connection connection = binding == null ? null : binding.connection();
        if (connection != null) {
            review(connection);
        }
    }

    private static void setMember(Set<Connection> set, Connection connection, boolean member) {
        if (member) {
            set.add(connection);
        } else {
            set.remove(connection);
        }
    }

    private Connection add(Connection connection) {
        all.add(connection);
        return connection;
    }

    /**
     * Limits the connections that unconfirmed hellos leave behind. A failed handshake cannot simply drop its
     * connection: the dialler may have stored the epoch that we offered, and would take a new one for a restart.
     */
    private void noteUnconfirmed(Connection connection) {
        newlyNamed.add(connection);
        if (newlyNamed.size() > PendingHandshakes.MAX_HANDSHAKES) {
            Connection oldest = newlyNamed.iterator().next();
            newlyNamed.remove(oldest);
            if (!oldest.isIdentified() && oldest.lanes.all().isEmpty()) {
                oldest.forget();
            }
        }
    }

    /** If the table is full, forgets a peer that has no link. Returns whether there is room. */
    private boolean makeRoom() {
        if (all.size() < MAX_PEERS) {
            return true;
        }
        Connection spare = leastNeeded();
        if (spare != null) {
            spare.forget();
        }
        return spare != null;
    }

    /** Each step of the loop undoes one {@link #review}, so the amortised cost is constant. */
    private @Nullable Connection leastNeeded() {
        if (!left.isEmpty()) {
            return left.iterator().next();
        }
        while (!perhapsIdle.isEmpty()) {
            Connection oldest = perhapsIdle.iterator().next();
            perhapsIdle.remove(oldest);
            if (oldest.retireIfIdle()) {
                return oldest;
            }
        }
        return reportedDown.isEmpty() ? null : reportedDown.iterator().next();
    }
}
