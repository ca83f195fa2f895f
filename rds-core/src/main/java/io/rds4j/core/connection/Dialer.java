package io.rds4j.core.connection;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.transport.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a connection a link. A round tries each address that our sockets have used for the peer, each result of its
 * name and each transport, one at a time. Rounds are spaced by a {@link Backoff}. Under the protocol lock.
 */
final class Dialer {
    private static final Logger LOG = LoggerFactory.getLogger(Dialer.class);
    private static final int MAX_TARGETS = 16;

    /** Rounds made for a new route or a knock even if nothing is queued: a few seconds' worth. */
    private static final int ROUNDS_ON_REQUEST = 12;

    /** The side that accepted the last link lets the other dial first, since that way is known to work. */
    private static final long ACCEPTOR_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** For this long after RDMA failed and TCP worked, TCP is tried first, so that reconnects do not wait for RDMA. */
    private static final long FALLBACK_NANOS = TimeUnit.MINUTES.toNanos(1);

    private record Candidate(NodeAddress target, InetAddress address, Transport transport) {}

    private final Connection connection;
    private final Context context;
    private final Backoff backoff;
    private final WorkQueue.Work nextRound;
    private final ArrayDeque<NodeAddress> targets = new ArrayDeque<>(1);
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
    private boolean resting;
    private long notBefore;
    private @Nullable String rdmaFailure;
    private long fallbackUntil;
    private boolean fallbackLogged;

    Dialer(Connection connection) {
        this.connection = connection;
        context = connection.context;
        backoff = new Backoff(context.random());
        nextRound = context.reactor().newWork(this::startRound);
        notBefore = fallbackUntil = context.reactor().now();
    }

    boolean hasTarget(NodeAddress address) {
        return targets.contains(address);
    }

    /** Notes that a socket is about to send to this address of the peer. */
    void request(NodeAddress target) {
        if (!Names.isSynthetic(target) && !targets.contains(target)) {
            resting |= targets.isEmpty();
            if (targets.size() == MAX_TARGETS) {
                targets.removeLast();
            }
            targets.addLast(target);
        }
        if (resting) {
            resting = false;
            connection.restartOutage(); // Nobody was trying, so the peer may have been back for a long time.
        }
        roundsOwed = ROUNDS_ON_REQUEST;
        schedule();
    }

    /** Answers a kernel's knock. It came by TCP, and a link by RDMA would not carry what the kernel has to send. */
    void onKnock(NodeAddress knocker) {
        fallbackUntil = context.reactor().now() + FALLBACK_NANOS;
        backoff.reset();
        nextRound.cancel();
        notBefore = context.reactor().now();
        request(knocker);
    }

    void absorb(Dialer other) {
        other.targets.forEach(this::request);
    }

    /** Queues a round, unless there is a link or a round already. */
    void schedule() {
        if (!inRound && !nextRound.isPending() && !targets.isEmpty() && connection.canDial()) {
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
        if (targets.remove(winner.target())) {
            targets.addFirst(winner.target());
        }
        if (winner.transport().kind() == TransportKind.IB) {
            fallbackLogged = false;
        } else if (rdmaFailure != null) {
            fallbackUntil = context.reactor().now() + FALLBACK_NANOS;
            if (!fallbackLogged) {
                LOG.info("Using TCP to {}, because RDMA failed: {}", winner.target(), rdmaFailure);
                fallbackLogged = true;
            }
        }
    }

    void onFailed(String reason) {
        attempt = null;
        note(Objects.requireNonNull(current), reason);
        advance();
    }

    /** Ends the round and its attempt, and queues no other. */
    void stop() {
        resting = false;
        nextRound.cancel();
        endRound();
        if (attempt != null) {
            attempt.abandon();
            attempt = null;
        }
    }

    private void startRound() {
        if (inRound || !connection.canDial()) {
            return;
        }
        if (roundsOwed > 0) {
            roundsOwed--;
        } else if (!keepTrying && connection.path.retireIfIdle()) {
            resting = true;
            backoff.reset();
            return;
        }
        inRound = true;
        rdmaFailure = null;
        untried.addAll(targets);
        advance();
    }

    private void advance() {
        while (attempt == null) {
            Candidate candidate = candidates.poll();
            if (candidate != null) {
                dial(candidate);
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
        transports.removeIf(transport -> !connection.mayUse(transport.kind()));
        if (context.reactor().now() - fallbackUntil < 0) {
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
            attempt = Handshake.dial(
                    connection,
                    candidate.transport(),
                    candidate.address(),
                    candidate.target().nodePort());
        } catch (IOException failure) {
            context.counters().increment(Counter.FAILED_ATTEMPTS);
            note(candidate, Handshake.describe(failure));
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
