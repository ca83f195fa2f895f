package io.rds4j.core.peer;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.RdsException;
import io.rds4j.core.identity.Names;
import io.rds4j.core.send.Destination;
import io.rds4j.core.send.Flow;
import io.rds4j.core.send.Route;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.wire.LaneId;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who holds one address, and where datagrams for it go. These are the rules of "Who gets a datagram" in
 * docs/delivery.md. Under the control lock.
 *
 * <p>A send goes to the holder while the holder is present, to the backlog while it is away or in doubt, and to the
 * seeker while there is no holder. A new holder takes the backlog and then the seeker's queue, which keeps the order.
 */
final class Binding {
    final NodeAddress address;
    final Backlog backlog = new Backlog();

    private final AddressTable table;
    private @Nullable Connection holder;
    /** The IP address at which the holder answered, if it has. */
    private @Nullable InetAddress answeredAt;
    /** Whether this is an alias whose holder has been down or has restarted, and has not answered here since. */
    private boolean inDoubt;
    /** The last holder, which gets the backlog unless another node answers one more round of dials. */
    private @Nullable Connection heir;
    /** While there is no holder, the provisional connection that queues datagrams and dials the address. */
    private @Nullable Connection seeker;
    /** A provisional connection that makes one round of dials to see who answers here. It queues nothing. */
    private @Nullable Connection probe;

    private final Set<Connection> advertisers = new LinkedHashSet<>(0);
    private final Set<Connection> formerHolders = new LinkedHashSet<>(0);

    Binding(AddressTable table, NodeAddress address) {
        this.table = table;
        this.address = address;
    }

    @Nullable
    Connection holder() {
        return holder;
    }

    boolean isHeldBy(Connection peer) {
        return holder == peer;
    }

    boolean isInDoubt() {
        return inDoubt;
    }

    boolean wasAnsweredAt(InetAddress ip) {
        return ip.equals(answeredAt);
    }

    boolean hasChangedHands() {
        return !formerHolders.isEmpty();
    }

    /** Returns whether the backlog will go to this peer, unless another node answers here first. */
    boolean hasBacklogFor(Connection peer) {
        return !backlog.isEmpty() && (holder == peer || heir == peer);
    }

    /** Returns the holder, or else the seeker, which it adds if need be. Returns null if the peer table is full. */
    @Nullable
    Connection findOrAddConnection() {
        if (holder == null && seeker == null) {
            seeker = link(table.endpoint.peers.addProvisional(address, false));
            table.restore(this); // Making room may have forgotten the last peer that kept it in the table.
            removeIfUnused();
        }
        return connection();
    }

    /** Returns the holder, or else the seeker. */
    @Nullable
    Connection connection() {
        return holder != null ? holder : seeker;
    }

    /** Returns a socket's route to a port here, by way of the connection that {@link #findOrAddConnection} gave. */
    Route route(Connection connection, Destination to) throws RdsException {
        SendAccount account = to.account;
        int port = to.address.port();
        connection.seekAt(address);
        Lane lane = connection.lanes.forSocket(account, port);
        lane.dialer.request();
        Flow flow = lane.queue.flows.findOrAdd(account, port);
        if (connection == holder && (!connection.isPresent() || inDoubt)) {
            if (connection.isUp()) {
                probe(lane.id); // The holder has a link, so it will not dial this address itself.
            }
            flow = backlog.behind(lane).flows.findOrAdd(account, port);
        }
        return flow.route(to);
    }

    /**
     * Returns the flows with datagrams that were sent to this address, between two ports. A flow does not record each
     * datagram's address, so a present former holder's is left out if it has mixed addresses.
     */
    List<Flow> flows(int ports) {
        Stream<SendQueue> current = Stream.concat(
                backlog.queues(),
                Stream.of(holder, seeker).filter(Objects::nonNull).flatMap(Binding::sendQueues));
        List<Flow> found = new ArrayList<>(flows(current, ports).toList());
        for (Connection former : formerHolders) {
            flows(sendQueues(former), ports)
                    .filter(flow -> flow.addresses().contains(address)
                            && (flow.addresses().size() == 1 || !former.isPresent()))
                    .forEach(found::add);
        }
        return found;
    }

    private static Stream<Flow> flows(Stream<SendQueue> queues, int ports) {
        return queues.flatMap(queue -> Stream.ofNullable(queue.flows.find(ports)));
    }

    private static Stream<SendQueue> sendQueues(Connection peer) {
        return peer.lanes.all().stream().map(lane -> lane.queue);
    }

    /**
     * Returns whether a node that has answered here should hold the address.
     *
     * @param peer the node's connection, or null if it has none yet
     */
    boolean passesTo(@Nullable Connection peer, @Nullable NodeAddress advertised, PeerRules rules) {
        boolean claimed = address.equals(advertised);
        if (holder != null && holder == peer) {
            return true;
        }
        // Stale DNS must not give another node a host name that the holder, or any live node, advertises.
        if (!claimed
                && !address.isLiteral()
                && advertisers.stream().anyMatch(other -> other != peer && (other == holder || !other.isDown()))) {
            return false;
        }
        if (holder == null) {
            return true;
        }
        if (isAlias()) {
            return claimed || inDoubt || holder.isDown();
        }
        boolean sameParty = claimed && holder.rules.isSamePartyAs(rules);
        return holder.isDown() && !sameParty;
    }

    /** Called when a peer has answered a dial to this address. */
    void onAnswer(Connection peer, InetAddress at) {
        if (passesTo(peer, peer.advertised(), peer.rules)) {
            give(peer);
            answeredAt = at;
        }
    }

    /** Releases a host name that no longer resolves to its holder. A failed look-up changes nothing. */
    void onResolved(List<InetAddress> found) {
        if (isNameAlias()
                && !Objects.requireNonNull(holder).isDown()
                && !found.isEmpty()
                && found.stream().noneMatch(this::wasAnsweredAt)) {
            release();
        }
    }

    void addAdvertiser(Connection peer) {
        advertisers.add(peer);
        link(peer);
        if (holder == null || holder == peer) {
            give(peer);
        } else {
            review();
        }
    }

    /** Called when a peer has returned under another advertised address. */
    void removeAdvertiser(Connection peer) {
        advertisers.remove(peer);
        unlinkIfUnrelated(peer);
    }

    /** Gives a synthetic address to the peer from whose name it was derived. */
    void reserveFor(Connection peer) {
        give(peer);
    }

    /** Marks an alias as in doubt after its holder was down or restarted, since it may lead elsewhere now. */
    void doubt() {
        inDoubt = isAlias();
    }

    /** Called when the holder has a link again. */
    void onHolderPresent() {
        if (inDoubt) {
            checkBacklog();
        } else {
            backlog.moveTo(Objects.requireNonNull(holder));
        }
    }

    /** Starts a probe if another node's claim to this address could succeed. Returns whether it could. */
    boolean checkClaim(LaneId lane) {
        boolean open = holder != null && (isAlias() || (holder.isDown() && address.isLiteral()));
        if (open) {
            probe(lane);
        }
        return open;
    }

    /** If another live node advertises the address, gives the address to it, or probes to see who answers. */
    void review() {
        Connection rival = rival();
        if (rival == null) {
            return;
        }
        if (holder == null || (!isAlias() && holder.isDown() && !address.isLiteral())) {
            give(rival);
        } else {
            table.watch(this);
            checkClaim(rival.lanes.all().get(0).id);
        }
    }

    /** Runs periodically while the table watches this binding. Returns whether to keep watching. */
    boolean recheck() {
        review();
        Connection checked = holder;
        if (checked != null && checked.isPresent() && isNameAlias()) {
            InetAddress before = answeredAt;
            table.endpoint.context.resolve(address, found -> {
                if (holder == checked && Objects.equals(answeredAt, before)) {
                    onResolved(found);
                }
            });
        }
        return isNameAlias() || rival() != null;
    }

    /** Forgets that a peer once held this address. */
    void forgetFormer(Connection peer) {
        if (heir != peer) {
            formerHolders.remove(peer);
            unlinkIfUnrelated(peer);
        }
    }

    /** Removes all references to a connection that has ended. */
    void onGone(Connection gone, Delivery unbegun) {
        advertisers.remove(gone);
        formerHolders.remove(gone);
        if (gone == holder || gone == heir) {
            backlog.giveUp(unbegun);
            holder = heir = null;
            inDoubt = false;
            if (table.endpoint.isStarted()) {
                review();
            }
        } else if (gone == seeker) {
            seeker = null;
        } else if (gone == probe) {
            probe = null;
            onNobodyAnswered();
        }
        removeIfUnused();
    }

    private void onNobodyAnswered() {
        if (heir != null) {
            backlog.moveTo(heir);
            heir = null;
        } else if (holder != null && holder.isPresent()) {
            inDoubt = false;
            backlog.moveTo(holder);
        }
    }

    private void give(Connection peer) {
        Connection previous = holder;
        Connection waiting = seeker;
        boolean changed = previous != peer && (previous != null || hasChangedHands());
        // Listeners were told that this alias is down. The event tells them which peer it belongs to.
        changed |= waiting != null && waiting.wasReportedMissing() && !address.equals(peer.advertised());
        if (previous != peer) {
            if (waiting != null || !backlog.isEmpty()) {
                peer.seekAt(address);
            }
            answeredAt = null;
            formerHolders.remove(peer);
            backlog.onHolderEnded();
        }
        holder = link(peer);
        heir = seeker = null;
        inDoubt = false;
        if (address.equals(peer.advertised())) {
            peer.setAddress(address);
        }
        if (peer.isPresent() || previous != peer) {
            backlog.moveTo(peer);
        }
        if (waiting != null) {
            absorb(waiting, peer);
        }
        if (probe != null && peer.isPresent() && rival() == null) {
            probe.destroy(Delivery.CANCELLED);
        }
        if (isNameAlias()) {
            table.watch(this);
        }
        if (previous != null && previous != peer) {
            takeFrom(previous);
        }
        if (changed) {
            peer.report(PeerEvent.Kind.ADDRESS_GAINED, address);
        }
    }

    /** Moves the seeker's queues to the holder. A kernel may still be away, since it need not answer our dials. */
    private void absorb(Connection waiting, Connection peer) {
        for (Lane from : waiting.lanes.all()) {
            Lane lane = peer.lanes.findOrAdd(from.id);
            (peer.isPresent() ? lane.queue : backlog.behind(lane)).absorb(from.queue);
            lane.dialer.request();
        }
        waiting.destroy(Delivery.CANCELLED);
    }

    /** Leaves the address with no holder. Later sends go to a seeker, and never to the former holder. */
    void release() {
        Connection previous = Objects.requireNonNull(holder);
        holder = null;
        inDoubt = false;
        heir = backlog.isEmpty() ? null : previous;
        backlog.queues().forEach(queue -> queue.flows.retireRoutes());
        takeFrom(previous);
        checkBacklog();
        review();
    }

    private void takeFrom(Connection previous) {
        formerHolders.add(previous);
        previous.onAddressLost(address);
    }

    /** Starts a new probe, which decides where the backlog goes. An earlier probe's result would be stale. */
    private void checkBacklog() {
        if (!backlog.isEmpty()) {
            Connection stale = probe;
            probe = null;
            probe(backlog.firstLane());
            if (stale != null) {
                stale.destroy(Delivery.CANCELLED);
            }
        }
    }

    private void probe(LaneId lane) {
        if (probe == null && !Names.isSynthetic(address)) {
            probe = Objects.requireNonNull(link(table.endpoint.peers.addProvisional(address, true)));
            probe.targets.add(address);
            probe.lanes.findOrAdd(lane).dialer.onAsked();
        }
    }

    private boolean isAlias() {
        return holder != null && !address.equals(holder.advertised()) && !Names.isSynthetic(address);
    }

    private boolean isNameAlias() {
        return isAlias() && !address.isLiteral();
    }

    private @Nullable Connection rival() {
        for (Connection peer : advertisers) {
            if (peer != holder && peer.isPresent() && !isSameParty(peer)) {
                return peer;
            }
        }
        return null;
    }

    /** Returns whether a peer is the same kernel as the holder, reached over another transport. */
    boolean isSameParty(Connection peer) {
        return holder != null && !isAlias() && holder.rules.isSamePartyAs(peer.rules);
    }

    private @Nullable Connection link(@Nullable Connection connection) {
        if (connection != null) {
            connection.bindings.add(this);
        }
        return connection;
    }

    private void unlinkIfUnrelated(Connection peer) {
        if (holder != peer && !advertisers.contains(peer) && !formerHolders.contains(peer)) {
            peer.bindings.remove(this);
            removeIfUnused();
        }
    }

    private void removeIfUnused() {
        if (holder == null && seeker == null && probe == null && advertisers.isEmpty() && formerHolders.isEmpty()) {
            table.remove(this);
        }
    }
}
