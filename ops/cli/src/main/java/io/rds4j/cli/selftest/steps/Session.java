package io.rds4j.cli.selftest.steps;

import io.rds4j.Datagram;
import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.Region;
import io.rds4j.RemoteBuffer;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One side's session with its peer. Both sides run the same steps in lockstep, so each knows what the next datagram
 * must be. The side that dialled is the leader, and it alone decides when time is up. Failures are reported on a second
 * port, so that they cannot be mistaken for data.
 */
public final class Session {
    /** Ports that a service is unlikely to use, in case the peer is an unrelated node. */
    static final int FOLLOWER_PORT = 19;

    static final int LEADER_PORT = 21;

    public static final Duration FAILURE_CHECK = Duration.ofMillis(100);
    public static final Duration NOTIFY_TIMEOUT = Duration.ofSeconds(2);

    /** Sent in place of a failure's reason when this side is stopped. */
    private static final String STOPPED = "stopped";

    private static final int MAX_FAILURE_CHARS = 400;
    private static final long NUMBER_TAG = 0x7264_7334_6a2d_6e72L;

    public final RdsNode node;
    final RdsSocket socket;
    public final boolean leads;
    public final Duration stallTimeout;

    private final RdsSocket failures;
    private final ByteBuffer arrival = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
    private final ByteBuffer peersFailure = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
    private volatile @Nullable RdsAddress peer;
    private @Nullable String reportedReason;
    private int payloadsSent;
    private int payloadsReceived;

    /** Binds its ports on a node that is not yet started. The timeout limits each wait. */
    public Session(RdsNode node, boolean leads, Duration stallTimeout) throws RdsException {
        this.node = node;
        this.leads = leads;
        this.stallTimeout = stallTimeout;
        int port = leads ? LEADER_PORT : FOLLOWER_PORT;
        socket = node.bind(port);
        failures = node.bind(port + 1);
        socket.setReceiveTimeout(FAILURE_CHECK);
        socket.setSendTimeout(stallTimeout);
        failures.setSendTimeout(FAILURE_CHECK);
        payloadsSent = leads ? 0 : 30_000;
        payloadsReceived = leads ? 30_000 : 0;
    }

    /** From now on, datagrams from any other source are ignored. */
    void pairWith(RdsAddress source) {
        peer = source;
    }

    public RdsAddress peer() {
        RdsAddress other = peer;
        if (other == null) {
            throw new IllegalStateException("there is no peer yet");
        }
        return other;
    }

    /** Returns whether this side acts, in the leader's turn and then in the follower's. */
    List<Boolean> turns() {
        return List.of(leads, !leads);
    }

    void send(ByteBuffer datagram) throws IOException {
        try {
            socket.send(datagram, peer());
        } catch (RdsTimeoutException late) {
            checkPeer();
            throw stalled("the peer took no datagram");
        }
    }

    /** Returns the peer's next datagram, which is valid until the next call. */
    ByteBuffer receive() throws IOException {
        Deadline deadline = Deadline.after(stallTimeout);
        while (!deadline.hasPassed()) {
            try {
                if (socket.receive(arrival.clear()).equals(peer)) {
                    return arrival.flip();
                }
            } catch (RdsTimeoutException quiet) {
                checkPeer();
            }
        }
        throw stalled("nothing came from the peer");
    }

    /** Returns a datagram from anyone, if one comes soon. */
    Optional<Datagram> poll() throws RdsException {
        try {
            return Optional.of(socket.receive());
        } catch (RdsTimeoutException quiet) {
            return Optional.empty();
        }
    }

    /** Sends the next payload. Each differs from those around it, so a loss, a repeat or a swap shows as wrong data. */
    void sendPayload(int size) throws IOException {
        send(Payloads.of(payloadsSent++, size));
    }

    void receivePayload(int size) throws IOException {
        checkPayload(receive(), size);
    }

    void checkPayload(ByteBuffer datagram, int size) throws StepFailure {
        Payloads.check("a datagram", Payloads.of(payloadsReceived++, size), datagram);
    }

    void sendNumber(long number) throws IOException {
        send(ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(number)
                .putLong(number ^ NUMBER_TAG)
                .flip());
    }

    long receiveNumber() throws IOException {
        ByteBuffer datagram = receive();
        if (datagram.remaining() != 2 * Long.BYTES
                || (datagram.getLong(0) ^ datagram.getLong(Long.BYTES)) != NUMBER_TAG) {
            throw new StepFailure("wrong data: a datagram of " + Terminal.number(datagram.remaining())
                    + " bytes is corrupt or out of its turn");
        }
        return datagram.getLong(0);
    }

    /** Gives the peer a number, and returns the peer's. */
    public long exchange(long number) throws IOException {
        sendNumber(number);
        return receiveNumber();
    }

    /** A barrier: returns when the peer has reached the same point. */
    public void sync() throws IOException {
        exchange(0);
    }

    /** Returns the leader's number on both sides. */
    long leaderValue(long number) throws IOException {
        long peers = exchange(number);
        return leads ? number : peers;
    }

    /** Returns whether the leader's deadline is still ahead, so both sides get the same answer. */
    boolean hasTime(Deadline deadline) throws IOException {
        return leaderValue(deadline.hasPassed() ? 0 : 1) == 1;
    }

    /** Offers a region, and returns the one that the peer offers. */
    public RemoteBuffer exchange(Region region) throws IOException {
        return socket.remote(peer(), new RdmaCookie(exchange(region.cookie().value())));
    }

    /** Throws if the peer has reported a failure, or has stopped. */
    void checkPeer() throws IOException {
        String reason = peersReason();
        if (reason != null) {
            throw new StepFailure(reason.equals(STOPPED) ? "the peer stopped" : "the peer reports: " + reason);
        }
    }

    /** Returns whether the peer has said that it was stopped. Any thread may ask. */
    public boolean hasPeerStopped() {
        try {
            return STOPPED.equals(peersReason());
        } catch (RdsException closed) {
            return false;
        }
    }

    private synchronized @Nullable String peersReason() throws RdsException {
        RdsAddress other = peer;
        if (reportedReason == null && other != null) {
            RdsAddress source = failures.tryReceive(peersFailure.clear());
            if (source != null && source.node().equals(other.node())) {
                reportedReason = Terminal.shorten(
                        StandardCharsets.UTF_8.decode(peersFailure.flip()).toString(), MAX_FAILURE_CHARS);
            }
        }
        return reportedReason;
    }

    /** Tells the peer that this side stops without a failure. Any thread may call it. */
    public void notifyStopped() {
        notifyFailure(STOPPED);
    }

    /** Tells the peer why this side gives up, if the link still allows. */
    public void notifyFailure(String reason) {
        RdsAddress other = peer;
        if (other == null) {
            return;
        }
        NodeAddress to = other.node();
        try {
            failures.send(reason.getBytes(StandardCharsets.UTF_8), to.port(other.port() + 1));
            failures.drain(NOTIFY_TIMEOUT);
        } catch (RdsException unsent) {
            // The peer will find that this side has fallen silent.
        }
    }

    StepFailure stalled(String what) {
        return new StepFailure("stalled: " + what + " for " + stallTimeout.toSeconds() + " s" + lastLinkFailure());
    }

    /** Returns a message suffix with the last link failure, or "" if there was none. */
    public String lastLinkFailure() {
        return node.peers().stream()
                .map(PeerStatus::lastFailure)
                .flatMap(Optional::stream)
                .findFirst()
                .map(reason -> "; the last link ended with: " + reason)
                .orElse("");
    }
}
