package io.rds4j.core.peer;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.receive.ReceiveState;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.wire.LaneId;
import java.net.InetAddress;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One of a connection's ordered streams, in both directions, and the link that carries it now. It is made when either
 * side first uses it, and its sequences outlive its links. Under the control lock.
 */
final class Lane {
    final Connection connection;
    final LaneId id;
    final SendQueue queue;
    final Dialer dialer;
    final KernelStreamQueue waitingStreams = new KernelStreamQueue(this);
    private final Context context;
    private ReceiveState receiveState;
    private @Nullable LaneLink current;

    /** Since when every heartbeat has found something to send and no link. */
    private OptionalLong stuckSince = OptionalLong.empty();

    /** Whether the peer's current incarnation has had a link on this lane, and so needs our last acks. */
    private boolean used;

    private boolean goodbyeConfirmed;

    /** See {@link Dialect#nextSilenceFactor}. */
    volatile int silenceFactor = 1;

    Lane(Connection connection, LaneId id) {
        this.connection = connection;
        this.id = id;
        context = connection.context;
        queue = new SendQueue(context.resources(), context.firstSequence().getAsLong());
        receiveState = newReceiveState();
        dialer = new Dialer(this);
        queue.setPeerDown(connection.lanes.isPeerDown());
    }

    ReceiveState receiveState() {
        return receiveState;
    }

    private ReceiveState newReceiveState() {
        return new ReceiveState(
                connection.endpoint.ports,
                connection::address,
                connection.valve,
                context.memory().metadata());
    }

    @Nullable
    LaneLink current() {
        return current;
    }

    /** Returns the lock of the lane's loop, which guards its link and its receive state. */
    BriefLock loopLock() {
        return queue.loop().lock();
    }

    /** Runs an action on the current link's dialect, under the lock of the lane's loop, if there is a link. */
    void withLink(Consumer<Dialect> action) {
        LaneLink up = current;
        if (up != null) {
            loopLock().run(() -> action.accept(up.dialect));
        }
    }

    boolean isUp() {
        return current != null;
    }

    boolean isUpWith(InetAddress remote) {
        return current != null && current.link.remoteAddress().equals(remote);
    }

    boolean isUpByOurDial() {
        return current != null && current.dialledByUs;
    }

    /** Returns whether the peer has shown that it uses the current link too. */
    boolean isProved() {
        return current != null && current.dialect.isConfirmed();
    }

    boolean canDial() {
        return !isUp() && !goodbyeConfirmed && connection.canDial();
    }

    /** Returns the lane's send queue, and then the backlogs that may be appended to it. */
    List<SendQueue> queues() {
        return Stream.concat(
                        Stream.of(queue),
                        connection.bindings.stream()
                                .filter(binding -> binding.hasBacklogFor(connection))
                                .flatMap(binding -> binding.backlog.queuesFor(this)))
                .toList();
    }

    /** Returns whether nothing is queued. If so, retires the flows, so that the next send restarts dialling. */
    boolean retireIfIdle() {
        return queues().stream().allMatch(SendQueue::retireIfIdle);
    }

    /** Makes a link the current one. The lane has none. */
    void start(LaneLink next) {
        current = next;
        context.loops().balancer().add(next);
        connection.endpoint.manager.onLaneUp(this, next.dialect.takesCredit());
        context.counters().add(Counter.RECONNECTS, used ? 1 : 0);
        used = true;
        context.counters().increment(Counter.CONNECTS);
    }

    /** Begins to write to the link that has just started. */
    void startWriting() {
        Dialect dialect = Objects.requireNonNull(current).dialect;
        if (!connection.valve.isOpen()) {
            dialect.onValveChange();
        }
        queue.attach(dialect);
    }

    /** Called when the peer has been reached on another lane, after an outage. */
    void onPeerUp(boolean hurry) {
        stuckSince = OptionalLong.empty();
        if (hurry) {
            dialer.hurry();
        } else {
            dialer.schedule();
        }
    }

    /** Closes the link, and drops all state about the peer's previous incarnation. */
    void onPeerRestarted() {
        stop(false);
        queue.forgetTransmitted();
        queue.setLacksRdma(connection.rules.lacksRdma());
        receiveState.refusals.clear();
        receiveState = newReceiveState();
        used = false;
        dialer.forgetLastLink();
    }

    void onLinkFailed(String reason, boolean violation) {
        boolean proved = isProved();
        boolean dialledByUs = isUpByOurDial();
        stop(false);
        connection.onLinkFailed(reason);
        // A node that does not listen redials even a peer that has closed: its next incarnation cannot dial us.
        dialer.onLinkEnded(
                dialledByUs && (!connection.hasLeft() || !connection.endpoint.listens()), proved && !violation);
        waitingStreams.onLinkFailed();
    }

    /** Fails the current link, after reading any frames that the peer would not retransmit. */
    void dropLink(String reason) {
        LaneLink dropped = Objects.requireNonNull(current);
        withLink(dialect -> {
            dialect.readBeforeDropping();
            dropped.onGivenUp(reason);
        });
    }

    /** Runs at each heartbeat while the peer is up, on this lane or another. */
    void onHeartbeat() {
        queue.sampleOldestAge();
        if (current == null) {
            expireIfStuck();
            return;
        }
        queue.onHeartbeat();
        if (queue.lock.get(queue.log::isEmpty)) {
            silenceFactor = 1;
        }
        current.onHeartbeat();
    }

    /** Asks the peer to dial another lane, if it dialled this one. Returns whether it will get the request. */
    boolean askToOpen(LaneId other) {
        LaneLink up = current;
        return up != null && !up.dialledByUs && up.dialect.askToOpen(other) && !connection.hasLeft();
    }

    /** Applies the forget timeout to this lane alone, since the peer is not forgotten while another lane works. */
    private void expireIfStuck() {
        long now = context.control().now();
        stuckSince = queue.retireIfIdle() ? OptionalLong.empty() : OptionalLong.of(stuckSince.orElse(now));
        if (now - stuckSince.orElse(now) >= context.policy().forgetNanos()) {
            queue.forgetTransmitted();
            queue.giveUp(Delivery.EXPIRED);
            stuckSince = OptionalLong.empty();
        }
    }

    /** Called on the peer's goodbye, which carries its last ack for this lane. */
    void onGoodbye() {
        queue.forgetTransmitted();
        connection.onGoodbye();
    }

    /**
     * Starts our own goodbye. The loop's lock makes it wait for a read in progress, whose datagrams a reader may have taken
     * before their ack is known. The link must not be closed here, since this thread may itself be reading it.
     */
    void sayGoodbye() {
        withLink(dialect -> {
            if (!dialect.sayGoodbye()) {
                onGoodbyeConfirmed();
            }
        });
    }

    void onGoodbyeConfirmed() {
        goodbyeConfirmed = connection.endpoint.isClosing();
        connection.endpoint.manager.onFarewell();
    }

    boolean owesConfirmation() {
        return used && !goodbyeConfirmed;
    }

    /** Ends the lane for good, and gives each frame still in its log an outcome. */
    void destroy(Delivery unbegun) {
        dialer.stop();
        stop(true);
        receiveState.refusals.clear();
        queue.destroy(unbegun);
    }

    /** Ends the link, if there is one, and starts no dial. */
    void stop(boolean graceful) {
        LaneLink ending = current;
        if (ending == null) {
            return;
        }
        withLink(dialect -> {
            receiveState.endDeliveries();
            receiveState.forgetSources();
            ending.close(graceful);
        });
        queue.setLacksRdma(connection.rules.lacksRdma());
        context.loops().balancer().remove(ending);
        connection.endpoint.manager.onLaneDown(this);
        current = null;
        stuckSince = OptionalLong.empty();
        context.counters().increment(Counter.DISCONNECTS);
        connection.onLinkStopped();
    }
}
