package io.rds4j.testkit.net;

import io.rds4j.NodeAddress;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/** DNS in memory, whose answers may lag behind its records, or fail. Thread-safe. */
public final class NameServer {
    private final LongSupplier clock;
    /** Each name's values, oldest first. */
    private final Map<String, List<Version>> records = new HashMap<>();

    private long lagNanos;
    private boolean failing;

    private record Version(long visibleAt, List<InetAddress> addresses) {}

    NameServer(LongSupplier clock) {
        this.clock = clock;
    }

    /** Changes a name's addresses. Look-ups see that after the lag. */
    public synchronized void set(String host, List<InetAddress> addresses) {
        records.computeIfAbsent(host, same -> new ArrayList<>())
                .add(new Version(clock.getAsLong() + lagNanos, List.copyOf(addresses)));
    }

    /** Sets how long later changes take to be seen. With 0, all earlier ones are seen now too. */
    public synchronized void setLag(long nanos) {
        lagNanos = nanos;
        if (nanos == 0) {
            List.copyOf(records.keySet()).forEach(host -> set(host, latest(host)));
        }
    }

    public synchronized void setFailing(boolean fails) {
        failing = fails;
    }

    /** Returns what a look-up finds now. An IP address stands for itself. */
    public synchronized List<InetAddress> lookUp(NodeAddress address) {
        if (address.isLiteral()) {
            return List.of(parse(address.host()));
        }
        List<Version> versions = records.getOrDefault(address.host(), List.of());
        for (int i = versions.size() - 1; i >= 0 && !failing; i--) {
            if (clock.getAsLong() - versions.get(i).visibleAt() >= 0) {
                versions.subList(0, i).clear();
                return versions.get(0).addresses();
            }
        }
        return List.of();
    }

    /** Returns a name's addresses with no lag, as a host knows its own. */
    public synchronized List<InetAddress> latest(String host) {
        List<Version> versions = records.get(host);
        return versions == null ? List.of() : versions.get(versions.size() - 1).addresses();
    }

    /** Parses an IP address, which asks no name server. */
    @SuppressWarnings("AddressSelection") // A literal has one address.
    public static InetAddress parse(String literal) {
        try {
            return InetAddress.getByName(literal);
        } catch (UnknownHostException malformed) {
            throw new IllegalArgumentException("'" + literal + "' is not an IP address", malformed);
        }
    }
}
