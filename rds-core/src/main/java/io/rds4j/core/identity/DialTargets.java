package io.rds4j.core.identity;

import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.transport.Transport;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The addresses that our sockets have used for one peer, and which transport to try first. Under the control lock. */
public final class DialTargets {
    private static final Logger LOG = LoggerFactory.getLogger(DialTargets.class);
    private static final int MAX_TARGETS = 16;

    /** How long a fallback transport that worked is tried first, so that reconnects do not wait for the failed one. */
    private static final long FALLBACK_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final IoLoop control;
    private final ArrayDeque<NodeAddress> addresses = new ArrayDeque<>(1);
    private @Nullable TransportKind fallback;
    private long fallbackUntil;
    private boolean fallbackLogged;

    public DialTargets(IoLoop control) {
        this.control = control;
        fallbackUntil = control.now();
    }

    /** Returns a live view, which starts with the address that worked most recently. */
    public Collection<NodeAddress> addresses() {
        return addresses;
    }

    public void add(NodeAddress target) {
        if (!Names.isSynthetic(target) && !addresses.contains(target)) {
            if (addresses.size() == MAX_TARGETS) {
                addresses.removeLast();
            }
            addresses.addLast(target);
        }
    }

    public void remove(NodeAddress target) {
        addresses.remove(target);
    }

    /** Returns the transports that can reach an address, in the order to try them. */
    public List<Transport> order(List<Transport> ranked, InetAddress remote) {
        TransportKind first = control.now() - fallbackUntil < 0 ? fallback : null;
        return ranked.stream()
                .filter(transport -> transport.canReach(remote))
                .sorted(Comparator.comparing(transport -> transport.kind() != first))
                .toList();
    }

    /** Puts a transport first in the order for {@link #FALLBACK_NANOS}. */
    public void prefer(TransportKind kind) {
        fallback = kind;
        fallbackUntil = control.now() + FALLBACK_NANOS;
    }

    /**
     * Records a successful dial.
     *
     * @param betterFailure which preferred transport failed and why, if one was tried
     */
    public void onReached(NodeAddress target, TransportKind kind, @Nullable String betterFailure) {
        add(target);
        addresses.remove(target);
        addresses.addFirst(target);
        if (betterFailure == null) {
            fallbackLogged &= kind == fallback;
            return;
        }
        prefer(kind);
        if (!fallbackLogged) {
            LOG.info("Using {} to {}, because {}", kind, target, betterFailure);
            fallbackLogged = true;
        }
    }
}
