package io.rds4j.core.socket;

import io.rds4j.InvalidAddressException;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.send.Destination;
import io.rds4j.core.send.Route;
import io.rds4j.core.send.SendAccount;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A socket's destinations and their routes, so that a send takes no node-wide lock. Thread-safe. */
final class RouteCache {
    /** Past this size, or twice what the last sweep left, routes with nothing pending are dropped. */
    private static final int SWEEP_SIZE = 4096;

    private static final Pattern NOT_UNICAST =
            Pattern.compile("0\\.0\\.0\\.0|::|255\\.255\\.255\\.255|2(2[4-9]|3[0-9])\\..*|ff[0-9a-f]{2}:.*");
    private static final Pattern UNSCOPED_LINK_LOCAL = Pattern.compile("fe[89ab][0-9a-f]:[^%]*");

    private final PortTable ports;
    private final SendAccount account;
    private final Map<RdsAddress, Destination> entries = new ConcurrentHashMap<>();
    private int sweepAt = SWEEP_SIZE;

    /** Not volatile: a stale one is found out by its route. */
    private @Nullable Destination last;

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

    /** Returns a destination that has a route. That may have been retired since. */
    Destination to(RdsAddress address) throws RdsException {
        Destination before = last;
        if (before != null && leadsTo(before, address)) {
            return before;
        }
        // A publisher goes through its subscribers in the same order each time, which saves the look-up.
        Destination entry = before == null ? null : before.successor;
        if (entry == null || !leadsTo(entry, address)) {
            entry = entries.get(address);
            if (entry == null || !isRouted(entry)) {
                entry = route(address);
            }
            if (before != null) {
                before.successor = entry;
            }
        }
        last = entry;
        return entry;
    }

    @SuppressWarnings("ReferenceEquality") // A short cut only.
    private static boolean leadsTo(Destination entry, RdsAddress address) {
        return entry.address == address && isRouted(entry);
    }

    /** Wakes every thread that waits for room. */
    void wakeAll() {
        entries.values().forEach(Destination::wakeAll);
    }

    /** Gives up what waits for a port of this node, and returns how many datagrams that was. */
    long cancelLocal(RdsAddress address) {
        Destination entry = entries.get(address);
        return entry != null && entry.route instanceof LocalRoute local ? local.cancel() : 0;
    }

    /** Returns whether nothing waits for a port of this node. */
    boolean isLocallyDrained() {
        return entries.values().stream().noneMatch(entry -> entry.route instanceof LocalRoute local && !local.isIdle());
    }

    /** Gives up what waits for this node's ports, and forgets every destination. The account must be closed. */
    void clear() {
        entries.keySet().forEach(this::cancelLocal);
        entries.clear();
        last = null;
    }

    private static boolean isRouted(Destination entry) {
        Route route = entry.route;
        return route != null && !route.isRetired();
    }

    /** The control lock keeps a destination from getting two routes, or one after a sweep has dropped it. */
    private Destination route(RdsAddress address) throws RdsException {
        checkDestination(address);
        BriefLock lock = ports.context.control().lock();
        lock.lock();
        try {
            if (entries.size() >= sweepAt) {
                account.retireIdleFlows();
                entries.values().forEach(entry -> entry.successor = null);
                entries.values().removeIf(entry -> entry.route == null || entry.route.retireIfUnused());
                sweepAt = Math.max(SWEEP_SIZE, 2 * entries.size());
            }
            Destination entry = entries.computeIfAbsent(address, same -> new Destination(address, account));
            if (!isRouted(entry)) {
                entry.route = ports.route(entry);
            }
            return entry;
        } finally {
            lock.unlock();
        }
    }
}
