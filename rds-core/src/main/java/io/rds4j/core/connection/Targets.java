package io.rds4j.core.connection;

import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.transport.Reactor;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The addresses at which our sockets have sought one peer, and which transport to try first. Under the protocol lock. */
final class Targets {
    private static final Logger LOG = LoggerFactory.getLogger(Targets.class);
    private static final int MAX_TARGETS = 16;

    /** For this long after RDMA failed and TCP worked, TCP is tried first, so that reconnects do not wait for RDMA. */
    private static final long FALLBACK_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Reactor reactor;
    private final ArrayDeque<NodeAddress> addresses = new ArrayDeque<>(1);
    private long fallbackUntil;
    private boolean fallbackLogged;

    Targets(Reactor reactor) {
        this.reactor = reactor;
        fallbackUntil = reactor.now();
    }

    /** Returns a live view, with the address that worked last first. */
    Collection<NodeAddress> addresses() {
        return addresses;
    }

    void add(NodeAddress target) {
        if (!Names.isSynthetic(target) && !addresses.contains(target)) {
            if (addresses.size() == MAX_TARGETS) {
                addresses.removeLast();
            }
            addresses.addLast(target);
        }
    }

    void remove(NodeAddress target) {
        addresses.remove(target);
    }

    boolean prefersTcp() {
        return reactor.now() - fallbackUntil < 0;
    }

    void preferTcp() {
        fallbackUntil = reactor.now() + FALLBACK_NANOS;
    }

    /** Takes note of a dial that worked, and of why RDMA did not if it was tried first. */
    void onReached(NodeAddress target, TransportKind kind, @Nullable String rdmaFailure) {
        add(target);
        addresses.remove(target);
        addresses.addFirst(target);
        if (kind == TransportKind.IB) {
            fallbackLogged = false;
        } else if (rdmaFailure != null) {
            preferTcp();
            if (!fallbackLogged) {
                LOG.info("Using TCP to {}, because RDMA failed: {}", target, rdmaFailure);
                fallbackLogged = true;
            }
        }
    }
}
