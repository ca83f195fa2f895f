package io.rds4j.core.connection;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.log.Loggers;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.net.InetAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The life of one (local address, peer) pair, across links and the peer's restarts. All sockets on that address share
 * it. It is up while any of its lanes has a link. Until a handshake finishes it is provisional, and may turn out to be
 * any peer. Under the protocol lock.
 */
final class Connection {
    private static final Logger LOG = Loggers.of(Connection.class);

    /** A link that is replaced within this time is no outage to listeners. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private enum State {
        DOWN,
        UP,
        /** Forgotten, merged into another, or closed. */
        GONE
    }

    final Endpoint endpoint;
    final Context context;
    final Lanes lanes = new Lanes(this);
    final Epochs epochs;
    final Targets targets;
    final Set<NodeAddress> aliases = new LinkedHashSet<>();
    final SendAccount pongs;

    private final WorkQueue.Work downTimer;
    private State state = State.DOWN;
    private @Nullable String name;
    private NodeAddress address;

    /** A kernel numbers each transport apart, so a history with one holds only for this transport. */
    private @Nullable TransportKind kernelTransport;

    private @Nullable InetAddress lastSource;
    private @Nullable String lastFailure;
    private long downSince;
    private boolean reportedUp;
    private boolean peerLeft;
    /** Whether the peer has said goodbye on one lane, and may yet come back to give its last acks on another. */
    private boolean leaving;

    /** The certificate that holds a random name. */
    private @Nullable Certificate anonymous;

    Connection(Endpoint endpoint, NodeAddress address) {
        this.endpoint = endpoint;
        this.address = address;
        context = endpoint.context;
        epochs = new Epochs(context.random());
        targets = new Targets(context.reactor());
        // Pongs are not a user's datagrams, so their outcomes go to counters that nobody reads.
        pongs = new SendAccount(Header.PING_PORT, endpoint.unreadCounters, () -> {});
        pongs.setLimit(4 << 20);
        downTimer = context.reactor().newWork(this::onDownTimer);
        restartOutage();
    }

    /** Returns whether a handshake has finished. A name from a hello that was never confirmed binds nothing. */
    boolean isIdentified() {
        return epochs.hasHistory();
    }

    String name() {
        return name == null ? address.toString() : name;
    }

    void setName(String name) {
        this.name = name;
    }

    /** Returns the address that the peer's datagrams come from. */
    NodeAddress address() {
        return address;
    }

    boolean isUp() {
        return state == State.UP;
    }

    boolean hasLeft() {
        return peerLeft;
    }

    boolean isKernel() {
        return kernelTransport != null;
    }

    boolean lacksRdma() {
        return kernelTransport == TransportKind.TCP;
    }

    void expectKernelOn(TransportKind kind) {
        kernelTransport = kind;
    }

    boolean mayUse(TransportKind kind) {
        return kernelTransport == null || kernelTransport == kind;
    }

    /** Returns the lane that this peer has for what is meant for the given one. */
    LaneId fit(LaneId wanted) {
        return kernelTransport == null ? wanted : wanted.towardsKernel(kernelTransport);
    }

    boolean canDial() {
        return state != State.GONE && endpoint.isStarted();
    }

    /** Notes that something is about to be sent to this address of the peer. */
    void addTarget(NodeAddress target) {
        boolean nobodyTries = targets.addresses().isEmpty() || !lanes.any(lane -> !lane.dialer.isResting());
        targets.add(target);
        if (nobodyTries && !targets.addresses().isEmpty()) {
            restartOutage(); // The peer may have been back for a long time.
        }
    }

    PeerStatus status() {
        return Status.of(this, lastFailure);
    }

    void noteFailure(String failure) {
        if (!failure.equals(lastFailure)) {
            LOG.debug("No link to {}: {}", name(), failure);
        }
        lastFailure = failure;
    }

    /** Decides whether a peer may have a link now. A rival for a live name makes us test the holder's links. */
    int judge(Greeting peer) {
        boolean known = epochs.isWith(peer.incarnation(), peer.epoch());
        if (state == State.GONE || (endpoint.isClosing() && !(known && lanes.any(Lane::owesConfirmation)))) {
            return Hello.CLOSING;
        }
        // A kernel's host may put one of our nodes in its place.
        boolean sameHost = isKernel() && lanes.any(lane -> lane.isUpWith(peer.source()));
        boolean sameHolder = anonymous == null || anonymous.equals(peer.anonymous());
        // Until listeners hear that the peer is down it may only be reconnecting, or have restarted where it was.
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

    /** Makes a link the current one of its lane, after stopping any other there. */
    Dialect establish(Link link, boolean byUs, Greeting peer) {
        boolean wasUp = isUp();
        Lane replaced = lanes.find(peer.lane());
        if (replaced != null) {
            replaced.stop(false);
        }
        boolean restarted = epochs.commit(peer.incarnation(), peer.epoch());
        kernelTransport = peer.incarnation().equals(Epochs.KERNEL) ? link.kind() : null;
        if (restarted) {
            context.counters().increment(Counter.PEER_RESTARTS);
            lanes.all().forEach(Lane::onPeerRestarted);
            peerLeft = leaving = false;
        }
        anonymous = peer.anonymous();
        lastSource = peer.source();
        lanes.fold();
        address = endpoint.peers.sourceAddress(this, peer.advertised());
        Lane lane = lanes.findOrAdd(peer.lane());
        lane.dialer.stop();
        Dialect next = !isKernel()
                ? new NativeDialect(link, lane, peer.features())
                : link.kind() == TransportKind.TCP
                        ? new KernelTcpDialect(link, lane)
                        : new KernelVerbsDialect(link, lane);
        lane.start(next, byUs);
        if (!isUp()) {
            moveTo(State.UP);
            downTimer.cancel();
        }
        endpoint.manager.onLinkUp(this);
        LOG.debug("Linked to {} over {}", name, link.kind());
        if (restarted) {
            report(PeerEvent.Kind.RESTARTED);
        }
        if (!reportedUp && !peerLeft) {
            reportedUp = true;
            report(PeerEvent.Kind.UP);
        }
        lane.resume();
        if (restarted || !wasUp) {
            // Not after each brief one, or links that fail as soon as they are made would never back off.
            boolean longOutage = context.reactor().now() - downSince >= GRACE_NANOS;
            lanes.all().forEach(other -> other.onPeerUp(longOutage));
        }
        if (endpoint.isClosing()) {
            lane.sayGoodbye();
        }
        return next;
    }

    void onLinkStopped() {
        if (lanes.anyUp() == null) {
            moveTo(State.DOWN);
            endpoint.manager.onPeerDown(this);
        }
    }

    void onLinkFailed(String reason) {
        noteFailure(peerLeft ? "the peer has closed" : reason);
        restartOutage();
    }

    /** Counts the grace and the forget time from now. */
    void restartOutage() {
        if (state == State.DOWN) {
            downSince = context.reactor().now();
            armDownTimer();
        }
    }

    /** Runs at each heartbeat while it is up. */
    void onBeat() {
        List.copyOf(pongs.flows).forEach(flow -> flow.path.retireIfIdle(flow));
        lanes.all().forEach(Lane::onBeat);
    }

    /** Returns whether forgetting the peer now would cost nothing. If so, its flows are retired. */
    boolean retireIfSpent() {
        return !isUp() && (peerLeft || !isIdentified()) && !lanes.any(lane -> !lane.path.retireIfIdle());
    }

    void onGoodbye() {
        peerLeft = leaving = true;
        noteFailure("the peer has closed");
        reportDown();
    }

    /** Returns whether a closing node should still wait for this peer to confirm its last acks. */
    boolean owesConfirmation() {
        return reportedUp && !isKernel() && lanes.any(Lane::owesConfirmation);
    }

    void forget() {
        LOG.debug("Forgetting {}", name());
        context.counters().increment(Counter.PEERS_FORGOTTEN);
        destroy(Delivery.EXPIRED);
    }

    /** Ends the connection for good, and gives each frame still in its logs an outcome. */
    void destroy(Delivery unbegun) {
        lanes.all().forEach(lane -> lane.destroy(unbegun));
        moveTo(State.GONE);
        downTimer.cancel();
        endpoint.peers.remove(this);
        endpoint.manager.throttle.forget(this);
    }

    /** Tells listeners now, with no grace, if the last link has gone. */
    void reportIfDown() {
        if (!isUp()) {
            reportDown();
        }
    }

    private void armDownTimer() {
        long due = reportedUp || leaving
                ? Math.min(GRACE_NANOS, context.policy().forgetNanos())
                : context.policy().forgetNanos();
        downTimer.cancel();
        downTimer.queueAfter(downSince + due - context.reactor().now());
    }

    private void onDownTimer() {
        if (state != State.DOWN || !endpoint.isStarted()) {
            return;
        }
        long down = context.reactor().now() - downSince;
        if (down >= Math.min(GRACE_NANOS, context.policy().forgetNanos())) {
            reportDown();
            if (leaving) {
                leaving = false;
                lanes.all().forEach(lane -> lane.path.forgetTransmitted());
            }
        }
        if (down >= context.policy().forgetNanos()) {
            forget();
        } else {
            armDownTimer();
        }
    }

    private void reportDown() {
        if (reportedUp) {
            reportedUp = false;
            report(PeerEvent.Kind.DOWN);
            endpoint.manager.onFarewell();
        }
    }

    private void report(PeerEvent.Kind kind) {
        context.events().accept(new PeerEvent(kind, status()));
    }

    /** The legal moves are DOWN to UP, UP to DOWN and DOWN to GONE. */
    private void moveTo(State next) {
        if (state == State.GONE || (state == State.DOWN) == (next == State.DOWN)) {
            throw new IllegalStateException("a connection cannot go from " + state + " to " + next);
        }
        state = next;
    }
}
