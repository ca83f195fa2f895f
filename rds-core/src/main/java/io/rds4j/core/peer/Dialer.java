package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.Backoff;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.identity.Names;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.transport.Transport;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gets a lane a link. A round tries each address that our sockets have used for the peer, each result of its
 * name and each transport, in turn. A slow {@link Attempt} goes on beside the next, so that a dead host does not hide a
 * live one. Rounds are spaced by a {@link Backoff}. Under the control lock.
 */
final class Dialer {
    /** Rounds made for a new route even if nothing is queued: a few seconds' worth. */
    private static final int ROUNDS_ON_REQUEST = 12;

    /** The side that accepted the last link lets the other dial first, since that way is known to work. */
    private static final long ACCEPTOR_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /**
     * For this long, a peer that declines is asked again and not tried on a later transport, where a kernel would then stay. A kernel
     * declines for as long as it dials, and may take 5 seconds each to resolve our address and the route.
     */
    private static final long DECLINE_NANOS = TimeUnit.SECONDS.toNanos(15);

    /** How long an attempt runs alone, as in RFC 8305. */
    private static final long STAGGER_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** The same while the peer is down, when several of its addresses may all hang. */
    private static final long SHORT_STAGGER_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
    /** An address that has passed to a live node is still tried for its old holder, at waits that double up to this. */
    private static final long MOST_SEARCH_WAIT_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** A kernel refuses a dial that comes before it has finished closing the stream that asked for it. */
    private static final long CONNECT_BACK_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final int MOST_ATTEMPTS = 16;

    private final Lane lane;
    private final Connection connection;
    private final Context context;
    private final Backoff backoff;
    private final WorkQueue.Work nextRound;

    private final ArrayDeque<NodeAddress> untried = new ArrayDeque<>(1);
    private final WorkQueue.Work stagger;
    private final ArrayDeque<Attempt> candidates = new ArrayDeque<>(1);
    private final List<Attempt> running = new ArrayList<>(0);
    private final List<String> failures = new ArrayList<>(0);

    /** The attempt that the round waits for, until {@link #staggerAt}. */
    private @Nullable Attempt current;

    private long staggerAt;
    private boolean inRound;

    /** Changes when a round ends, so that a look-up that outlives its round is ignored. */
    private int round;

    private int roundsOwed;
    /** How many more times it may connect back to a stranger that resets the stream. */
    private int connectBacks;

    private @Nullable TransportKind connectBackOn;
    private boolean keepTrying;
    private boolean resting = true;
    /** Whether another node has answered since the lane was last asked for. */
    private boolean metOtherNode;

    private boolean askedPeer;
    private boolean askedByPeer;

    /** When the peer began to decline, if it has since the last link. */
    private OptionalLong declinedSince = OptionalLong.empty();

    private long notBefore;
    private long searchAt;
    private long searchWait;

    Dialer(Lane lane) {
        this.lane = lane;
        connection = lane.connection;
        context = connection.context;
        backoff = new Backoff(context.random());
        nextRound = context.control().newWork(this::startRound);
        stagger = context.control().newWork(this::onStagger);
        notBefore = searchAt = context.control().now();
    }

    /** Returns whether it has stopped because nothing needs the lane. */
    boolean isResting() {
        return resting;
    }

    /** Returns whether a round is running or waits for its time. */
    boolean isTrying() {
        return isDialling() || nextRound.isPending();
    }

    /** Notes that the lane is about to be used. */
    void request() {
        resting = metOtherNode = false;
        connectBacks = 0;
        roundsOwed = ROUNDS_ON_REQUEST;
        schedule();
    }

    /** Makes one round for a peer that wants the lane. It asks again if that fails. */
    void onAsked() {
        askedByPeer = lane.canDial();
        schedule();
    }

    /**
     * Answers what may be a kernel's request for a link. A TCP health check looks the same, so a stranger gets one dial,
     * and another only if it resets that as a kernel does.
     */
    void connectBack(TransportKind kind) {
        if (!resting && isTrying()) {
            onAsked();
        } else {
            connectBacks = ROUNDS_ON_REQUEST;
            connectBackOn = kind;
            notBefore = context.control().now() + CONNECT_BACK_WAIT_NANOS;
            backoff.reset();
            onAsked();
        }
    }

    /** Returns whether it dials only because a stranger has asked as a kernel would. */
    boolean isConnectingBack() {
        return connectBacks > 0;
    }

    void onOtherNode() {
        metOtherNode = true;
    }

    /** Takes note that a stream was accepted, and then reset without a word. */
    void onReset() {
        askedByPeer |= isConnectingBack() && --connectBacks > 0;
    }

    /** Cuts short the wait for the next round, since the peer is known to be there. */
    void hurry() {
        backoff.reset();
        nextRound.cancel();
        notBefore = context.control().now();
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
                    Math.max(backoff.nextNanos(), notBefore - context.control().now()));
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
        notBefore = context.control().now() + (redial ? 0 : ACCEPTOR_WAIT_NANOS);
        if (worked) {
            backoff.reset();
        }
        schedule();
    }

    /** Takes note that a dial was declined, and returns whether later transports should still be left untried. */
    boolean waitsForDecliner() {
        long now = context.control().now();
        declinedSince = OptionalLong.of(declinedSince.orElse(now));
        return now - declinedSince.getAsLong() < DECLINE_NANOS;
    }

    /** Takes note of an attempt that has not given this lane a link. */
    void onEnded(Attempt attempt) {
        if (!running.remove(attempt)) {
            return;
        }
        if (attempt == current) {
            advance();
        } else {
            schedule();
            reportIfUnanswered();
        }
    }

    void note(String failure) {
        failures.remove(failure);
        failures.add(failure);
        connection.noteFailure(String.join("; ", failures));
    }

    /** Begins anew the round that is running, if one is. */
    void restart() {
        if (isDialling()) {
            stop();
            request();
        }
    }

    /** Ends the round and its attempt, and queues no other. */
    void stop() {
        resting = askedPeer = askedByPeer = metOtherNode = false;
        declinedSince = OptionalLong.empty();
        nextRound.cancel();
        endRound();
        connectBacks = 0;
        searchWait = 0;
        searchAt = context.control().now();
        running.forEach(Attempt::abandon);
        running.clear();
    }

    private boolean isDialling() {
        return inRound || !running.isEmpty();
    }

    private void startRound() {
        if (inRound || !lane.canDial()) {
            return;
        }
        lane.queues().forEach(SendQueue::sampleOldestAge); // A peer that is down has no heartbeats to do it.
        if (roundsOwed > 0) {
            roundsOwed--;
        } else if (!keepTrying && !askedByPeer && lane.retireIfIdle()) {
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
        if (!connection.isIdentified() && connection.lanes.any(other -> other != lane && other.dialer.isDialling())) {
            schedule();
            return;
        }
        inRound = true;
        askedByPeer = false;
        chooseTargets();
        advance();
    }

    /** Where other nodes answer, the peer is sought ever more rarely, since each dial costs them a handshake. */
    private void chooseTargets() {
        long now = context.control().now();
        boolean search = now - searchAt >= 0 || connection.isProvisional() || isConnectingBack();
        Set<NodeAddress> chosen = new LinkedHashSet<>();
        if (search || !(metOtherNode && connection.isDown() && lane.retireIfIdle())) {
            for (NodeAddress target : connection.targets.addresses()) {
                Connection holder = connection.endpoint.addresses.holderOf(target);
                if (search || holder == null || holder == connection || holder.isDown()) {
                    chosen.add(target);
                }
            }
        }
        // There may be more of these than the targets have room for.
        AddressTable.heldBy(connection).stream()
                .filter(binding -> !binding.backlog.isEmpty() && !Names.isSynthetic(binding.address))
                .forEach(binding -> chosen.add(binding.address));
        untried.addAll(chosen);
        if (search) {
            searchWait = Math.min(MOST_SEARCH_WAIT_NANOS, Math.max(STAGGER_NANOS, 2 * searchWait));
            searchAt = now + searchWait;
        }
    }

    private void advance() {
        current = null;
        stagger.cancel();
        for (Attempt next; (next = candidates.poll()) != null; ) {
            if (makeRoomFor(next) && next.dial()) {
                running.add(next);
                current = next;
                long alone = connection.awaitsReplacement() ? SHORT_STAGGER_NANOS : STAGGER_NANOS;
                next.startedAt = context.control().now();
                staggerAt = next.startedAt + alone;
                stagger.queueAfter(alone);
                return;
            }
        }
        NodeAddress target = untried.poll();
        if (target == null) {
            endRound();
            schedule();
            reportIfUnanswered();
        } else {
            int asked = round;
            context.resolve(target, found -> onResolved(asked, target, found));
        }
    }

    /**
     * Returns whether an attempt may begin. One that hangs may be bound for a host that has since been replaced, so a
     * second may run beside it, and is itself replaced in each round. At a kernel, a second dial would undo the first.
     */
    private boolean makeRoomFor(Attempt next) {
        if (!connection.awaitsReplacement() && running.stream().anyMatch(next::hasSameEnd)) {
            return false;
        }
        List<Attempt> same = running.stream()
                .filter(other -> other.target.equals(next.target) && other.hasSameEnd(next))
                .toList();
        if (same.stream().anyMatch(other -> context.control().now() - other.startedAt < STAGGER_NANOS)) {
            return false;
        }
        if (same.size() > 1 || running.size() == MOST_ATTEMPTS) {
            Attempt displaced = same.size() > 1 ? same.get(1) : running.get(0);
            running.remove(displaced);
            displaced.abandon();
        }
        return true;
    }

    private void onStagger() {
        if (current != null && context.control().now() - staggerAt >= 0) {
            advance();
        }
    }

    private void reportIfUnanswered() {
        if (!isDialling() && !askedByPeer && !lane.isUp()) {
            connectBacks = 0;
            connection.onUnanswered();
        }
    }

    private void onResolved(int asked, NodeAddress target, List<InetAddress> found) {
        Binding binding = connection.endpoint.addresses.find(target);
        if (asked == round && binding != null) {
            binding.onResolved(found);
        }
        // Whatever settles who holds the address may end this connection, and with it the round.
        if (asked != round) {
            return;
        }
        List<InetAddress> reachable =
                found.stream().filter(connection.endpoint::canReach).toList();
        for (InetAddress address : reachable) {
            boolean met = KernelPeer.answerForKnown(connection, target, address);
            if (asked != round) {
                return;
            }
            if (!met) {
                candidates.add(new Attempt(lane, target, address, transportsTo(address)));
            }
        }
        if (reachable.isEmpty()) {
            note("the host name " + target.host()
                    + (found.isEmpty() ? " does not resolve" : " has no address of our family"));
        }
        advance();
    }

    private List<Transport> transportsTo(InetAddress address) {
        return connection.targets.order(connection.endpoint.transports, address).stream()
                .filter(transport -> !isConnectingBack() || transport.kind() == connectBackOn)
                .toList();
    }

    private void endRound() {
        inRound = false;
        round++;
        current = null;
        stagger.cancel();
        untried.clear();
        candidates.clear();
        failures.clear();
    }
}
