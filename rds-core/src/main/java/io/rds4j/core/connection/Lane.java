package io.rds4j.core.connection;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Budget;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.LaneId;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One of a connection's ordered streams, in both directions, and the link that carries it now. It is made when either
 * side first uses it, and its sequences outlive its links. Under the protocol lock.
 */
final class Lane {
    private static final int MOST_PATIENCE = 32;
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    final Connection connection;
    final LaneId id;
    final Path path;
    final Dialer dialer;
    final Successors successors = new Successors(this);
    private final Context context;
    private Inbound inbound;
    private @Nullable Dialect dialect;

    /** The first of the beats in a row that found something to send and no link. */
    private OptionalLong stuckSince = OptionalLong.empty();

    /** Whether the peer's present life has had a link here, and so needs our last acks. */
    private boolean used;

    private boolean goodbyeConfirmed;

    /**
     * Multiplies the silence allowed to a kernel. It is silent until our ping has come through behind the datagrams, so
     * on a slow link a fixed limit would never let an ack come.
     */
    private int patience = 1;

    // Of the current link.
    private boolean dialledByUs;
    private int silentBeats;

    Lane(Connection connection, LaneId id) {
        this.connection = connection;
        this.id = id;
        context = connection.context;
        path = new Path(context);
        inbound = new Inbound(connection);
        dialer = new Dialer(this);
    }

    Inbound inbound() {
        return inbound;
    }

    /** Returns the rules of the current link, or null if there is none. */
    @Nullable
    Dialect dialect() {
        return dialect;
    }

    boolean isUp() {
        return dialect != null;
    }

    boolean isUpWith(InetAddress remote) {
        return dialect != null && dialect.link.remoteAddress().equals(remote);
    }

    boolean isUpByOurDial() {
        return isUp() && dialledByUs;
    }

    /** Returns whether the peer has shown that it uses the current link too. */
    boolean isProved() {
        return dialect != null && dialect.heardFrom;
    }

    boolean canDial() {
        return !isUp() && !goodbyeConfirmed && connection.canDial();
    }

    /** Returns its own queue, and then the backlogs that would go behind it. */
    List<Path> queues() {
        return Stream.concat(
                        Stream.of(path),
                        connection.bindings.stream()
                                .filter(binding -> binding.hasBacklogFor(connection))
                                .flatMap(binding -> binding.backlog.pathsFor(this)))
                .toList();
    }

    /** Returns whether nothing needs the peer on this lane. If so, the next send has to announce itself. */
    boolean retireIfIdle() {
        return queues().stream().allMatch(Path::retireIfIdle);
    }

    /** Makes a link the current one. The lane has none. */
    void start(Dialect next, boolean byUs) {
        dialect = next;
        dialledByUs = byUs;
        silentBeats = 0;
        context.counters().add(Counter.RECONNECTS, used ? 1 : 0);
        used = true;
        context.counters().increment(Counter.CONNECTS);
    }

    /** Begins to write to the link that has just started. */
    void resume() {
        Dialect current = Objects.requireNonNull(dialect);
        path.transmitter.attach(current);
        path.linked = true;
        path.setLacksRdma(current.carrier == Carrier.NONE);
        path.transmitter.transmit();
    }

    /** Takes note that the peer has been reached on another lane, after an outage. */
    void onPeerUp(boolean hurry) {
        stuckSince = OptionalLong.empty();
        if (hurry) {
            dialer.hurry();
        } else {
            dialer.schedule();
        }
    }

    /** Lets go of the link and of all that concerned the peer's last life. */
    void onPeerRestarted() {
        stop(false);
        path.forgetTransmitted();
        path.setLacksRdma(connection.lacksRdma());
        inbound.refusals.clear();
        inbound = new Inbound(connection);
        used = false;
        dialer.forgetLastLink();
    }

    /** A kernel does not resend what has reached our host, so its link is read to the end before we drop it. */
    void readRemainingIfKernel() {
        if (dialect != null && !dialect.isOurs()) {
            dialect.link.readRemaining();
        }
    }

    /** Takes note of a read from the current link, even one that completed no frame. */
    void onHeard(long datagramBytes) {
        silentBeats = 0;
        if (datagramBytes > 0) {
            connection.endpoint.manager.throttle.onRead(connection);
        }
    }

    void answerPing(int port) {
        context.counters().increment(Counter.PINGS);
        // Peers that ping and never ack must not use up the memory of users' datagrams.
        Budget sending = context.memory().sending();
        if ((sending.used() > sending.limit() / 2 && !connection.pongs.isDrained())
                || path.flow(connection.pongs, port).offer(Payload.SINGLE, EMPTY.duplicate(), 0, Envelope.PLAIN)
                        != SendStatus.QUEUED) {
            context.counters().increment(Counter.DROPPED_PONGS);
        }
    }

    void onLinkFailed(String reason, boolean violation) {
        boolean proved = isProved();
        stop(false);
        connection.onLinkFailed(reason);
        // The next life of a peer that has closed can reach a node that only dials in no other way.
        dialer.onLinkEnded(
                dialledByUs && (!connection.hasLeft() || !connection.endpoint.listens()), proved && !violation);
        successors.onLinkFailed();
    }

    void failIfOn(Link link, String reason) {
        if (dialect != null && dialect.link.equals(link)) {
            onLinkFailed(reason, false);
        }
    }

    /** Runs at each heartbeat while the peer is up, on this lane or another. */
    void onBeat() {
        path.sightOldest();
        Dialect current = dialect;
        if (current == null) {
            expireIfStuck();
            return;
        }
        current.link.onBeat();
        if (path.lock.get(path.log::isEmpty)) {
            patience = 1;
        }
        if (current.link.isReading()) {
            silentBeats = current.answersChallenges() ? silentBeats + 1 : 0;
        } else {
            // One of ours waits for memory. That time counts as silence if nothing comes in a whole beat afterwards.
            silentBeats = current.isOurs() ? Math.min(silentBeats + 1, Policy.SILENT_BEATS - 1) : 0;
        }
        if (silentBeats > Policy.SILENT_BEATS * patience) {
            patience = current.isOurs() ? 1 : Math.min(MOST_PATIENCE, 2 * patience);
            readRemainingIfKernel();
            failIfOn(current.link, "the peer has fallen silent");
            connection.reportIfDown();
            return;
        }
        if (silentBeats > 1) {
            current.challenge(); // The peer's own heartbeats may be further apart than ours.
        }
        current.heartbeat();
    }

    /** The peer is not forgotten while another lane works, so this one keeps the forget time itself. */
    private void expireIfStuck() {
        long now = context.reactor().now();
        stuckSince = path.retireIfIdle() ? OptionalLong.empty() : OptionalLong.of(stuckSince.orElse(now));
        if (now - stuckSince.orElse(now) >= context.policy().forgetNanos()) {
            path.forgetTransmitted();
            path.giveUp(ports -> true, Delivery.EXPIRED);
            stuckSince = OptionalLong.empty();
        }
    }

    /** The peer's last ack on this lane has come. */
    void onGoodbye() {
        path.forgetTransmitted();
        connection.onGoodbye();
    }

    /** Starts our own goodbye. The link must not be closed here, since a dialect may be in the middle of a read. */
    void sayGoodbye() {
        if (dialect != null && !dialect.sayGoodbye()) {
            onGoodbyeConfirmed();
        }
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
        inbound.refusals.clear();
        path.destroy(unbegun);
    }

    /** Ends the link, if there is one, and starts no dial. */
    void stop(boolean graceful) {
        Dialect ending = dialect;
        if (ending == null) {
            return;
        }
        inbound.endRun();
        inbound.forgetSources();
        path.linked = false;
        path.transmitter.attach(null);
        ending.link.close(graceful);
        ending.carrier.close();
        path.setLacksRdma(connection.lacksRdma());
        dialect = null;
        stuckSince = OptionalLong.empty();
        context.counters().increment(Counter.DISCONNECTS);
        connection.onLinkStopped();
    }
}
