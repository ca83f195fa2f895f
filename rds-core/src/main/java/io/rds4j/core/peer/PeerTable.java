package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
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
        return brief || makeRoom() ? add(new Connection(endpoint, null, address)) : null;
    }

    /**
     * Returns the connection for a peer that has given its name, or null if there are too many.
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

    /** If the table is full, forgets the oldest peer that has left or never connected, and has nothing queued. */
    private boolean makeRoom() {
        if (all.size() < MAX_PEERS) {
            return true;
        }
        for (Connection connection : all) {
            if (connection.retireIfSpent()) {
                connection.forget();
                return true;
            }
        }
        return false;
    }
}
