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
 * One side's conversation with the other. Both run the same steps in step, so each knows what the next datagram must be.
 * The side that dialled leads, and alone decides when time is up. A failure is told on a second port, where it cannot be
 * taken for data.
 */
public final class Session {
    /** Not ports that a service is likely to have, in case the peer is some other node. */
    static final int FOLLOWER_PORT = 19;

    static final int LEADER_PORT = 21;

    public static final Duration FAILURE_CHECK = Duration.ofMillis(100);
    public static final Duration TELLING_TIME = Duration.ofSeconds(2);

    /** It goes in place of a failure's reason. */
    private static final String STOPPED = "stopped";

    private static final int MAX_FAILURE_CHARS = 400;
    private static final long NUMBER_TAG = 0x7264_7334_6a2d_6e72L;

    public final RdsNode node;
    final RdsSocket socket;
    public final boolean leads;
    public final Duration patience;

    private final RdsSocket failures;
    private final ByteBuffer arrival = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
    private final ByteBuffer peersFailure = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
    private volatile @Nullable RdsAddress peer;
    private @Nullable String heard;
    private int payloadsSent;
    private int payloadsReceived;

    /** Binds its ports on a node that is not yet started. Patience is the longest wait for any one thing. */
    public Session(RdsNode node, boolean leads, Duration patience) throws RdsException {
        this.node = node;
        this.leads = leads;
        this.patience = patience;
        int port = leads ? LEADER_PORT : FOLLOWER_PORT;
        socket = node.bind(port);
        failures = node.bind(port + 1);
        socket.setReceiveTimeout(FAILURE_CHECK);
        socket.setSendTimeout(patience);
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
        Deadline deadline = Deadline.after(patience);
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

    void checkPayload(ByteBuffer datagram, int size) throws Finding {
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
            throw new Finding("wrong data: a datagram of " + Terminal.number(datagram.remaining())
                    + " bytes is corrupt or out of its turn");
        }
        return datagram.getLong(0);
    }

    /** Gives the peer a number, and returns the peer's. */
    public long exchange(long number) throws IOException {
        sendNumber(number);
        return receiveNumber();
    }

    /** Returns when the peer has got as far. */
    public void sync() throws IOException {
        exchange(0);
    }

    /** Returns the leader's number on both sides. */
    long leaders(long number) throws IOException {
        long peers = exchange(number);
        return leads ? number : peers;
    }

    /** Returns the same on both sides. */
    boolean hasTime(Deadline deadline) throws IOException {
        return leaders(deadline.hasPassed() ? 0 : 1) == 1;
    }

    /** Offers a region, and returns the one that the peer offers. */
    public RemoteBuffer exchange(Region region) throws IOException {
        return socket.remote(peer(), new RdmaCookie(exchange(region.cookie().value())));
    }

    /** Throws if the peer has told of a failure, or has stopped. */
    void checkPeer() throws IOException {
        String reason = peersReason();
        if (reason != null) {
            throw new Finding(reason.equals(STOPPED) ? "the peer stopped" : "the peer reports: " + reason);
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
        if (heard == null && other != null) {
            RdsAddress source = failures.tryReceive(peersFailure.clear());
            if (source != null && source.node().equals(other.node())) {
                heard = Terminal.shorten(
                        StandardCharsets.UTF_8.decode(peersFailure.flip()).toString(), MAX_FAILURE_CHARS);
            }
        }
        return heard;
    }

    /** Tells the peer that this side ends with nothing wrong. Any thread may call it. */
    public void tellStopped() {
        tellFailure(STOPPED);
    }

    /** Tells the peer why this side gives up, if the link still allows. */
    public void tellFailure(String reason) {
        RdsAddress other = peer;
        if (other == null) {
            return;
        }
        NodeAddress to = other.node();
        try {
            failures.send(reason.getBytes(StandardCharsets.UTF_8), to.port(other.port() + 1));
            failures.drain(TELLING_TIME);
        } catch (RdsException unsent) {
            // The peer will find that this side has fallen silent.
        }
    }

    Finding stalled(String what) {
        return new Finding("stalled: " + what + " for " + patience.toSeconds() + " s" + lastLinkFailure());
    }

    /** Returns the end of a sentence, which is empty if no link has failed. */
    public String lastLinkFailure() {
        return node.peers().stream()
                .map(PeerStatus::lastFailure)
                .flatMap(Optional::stream)
                .findFirst()
                .map(reason -> "; the last link ended with: " + reason)
                .orElse("");
    }
}
