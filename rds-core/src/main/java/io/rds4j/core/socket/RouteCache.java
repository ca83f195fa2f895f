package io.rds4j.core.socket;

import io.rds4j.InvalidAddressException;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.core.send.Route;
import io.rds4j.core.send.SendAccount;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A socket's routes by destination, so that a send takes no node-wide lock. Thread-safe. */
final class RouteCache {
    /** Past this size, or twice what the last sweep left, routes with nothing pending are dropped. */
    private static final int SWEEP_SIZE = 4096;

    private static final Pattern NOT_UNICAST =
            Pattern.compile("0\\.0\\.0\\.0|::|255\\.255\\.255\\.255|2(2[4-9]|3[0-9])\\..*|ff[0-9a-f]{2}:.*");
    private static final Pattern UNSCOPED_LINK_LOCAL = Pattern.compile("fe[89ab][0-9a-f]:[^%]*");

    private record Entry(RdsAddress destination, Route route) {}

    private final PortTable ports;
    private final SendAccount account;
    private final Map<RdsAddress, Entry> entries = new ConcurrentHashMap<>();
    private volatile int sweepAt = SWEEP_SIZE;

    /** Not volatile: entries are immutable, and a stale one is found out by its route. */
    private @Nullable Entry last;

    RouteCache(PortTable ports, SendAccount account) {
        this.ports = ports;
        this.account = account;
    }

    /** Refuses the addresses that name no single node. */
    static void checkDestination(RdsAddress destination) {
        if (!destination.node().isLiteral()) {
            return;
        }
        String host = destination.node().host();
        if (NOT_UNICAST.matcher(host).matches()) {
            throw new InvalidAddressException(
                    destination.toString(), "a destination cannot be a wildcard, broadcast or multicast address");
        }
        if (UNSCOPED_LINK_LOCAL.matcher(host).matches()) {
            throw new InvalidAddressException(
                    destination.toString(), "a link-local address needs a scope that names its interface");
        }
    }

    @SuppressWarnings("ReferenceEquality") // A short cut only.
    Route to(RdsAddress destination) throws RdsException {
        Entry entry = last;
        if (entry == null || entry.destination() != destination || entry.route().isRetired()) {
            entry = entries.get(destination);
            if (entry == null || entry.route().isRetired()) {
                entry = add(destination);
            }
            last = entry;
        }
        return entry.route();
    }

    void clear() {
        entries.clear();
        last = null;
    }

    private Entry add(RdsAddress destination) throws RdsException {
        checkDestination(destination);
        if (entries.size() >= sweepAt) {
            ports.connections.retireIdleRoutes(account);
            entries.values().removeIf(entry -> entry.route().isRetired() || entry.route() instanceof LocalRoute);
            sweepAt = Math.max(SWEEP_SIZE, 2 * entries.size());
        }
        Entry entry = new Entry(destination, ports.route(account, destination));
        entries.put(destination, entry);
        return entry;
    }
}
