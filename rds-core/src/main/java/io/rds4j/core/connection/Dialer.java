package io.rds4j.core.connection;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.UnexpectedFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gets a lane a link. A round tries each address that our sockets have used for the peer, each result of its
 * name and each transport, one at a time. Rounds are spaced by a {@link Backoff}. Under the protocol lock.
 */
final class Dialer {
    /** Rounds made for a new route or a knock even if nothing is queued: a few seconds' worth. */
    private static final int ROUNDS_ON_REQUEST = 12;

    /** The side that accepted the last link lets the other dial first, since that way is known to work. */
    private static final long ACCEPTOR_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /**
     * For this long, a peer that declines is asked again and not tried on TCP, where a kernel would then stay. A kernel
     * declines for as long as it dials, and may take 5 seconds each to resolve our address and the route.
     */
    private static final long DECLINE_NANOS = TimeUnit.SECONDS.toNanos(15);

    private record Candidate(NodeAddress target, InetAddress address, Transport transport) {}

    private final Lane lane;
    private final Connection connection;
    private final Context context;
    private final Backoff backoff;
    private final WorkQueue.Work nextRound;

    private final ArrayDeque<NodeAddress> untried = new ArrayDeque<>(1);
    private final ArrayDeque<Candidate> candidates = new ArrayDeque<>(1);
    private final List<String> failures = new ArrayList<>();
    private @Nullable Handshake attempt;
    private @Nullable Candidate current;
    private boolean inRound;

    /** Changes when a round ends, so that a look-up that outlives its round is ignored. */
    private int round;

    private int roundsOwed;
    private boolean keepTrying;
    private boolean resting = true;
    private boolean askedPeer;
    private boolean askedByPeer;

    /** When the peer began to decline, if it has since the last link. */
    private OptionalLong declinedSince = OptionalLong.empty();

    private long notBefore;
    private @Nullable String rdmaFailure;

    Dialer(Lane lane) {
        this.lane = lane;
        connection = lane.connection;
        context = connection.context;
        backoff = new Backoff(context.random());
        nextRound = context.reactor().newWork(this::startRound);
        notBefore = context.reactor().now();
    }

    /** Returns whether it has stopped because nothing needs the lane. */
    boolean isResting() {
        return resting;
    }

    /** Returns whether a round is running or waits for its time. */
    boolean isTrying() {
        return inRound || nextRound.isPending();
    }

    /** Notes that the lane is about to be used. */
    void request() {
        resting = false;
        roundsOwed = ROUNDS_ON_REQUEST;
        schedule();
    }

    /** Makes one round for a peer that wants the lane. It asks again if that fails. */
    void onAsked() {
        askedByPeer = lane.canDial();
        schedule();
    }

    /** Cuts short the wait for the next round, since the peer is known to be there. */
    void hurry() {
        backoff.reset();
        nextRound.cancel();
        notBefore = context.reactor().now();
        schedule();
    }

    /** Dials no more for the sake of the last link alone. */
    void forgetLastLink() {
        keepTrying = false;
    }

    /** Queues a round, unless there is a link or a round already, or no way to the peer. */
    void schedule() {
        boolean reachable = !connection.targets.addresses().isEmpty() || connection.isUp();
        if (!inRound && !nextRound.isPending() && reachable && lane.canDial()) {
            nextRound.queueAfter(
                    Math.max(backoff.nextNanos(), notBefore - context.reactor().now()));
        }
    }

    /**
     * Starts over after a link has ended.
     *
     * @param redial whether to dial even with nothing to send, as the side that made the link does
     * @param worked whether the link did its job, so that the waits start again from none
     */
    void onLinkEnded(boolean redial, boolean worked) {
        keepTrying = redial;
        roundsOwed = 0;
        notBefore = context.reactor().now() + (redial ? 0 : ACCEPTOR_WAIT_NANOS);
        if (worked) {
            backoff.reset();
        }
        schedule();
    }

    /** Takes note of the attempt that has become the link. */
    void onSucceeded() {
        attempt = null;
        Candidate winner = Objects.requireNonNull(current);
        connection.targets.onReached(winner.target(), winner.transport().kind(), rdmaFailure);
    }

    /** Takes note that the attempt was declined. Its failure follows. */
    void onDeclined() {
        long now = context.reactor().now();
        declinedSince = OptionalLong.of(declinedSince.orElse(now));
        if (now - declinedSince.getAsLong() < DECLINE_NANOS) {
            candidates.removeIf(candidate -> candidate.transport().kind() == TransportKind.TCP);
        }
    }

    void onFailed(String reason) {
        attempt = null;
        note(Objects.requireNonNull(current), reason);
        advance();
    }

    /** Begins anew the round that is running, if one is. */
    void restart() {
        if (inRound) {
            stop();
            request();
        }
    }

    /** Ends the round and its attempt, and queues no other. */
    void stop() {
        resting = askedPeer = askedByPeer = false;
        declinedSince = OptionalLong.empty();
        nextRound.cancel();
        endRound();
        if (attempt != null) {
            attempt.abandon();
            attempt = null;
        }
    }

    private void startRound() {
        if (inRound || !lane.canDial()) {
            return;
        }
        lane.path.sightOldest(); // A peer that is down has no heartbeats to do it.
        if (roundsOwed > 0) {
            roundsOwed--;
        } else if (!keepTrying && !askedByPeer && lane.path.retireIfIdle()) {
            resting = true;
            backoff.reset();
            return;
        }
        // A peer that dialled another lane may be behind a NAT, so it gets the first try.
        if (!askedByPeer && connection.lanes.askToOpen(lane.id) && !askedPeer) {
            askedPeer = true;
            nextRound.queueAfter(ACCEPTOR_WAIT_NANOS);
            return;
        }
        // A peer that is not known yet may be a kernel, at which a second dial would undo the first.
        if (!connection.isIdentified() && connection.lanes.any(other -> other.dialer.inRound)) {
            schedule();
            return;
        }
        inRound = true;
        askedByPeer = false;
        rdmaFailure = null;
        untried.addAll(connection.targets.addresses());
        advance();
    }

    private void advance() {
        while (attempt == null) {
            Candidate candidate = candidates.poll();
            if (candidate != null) {
                // Asked each time, since another lane may have met a kernel during this round.
                if (connection.mayUse(candidate.transport().kind())) {
                    dial(candidate);
                }
                continue;
            }
            NodeAddress target = untried.poll();
            if (target == null) {
                endRound();
                schedule();
            } else {
                int asked = round;
                context.resolver()
                        .resolve(
                                target,
                                found -> context.reactor()
                                        .newWork(() -> onResolved(asked, target, found))
                                        .queue());
            }
            return;
        }
    }

    private void onResolved(int asked, NodeAddress target, List<InetAddress> found) {
        if (asked != round) {
            return;
        }
        List<Transport> transports = new ArrayList<>(connection.endpoint.transports);
        if (connection.targets.prefersTcp()) {
            Collections.reverse(transports);
        }
        for (InetAddress address : found) {
            if (connection.endpoint.peers.joinKernelAt(connection, address, target.nodePort())) {
                return;
            }
            if (connection.endpoint.canReach(address)) {
                transports.forEach(transport -> candidates.add(new Candidate(target, address, transport)));
            }
        }
        if (candidates.isEmpty()) {
            note("the host name " + target.host()
                    + (found.isEmpty() ? " does not resolve" : " has no address of our family"));
        }
        advance();
    }

    private void dial(Candidate candidate) {
        current = candidate;
        try {
            if (!context.policy().allows(candidate.address())) {
                context.counters().increment(Counter.FORBIDDEN_LINKS);
                throw new IOException(Policy.NOT_ALLOWED);
            }
            attempt = Handshake.dial(lane, candidate.transport(), candidate.address(), candidate.target());
        } catch (IOException | RuntimeException | OutOfMemoryError | InternalError failure) {
            // Thrown on, it would leave the round running with no attempt and no timer to end it.
            if (!(failure instanceof IOException)) {
                connection.endpoint.manager.error("Cannot dial " + candidate.target(), failure);
            }
            context.counters().increment(Counter.FAILED_ATTEMPTS);
            note(candidate, Handshake.describe(UnexpectedFailure.wrap(failure)));
        }
    }

    private void note(Candidate candidate, String reason) {
        if (candidate.transport().kind() == TransportKind.IB) {
            rdmaFailure = reason;
        }
        note(candidate.transport().kind() + " to " + candidate.target() + ": " + reason);
    }

    private void note(String failure) {
        failures.add(failure);
        connection.noteFailure(String.join("; ", failures));
    }

    private void endRound() {
        inRound = false;
        round++;
        untried.clear();
        candidates.clear();
        failures.clear();
    }
}
