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

/** The {@link Binding} of each address that we send to or that a peer advertises. Under the control lock. */
final class AddressTable {
    /** While an alias's holder is up, how often the alias is resolved again, or dialled for a rival advertiser. */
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
     * Decides which addresses a peer holds, now that it has a new link.
     *
     * @param before the address that the peer advertised before this link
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
            // Remember only the peer's last address change, or a peer that keeps moving would fill the table.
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
        // A peer that has moved keeps only the addresses that it advertises or has just answered at.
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

    /** Sets a peer's source address: the advertised one, or a synthetic one if another node holds that. */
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

    /** Gives a peer a synthetic source address, so that replies reach only that peer. */
    void useSynthetic(Connection peer) {
        Binding binding = findOrAdd(Names.synthetic(peer.name()));
        peer.setAddress(binding.address);
        if (!binding.isHeldBy(peer)) {
            binding.reserveFor(peer);
        }
    }

    /** Called when a peer has answered a dial to {@code target}, at the IP address {@code at}. */
    void onAnswer(NodeAddress target, InetAddress at, Connection peer) {
        findOrAdd(target).onAnswer(peer, at);
    }

    /** Called when a peer is reported down. Other nodes may now take its addresses. */
    void onDown(Connection peer) {
        for (Binding binding : heldBy(peer)) {
            binding.backlog.onHolderDown();
            binding.review();
        }
    }

    /** Called when a peer has restarted, before {@link #onLinkUp} decides which addresses it holds. */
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

    void restore(Binding binding) {
        bindings.put(binding.address, binding);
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
