package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.Backoff;
import io.rds4j.core.concurrent.RetryPacer;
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
 * Gets a lane a link. A round tries each address that our sockets have used for the peer, each IP address that it
 * resolves to, and each transport, in turn. A slow {@link Attempt} keeps running beside the next, so that a dead host
 * does not hide a live one. Rounds are spaced by a {@link Backoff}, and those that only repeat a failed one also wait for
 * the node's {@link RetryPacer}. Under the control lock.
 */
final class Dialer {
    /** How many rounds a new route gets even if nothing is queued. They last a few seconds. */
    private static final int ROUNDS_ON_REQUEST = 12;

    /** The side that accepted the last link lets the other dial first, since that direction is known to work. */
    private static final long ACCEPTOR_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /**
     * For this long, a peer that declines is redialled on the same transport, since a kernel would stay on a fallback.
     * A kernel declines while it is dialling us, and may take 5 seconds each to resolve our address and the route.
     */
    private static final long DECLINE_NANOS = TimeUnit.SECONDS.toNanos(15);

    /** How long an attempt runs alone, as in RFC 8305. */
    private static final long STAGGER_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** The stagger while the peer is down, when dials to several of its addresses may all hang. */
    private static final long SHORT_STAGGER_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
    /** The longest back-off between dials for a peer at an address that another live node now holds. */
    private static final long MOST_SEARCH_WAIT_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** A kernel refuses a dial that comes before it has finished closing the stream that asked for it. */
    private static final long CONNECT_BACK_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final int MOST_ATTEMPTS = 16;

    private final Lane lane;
    private final Connection connection;
    private final Context context;
    private final Backoff backoff;
    private final WorkQueue.Work nextRound;
    private final RetryPacer.Retrier retrier;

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

    /** Whether the next round may begin without asking the pacer. */
    private boolean cleared;

    private int roundsOwed;
    /** How many more connect-back dials an unidentified host gets, if it keeps resetting the stream. */
    private int connectBacks;

    private @Nullable TransportKind connectBackOn;
    private boolean keepTrying;
    private boolean resting = true;
    /** Whether another node has answered since the lane was last requested. */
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
        retrier = connection.endpoint.manager.redials.newRetrier(this::onTurn);
        stagger = context.control().newWork(this::onStagger);
        notBefore = searchAt = context.control().now();
    }

    /** Returns whether dialling has stopped because nothing needs the lane. */
    boolean isResting() {
        return resting;
    }

    /** Returns whether a round is running or scheduled. */
    boolean isTrying() {
        return isDialling() || nextRound.isPending() || retrier.isWaiting();
    }

    /** Notes that the lane is about to be used. */
    void request() {
        if (resting) {
            retrier.beginOutage();
        }
        resting = metOtherNode = false;
        connectBacks = 0;
        roundsOwed = ROUNDS_ON_REQUEST;
        skipPacer();
        schedule();
    }

    /** Schedules one round because the peer has asked for the lane. The peer asks again if the round fails. */
    void onAsked() {
        askedByPeer = lane.canDial();
        skipPacer();
        schedule();
    }

    /**
     * Answers what may be a kernel's connect-back request. A TCP health check looks the same, so an unidentified host
     * gets one dial, and another only if it resets that stream as a kernel does.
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

    /** Returns whether the only reason to dial is a connect-back request from an unidentified host. */
    boolean isConnectingBack() {
        return connectBacks > 0;
    }

    void onOtherNode() {
        metOtherNode = true;
    }

    /** Called when a dialled stream was accepted, and then reset before any byte arrived. */
    void onReset() {
        askedByPeer |= isConnectingBack() && --connectBacks > 0;
    }

    /** Cuts short the wait for the next round, since the peer is known to be there. */
    void hurry() {
        backoff.reset();
        nextRound.cancel();
        notBefore = context.control().now();
        retrier.beginOutage();
        skipPacer();
        schedule();
    }

    /** Called when one of its attempts has made a link. */
    void onAnswered() {
        retrier.onSuccess();
    }

    /** Stops redialling just to replace the last link. */
    void forgetLastLink() {
        keepTrying = false;
    }

    /** Queues a round, unless there is a link or a round already, or no way to the peer. */
    void schedule() {
        boolean reachable = !connection.targets.addresses().isEmpty() || connection.isUp();
        if (!inRound && !nextRound.isPending() && !retrier.isWaiting() && reachable && lane.canDial()) {
            nextRound.queueAfter(
                    Math.max(backoff.nextNanos(), notBefore - context.control().now()));
        }
    }

    /**
     * Starts over after a link has ended.
     *
     * @param redial whether to dial even with nothing to send, as the side that made the link does
     * @param worked whether the link worked, in which case the back-off is reset
     */
    void onLinkEnded(boolean redial, boolean worked) {
        keepTrying = redial;
        roundsOwed = 0;
        notBefore = context.control().now() + (redial ? 0 : ACCEPTOR_WAIT_NANOS);
        if (worked) {
            backoff.reset();
        }
        retrier.beginOutage();
        skipPacer();
        schedule();
    }

    /** Records a declined dial, and returns whether to skip the fallback transports for now. */
    boolean waitsForDecliner() {
        long now = context.control().now();
        declinedSince = OptionalLong.of(declinedSince.orElse(now));
        return now - declinedSince.getAsLong() < DECLINE_NANOS;
    }

    /** Called when an attempt has ended without giving this lane a link. */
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

    /** Restarts the running round, if there is one. */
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
        retrier.cancel();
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

    private void skipPacer() {
        retrier.cancel();
        cleared = true;
    }

    private void onTurn() {
        cleared = true;
        startRound();
    }

    private void startRound() {
        if (inRound || !lane.canDial()) {
            return;
        }
        lane.queues().forEach(SendQueue::sampleOldestAge); // Heartbeats do this only while the peer is up.
        if (roundsOwed == 0 && !keepTrying && !askedByPeer && lane.retireIfIdle()) {
            resting = true;
            backoff.reset();
            return;
        }
        cleared = cleared || askedByPeer || retrier.acquireOrWait();
        if (!cleared) {
            return;
        }
        roundsOwed = Math.max(0, roundsOwed - 1);
        // A peer that dialled another lane may be behind a NAT, so it gets the first try.
        if (!askedByPeer && connection.lanes.askToOpen(lane.id) && !askedPeer) {
            askedPeer = true;
            nextRound.queueAfter(ACCEPTOR_WAIT_NANOS);
            return;
        }
        cleared = false;
        // An unidentified peer may be a kernel, where a second dial would cancel the first.
        if (!connection.isIdentified() && connection.lanes.any(other -> other != lane && other.dialer.isDialling())) {
            schedule();
            return;
        }
        inRound = true;
        askedByPeer = false;
        chooseTargets();
        advance();
    }

    /** Backs off from addresses at which other nodes answer, since each dial costs those nodes a handshake. */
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
        // Also dial each held address with a backlog, since the bounded list of targets may have dropped it.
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
     * Returns whether an attempt may begin. A hung attempt may be dialling a host that has since been replaced, so a
     * second may run beside it, and is replaced each round. Not with a kernel, where a second dial cancels the first.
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
        // A change of the address's holder may end this connection, and with it the round.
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
