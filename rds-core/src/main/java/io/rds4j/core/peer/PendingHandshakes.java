package io.rds4j.core.peer;

import io.rds4j.Counter;
import io.rds4j.core.identity.Policy;
import io.rds4j.core.identity.TransportSecret;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.SecretFailure;
import java.net.InetAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Accepts links at one local address, and tracks their unfinished handshakes. Under the control lock. */
final class PendingHandshakes implements Acceptor {
    /** With TLS each may hold 32 KiB, and together they take at most a quarter of the heap. */
    static final int MAX_HANDSHAKES = (int) Math.min(4096, Runtime.getRuntime().maxMemory() / 4 / (32 << 10));

    private final LocalEndpoint endpoint;
    private final Map<InetAddress, Set<Handshake>> bySource = new LinkedHashMap<>();
    private int count;

    PendingHandshakes(LocalEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @Override
    public boolean admits(InetAddress remote) {
        if (endpoint.context.policy().allows(remote)) {
            return true;
        }
        endpoint.context.counters().increment(Counter.FORBIDDEN_LINKS);
        endpoint.manager.warn("Refused a link from " + remote.getHostAddress(), Policy.NOT_ALLOWED);
        return false;
    }

    @Override
    public @Nullable ClusterSecret secret() {
        return TransportSecret.of(endpoint.context.policy(), endpoint.context.random());
    }

    @Override
    public void onRefused(InetAddress remote, SecretFailure failure) {
        endpoint.manager.report(remote, failure);
    }

    /** When full, drops the oldest handshake of the address with the most, so that a flood displaces only itself. */
    @Override
    public LinkHandler accept(Link link) {
        if (count == MAX_HANDSHAKES) {
            Collections.max(bySource.values(), Comparator.comparingInt(Set::size))
                    .iterator()
                    .next()
                    .displace();
        }
        Handshake handshake = Handshake.accept(endpoint, link);
        bySource.computeIfAbsent(link.remoteAddress(), source -> new LinkedHashSet<>())
                .add(handshake);
        count++;
        return handshake;
    }

    void onEnded(Handshake handshake, InetAddress source) {
        Set<Handshake> same = bySource.get(source);
        if (same != null && same.remove(handshake)) {
            count--;
            if (same.isEmpty()) {
                bySource.remove(source);
            }
        }
    }

    void abandonAll() {
        bySource.values().stream().flatMap(Set::stream).toList().forEach(Handshake::abandon);
    }
}
