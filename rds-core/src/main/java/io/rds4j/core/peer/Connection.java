package io.rds4j.core.peer;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdmaOutcome;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.flow.Throttle;
import io.rds4j.core.identity.CertifiedNames;
import io.rds4j.core.identity.DialTargets;
import io.rds4j.core.identity.Epochs;
import io.rds4j.core.identity.Names;
import io.rds4j.core.identity.PeerHello;
import io.rds4j.core.identity.Policy;
import io.rds4j.core.send.Operation;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.SocketServices.Reach;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import java.net.InetAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state of one (local address, peer) pair, across links and the peer's restarts. All sockets on that address share
 * it. It is up while any of its lanes has a link. A connection with no name is provisional: it dials an address, and
 * ends when a peer answers and takes over its link and its datagrams. Under the control lock.
 */
final class Connection {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

    /** Listeners are not told of an outage if the link is replaced within this time. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private enum State {
        DOWN,
        UP,
        /** Forgotten, merged into another, or closed. */
        GONE
    }

    final LocalEndpoint endpoint;
    final Context context;
    final Lanes lanes = new Lanes(this);
    final Epochs epochs;
    final DialTargets targets;
    /** The addresses that the peer holds, advertises, has held or is dialled at. Bindings maintain this set. */
    final Set<Binding> bindings = new LinkedHashSet<>(2);

    final SendAccount pongs;
    final Throttle.Valve valve;
    PeerRules rules = PeerRules.RDS4J;

    private final WorkQueue.Work downTimer;
    private final @Nullable String name;
    private State state = State.DOWN;
    private volatile NodeAddress address;
    private @Nullable NodeAddress advertised;
    /** Whether a socket has sent to this peer. */
    private boolean sought;

    private @Nullable InetAddress lastSource;
    private @Nullable String lastFailure;
    private long downSince;
    private boolean reportedUp;
    /** Whether listeners were told that the peer is down, although it has never been up. */
    private boolean reportedMissing;

    private boolean peerLeft;
    /** Whether the peer has said goodbye on one lane, and may still reconnect to send its last acks on another. */
    private boolean leaving;

    /** Whether the peer only dials and has a random name, so that no later node can be the same peer. */
    private boolean nameless;

    /** If the peer has a random name, the certificate that first used it. No other certificate may take the name. */
    private @Nullable CertifiedNames anonymous;

    Connection(LocalEndpoint endpoint, @Nullable String name, NodeAddress address) {
        this.name = name;
        this.endpoint = endpoint;
        this.address = address;
        context = endpoint.context;
        epochs = new Epochs(context.random());
        targets = new DialTargets(context.control());
        // Pongs are not a user's datagrams, so their outcomes go to counters that nobody reads.
        pongs = new SendAccount(
                Header.PING_PORT,
                endpoint.unreadCounters,
                context.resources().shares(),
                4 << 20,
                SendAccount.Listener.NONE);
        valve = endpoint.manager.throttle
        .new Valve(context.control().newWork(() -> lanes.forEachLink(Dialect::onValveChange))::queue);
        downTimer = context.control().newWork(this::onDownTimer);
        restartOutage();
    }

    /** Returns whether a handshake has finished. A hello that was never confirmed does not count. */
    boolean isIdentified() {
        return epochs.hasHistory();
    }

    String name() {
        return name == null ? address.toString() : name;
    }

    boolean isProvisional() {
        return name == null;
    }

    /** Returns whether users see this peer: a socket has sent to it or a handshake has finished, and it may return. */
    boolean isListed() {
        return state != State.GONE && !hasDeparted() && (sought || isIdentified());
    }

    /** Returns the address that the peer's datagrams come from. Any thread may call it. */
    NodeAddress address() {
        return address;
    }

    void setAddress(NodeAddress next) {
        address = next.equals(address) ? address : next; // Readers compare them by identity.
    }

    /** Returns the address that the peer's latest hello advertised, or null if there is no usable one. */
    @Nullable
    NodeAddress advertised() {
        return advertised;
    }

    boolean isUp() {
        return state == State.UP;
    }

    /** Returns whether the peer has a link and has not said goodbye. If not, it is away. */
    boolean isPresent() {
        return isUp() && !peerLeft;
    }

    /** Returns whether the peer has been away for long enough that listeners were told. */
    boolean isDown() {
        return !reportedUp;
    }

    /** Returns whether the wanted node is down or gone, in which case a second dial may run beside a hung one. */
    boolean awaitsReplacement() {
        return isProvisional()
                ? bindings.stream().anyMatch(Binding::hasChangedHands)
                : isDown() && rules.allowsSecondDial();
    }

    Reach reach() {
        if (peerLeft) {
            return Reach.LEFT;
        }
        Lane up = lanes.anyUp();
        LaneLink current = up == null ? null : up.current();
        if (current == null) {
            return lanes.isPeerDown() ? Reach.DOWN : Reach.LINKING;
        }
        return current.link.kind() == TransportKind.IB ? Reach.UP_ON_RDMA : Reach.UP;
    }

    boolean hasLeft() {
        return peerLeft;
    }

    /** Returns whether the peer has said goodbye and cannot return. */
    boolean hasDeparted() {
        return peerLeft && nameless;
    }

    boolean isGone() {
        return state == State.GONE;
    }

    boolean canDial() {
        return state != State.GONE && endpoint.isStarted();
    }

    /** Notes that something is about to be sent to this address of the peer. */
    void seekAt(NodeAddress target) {
        boolean first = !sought;
        sought = true;
        boolean notDialling = targets.addresses().isEmpty() || !lanes.any(lane -> !lane.dialer.isResting());
        targets.add(target);
        if ((first && isProvisional()) || (notDialling && !targets.addresses().isEmpty())) {
            restartOutage(); // The peer may have been back for a long time.
        }
    }

    boolean wasReportedMissing() {
        return reportedMissing;
    }

    /** Called when a round of dials has ended with no link. */
    void onUnanswered() {
        lanes.setPeerDown(isDown());
        if (isProvisional() && !sought) {
            destroy(Delivery.CANCELLED);
        } else {
            endpoint.peers.review(this);
        }
    }

    /** Called when the peer no longer holds an address. Datagrams that were already queued stay here. */
    void onAddressLost(NodeAddress lost) {
        lanes.retireRoutes();
        if (isDown()) {
            // Cancel RDMA operations: their callers are waiting, and the regions have probably gone with the peer.
            Predicate<Operation> stranded =
                    operation -> operation.flow().addresses().contains(lost);
            lanes.all().forEach(lane -> lane.queue.operations.cancel(stranded, RdmaOutcome.CANCELLED));
        }
        if (address.equals(lost)) {
            endpoint.addresses.useSynthetic(this);
        }
        if (advertised != null && targets.addresses().contains(lost)) {
            targets.add(advertised);
        }
        report(PeerEvent.Kind.ADDRESS_LOST, lost);
    }

    PeerStatus status() {
        return PeerSnapshot.of(this, lastFailure);
    }

    void noteFailure(String failure) {
        if (!failure.equals(lastFailure)) {
            LOG.debug("No link to {}: {}", name(), failure);
        }
        lastFailure = failure;
    }

    /** Returns the verdict on a new link. If another node claims a name in use, challenges the existing links. */
    int judge(PeerHello peer) {
        boolean known = epochs.isWith(peer.incarnation(), peer.epoch());
        if (state == State.GONE || (endpoint.isClosing() && !(known && lanes.any(Lane::owesConfirmation)))) {
            return Hello.CLOSING;
        }
        // Whoever took a departed peer's name would get the replies to it. No warning: it may be repeating its goodbye.
        if (!known && (hasDeparted() || (!isIdentified() && endpoint.peers.hasDeparted(address)))) {
            return Hello.NAME_IN_USE;
        }
        boolean sameHost = rules.yieldsToOwnHost() && lanes.any(lane -> lane.isUpWith(peer.source()));
        boolean sameHolder = anonymous == null || anonymous.equals(peer.anonymous());
        // Until it is reported down the peer may just be reconnecting, so only its own host may take the name.
        boolean vacant = !reportedUp || peer.source().equals(lastSource);
        boolean free = (isUp() && !peerLeft) ? sameHost : sameHolder && vacant;
        if (known || free) {
            return Hello.ACCEPTED;
        }
        context.counters().increment(Counter.NAME_CONFLICTS);
        endpoint.manager.warn(
                "Refused a link with " + peer.source().getHostAddress(),
                "it claims the name " + name() + ", which is in use");
        lanes.forEachLink(Dialect::challenge);
        return Hello.NAME_IN_USE;
    }

    /**
     * Makes a link the current one of its lane, after stopping any other there.
     *
     * @param dialled the attempt that made it, or null if it was accepted
     */
    LaneLink establish(Link link, @Nullable Attempt dialled, PeerHello peer, PeerRules peerRules) {
        boolean wasUp = isUp();
        Lane replaced = lanes.find(peer.lane());
        if (replaced != null) {
            replaced.stop(false);
        }
        boolean restarted = epochs.commit(peer.incarnation(), peer.epoch());
        rules = peerRules;
        if (restarted) {
            context.counters().increment(Counter.PEER_RESTARTS);
            lanes.all().forEach(Lane::onPeerRestarted);
            endpoint.addresses.onRestart(this);
            peerLeft = leaving = false;
        }
        anonymous = peer.anonymous();
        nameless = dialled == null && peer.advertised() == null && Names.isAnonymous(name(), peer.incarnation());
        lastSource = peer.source();
        lanes.fold();
        Lane lane = lanes.findOrAdd(peer.lane());
        lane.dialer.stop();
        LaneLink next = new LaneLink(lane, link, dialled != null, peer);
        boolean first = !isUp();
        if (first) {
            setState(State.UP); // Before the lane has its link, or a repair would not find that link.
            downTimer.cancel();
        }
        lane.start(next);
        if (first) {
            endpoint.peers.review(this);
        }
        endpoint.manager.onLinkUp(this);
        LOG.debug("Linked to {} over {}", name, link.kind());
        boolean returned = !reportedUp && !peerLeft;
        if (!peerLeft) {
            reportedUp = true;
            lanes.setPeerDown(false);
            NodeAddress before = advertised;
            advertised = endpoint.addresses.usable(peer.advertised());
            endpoint.addresses.onLinkUp(this, before, returned, restarted ? peer.source() : null, dialled);
        }
        if (restarted) {
            report(PeerEvent.Kind.RESTARTED, null);
        }
        if (returned) {
            report(PeerEvent.Kind.UP, null);
        }
        lane.startWriting();
        if (restarted || !wasUp) {
            // Reset the back-off only after a long outage, or links that fail at once would never back off.
            boolean longOutage = context.control().now() - downSince >= GRACE_NANOS;
            lanes.all().forEach(other -> other.onPeerUp(longOutage));
        }
        if (endpoint.isClosing()) {
            lane.sayGoodbye();
        }
        return next;
    }

    void onLinkStopped() {
        if (lanes.anyUp() == null) {
            setState(State.DOWN);
            lanes.retireRoutes();
            endpoint.manager.onPeerDown(this);
            endpoint.peers.review(this);
        }
    }

    void onLinkFailed(String reason) {
        noteFailure(peerLeft ? "the peer has closed" : reason);
        restartOutage();
    }

    /** Restarts the grace period and the forget timeout, if the connection is down. */
    void restartOutage() {
        if (state == State.DOWN) {
            downSince = context.control().now();
            armDownTimer();
        }
    }

    /** Brings the state, the manager's list and the timer into line with the lanes, after an OutOfMemoryError. */
    void repair() {
        if (isUp()) {
            endpoint.manager.onLinkUp(this);
            onLinkStopped();
        }
        if (!isUp()) {
            endpoint.manager.onPeerDown(this);
        }
        if (!downTimer.isPending()) {
            restartOutage();
        }
    }

    /** Runs at each heartbeat while the peer is up. */
    void onHeartbeat() {
        pongs.retireIdleFlows();
        lanes.all().forEach(Lane::onHeartbeat);
    }

    /** Returns whether nothing is queued for the peer. If so, its flows are retired. */
    boolean retireIfIdle() {
        return !lanes.any(lane -> !lane.retireIfIdle());
    }

    /** Called for the goodbye on each lane, once that lane has given up what it had transmitted. */
    void onGoodbye() {
        peerLeft = leaving = true;
        lanes.retireRoutes();
        if (nameless) {
            lanes.all().stream().filter(lane -> !awaitsAck(lane)).forEach(lane -> lane.queue.giveUp(Delivery.EXPIRED));
        }
        noteFailure("the peer has closed");
        reportDown();
    }

    private static boolean awaitsAck(Lane lane) {
        return lane.queue.lock.get(lane.queue.log::hasBegunFrames);
    }

    /** Returns whether a closing node should still wait for this peer to confirm its last acks. */
    boolean owesConfirmation() {
        return reportedUp && !isGone() && rules.confirmsGoodbye() && lanes.any(Lane::owesConfirmation);
    }

    void forget() {
        LOG.debug("Forgetting {}", name());
        context.counters().add(Counter.PEERS_FORGOTTEN, isListed() ? 1 : 0);
        destroy(Delivery.EXPIRED);
    }

    /** Ends the connection for good, and gives each frame still in its logs an outcome. */
    void destroy(Delivery unbegun) {
        lanes.all().forEach(lane -> lane.destroy(unbegun));
        setState(State.GONE);
        downTimer.cancel();
        endpoint.peers.remove(this);
        List.copyOf(bindings).forEach(binding -> binding.onGone(this, unbegun));
        valve.onPeerForgotten();
    }

    /** Tells listeners now, without the grace period, if the last link has gone. */
    void reportIfDown() {
        if (!isUp()) {
            reportDown();
        }
    }

    private void armDownTimer() {
        long notice = reportedUp || leaving ? GRACE_NANOS : mayBeMissing() ? missingNanos() : Long.MAX_VALUE;
        long due = Math.min(notice, keepNanos());
        downTimer.cancel();
        downTimer.queueAfter(downSince + due - context.control().now());
    }

    /** Returns how long the connection is kept with no link. A departed peer may reconnect only to send its last acks. */
    private long keepNanos() {
        long usual = context.policy().forgetNanos();
        return hasDeparted() ? Math.min(usual, lanes.any(Connection::awaitsAck) ? GRACE_NANOS : 0) : usual;
    }

    private void onDownTimer() {
        if (state != State.DOWN || !endpoint.isStarted()) {
            return;
        }
        long down = context.control().now() - downSince;
        if (down >= Math.min(GRACE_NANOS, context.policy().forgetNanos())) {
            reportDown();
            if (leaving) {
                leaving = false;
                lanes.all().forEach(lane -> lane.queue.forgetTransmitted());
            }
        }
        if (mayBeMissing() && down >= Math.min(missingNanos(), context.policy().forgetNanos())) {
            reportedMissing = true;
            lanes.setPeerDown(true);
            endpoint.peers.review(this);
            report(PeerEvent.Kind.DOWN, null);
        }
        if (down >= keepNanos()) {
            forget();
        } else {
            armDownTimer();
        }
    }

    private boolean mayBeMissing() {
        return isProvisional() && sought && !reportedMissing;
    }

    /** A peer that has never answered is reported down after the same time as one that falls silent. */
    private long missingNanos() {
        return Policy.SILENT_HEARTBEATS * context.policy().heartbeatNanos();
    }

    private void reportDown() {
        if (reportedUp) {
            reportedUp = false;
            lanes.setPeerDown(true);
            endpoint.peers.review(this);
            report(PeerEvent.Kind.DOWN, null);
            endpoint.manager.onFarewell();
            endpoint.addresses.onDown(this);
        }
    }

    void report(PeerEvent.Kind kind, @Nullable NodeAddress about) {
        context.events().accept(() -> new PeerEvent(kind, status(), Optional.ofNullable(about)));
    }

    /** The legal moves are DOWN to UP, UP to DOWN and DOWN to GONE. */
    private void setState(State next) {
        if (state == State.GONE || (state == State.DOWN) == (next == State.DOWN)) {
            throw new IllegalStateException("a connection cannot go from " + state + " to " + next);
        }
        state = next;
    }
}
