package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.identity.Names;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The {@link Binding} of each address that one local address sends to or has heard advertised. Under the control lock. */
final class AddressTable {
    /** How often an alias is looked up again, or dialled again for a node that advertises it, while its holder is up. */
    private static final long RECHECK_NANOS = TimeUnit.SECONDS.toNanos(2);

    final LocalEndpoint endpoint;
    private final Map<NodeAddress, Binding> bindings = new HashMap<>();
    private final Set<Binding> watched = new LinkedHashSet<>();
    private final WorkQueue.Work recheck;

    AddressTable(LocalEndpoint endpoint) {
        this.endpoint = endpoint;
        recheck = endpoint.context.control().newWork(this::recheck);
    }

    @Nullable
    Binding find(NodeAddress address) {
        return bindings.get(address);
    }

    Binding findOrAdd(NodeAddress address) {
        return bindings.computeIfAbsent(address, same -> new Binding(this, address));
    }

    @Nullable
    Connection holderOf(NodeAddress address) {
        Binding binding = bindings.get(address);
        return binding == null ? null : binding.holder();
    }

    /** Returns an advertised address, or null if it cannot be a peer's. */
    @Nullable
    NodeAddress usable(@Nullable NodeAddress advertised) {
        return advertised == null || Names.isSynthetic(advertised) || endpoint.manager.isLocal(advertised)
                ? null
                : advertised;
    }

    /**
     * Settles which addresses a peer holds, now that it has a new link.
     *
     * @param before what it advertised until now
     * @param restartedAt the IP address of the link, if the peer has restarted
     * @param dialled the attempt that made the link, or null if the link was accepted
     */
    void onLinkUp(
            Connection peer,
            @Nullable NodeAddress before,
            boolean wasDown,
            @Nullable InetAddress restartedAt,
            @Nullable Attempt dialled) {
        NodeAddress left = before != null && !before.equals(peer.advertised()) ? before : null;
        if (left != null) {
            // Only its last move is remembered, or a peer that keeps moving would fill the table.
            List.copyOf(peer.bindings).forEach(binding -> binding.forgetFormer(peer));
            findOrAdd(left).removeAdvertiser(peer);
        }
        if (wasDown || restartedAt != null) {
            heldBy(peer).forEach(Binding::doubt);
        }
        takeAdvertised(peer, dialled);
        if (dialled != null) {
            onAnswer(dialled.target, dialled.address, peer);
        }
        // A peer that has moved keeps no address but those that it advertises or has just answered at.
        for (Binding binding : heldBy(peer)) {
            if (binding.isInDoubt() && (left != null || (restartedAt != null && !binding.wasAnsweredAt(restartedAt)))) {
                binding.release();
            }
        }
        if (left != null && holderOf(left) != peer) {
            peer.targets.remove(left);
        }
        heldBy(peer).forEach(Binding::onHolderPresent);
    }

    /** Gives a peer the address that its datagrams come from: the advertised one, unless that means another node here. */
    private void takeAdvertised(Connection peer, @Nullable Attempt dialled) {
        NodeAddress advertised = peer.advertised();
        if (advertised != null) {
            Binding binding = findOrAdd(advertised);
            if (dialled != null && dialled.isAt(advertised)) {
                binding.onAnswer(peer, dialled.address);
            }
            binding.addAdvertiser(peer);
            if (binding.isHeldBy(peer) || binding.isSameParty(peer)) {
                peer.setAddress(advertised);
                return;
            }
        }
        useSynthetic(peer);
    }

    /** Gives a peer a made-up source address, so that replies reach it and no other. */
    void useSynthetic(Connection peer) {
        Binding binding = findOrAdd(Names.synthetic(peer.name()));
        peer.setAddress(binding.address);
        if (!binding.isHeldBy(peer)) {
            binding.reserveFor(peer);
        }
    }

    /** Takes note that a peer has answered a dial to an address, at one of its IP addresses. */
    void onAnswer(NodeAddress target, InetAddress at, Connection peer) {
        findOrAdd(target).onAnswer(peer, at);
    }

    /** Lets others have the addresses of a peer that is now reported down. */
    void onDown(Connection peer) {
        for (Binding binding : heldBy(peer)) {
            binding.backlog.onHolderDown();
            binding.review();
        }
    }

    /** Takes note that a peer has restarted, before its addresses are settled. */
    void onRestart(Connection peer) {
        for (Binding binding : heldBy(peer)) {
            if (!peer.isDown()) {
                binding.backlog.onHolderDown();
            }
            binding.backlog.onHolderEnded();
        }
    }

    void watch(Binding binding) {
        watched.add(binding);
        recheck.queueAfter(RECHECK_NANOS);
    }

    void remove(Binding binding) {
        bindings.remove(binding.address, binding);
        watched.remove(binding);
    }

    static List<Binding> heldBy(Connection peer) {
        return peer.bindings.stream().filter(binding -> binding.isHeldBy(peer)).toList();
    }

    private void recheck() {
        for (Binding binding : List.copyOf(watched)) {
            if (!endpoint.isStarted() || !binding.recheck()) {
                watched.remove(binding);
            }
        }
        if (!watched.isEmpty()) {
            recheck.queueAfter(RECHECK_NANOS);
        }
    }
}
