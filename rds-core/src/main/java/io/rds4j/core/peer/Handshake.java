package io.rds4j.core.peer;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.identity.CertifiedNames;
import io.rds4j.core.identity.Epochs;
import io.rds4j.core.identity.PeerHello;
import io.rds4j.core.identity.SecretCheck;
import io.rds4j.core.identity.TransportSecret;
import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.DeclinedException;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.SecretFailure;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.ProtocolViolation;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a link from its first byte to a connection, whose dialect then becomes the link's handler. Under the control
 * lock.
 *
 * <p>Between rds4j nodes there are three steps: the dialler's hello, the acceptor's hello, the dialler's confirmation.
 * Neither side changes its epochs before it knows that the other is live, so an abandoned dial that is read late does
 * no harm. Any other first frame means a kernel, but silence does not. Each frame passes the {@link SecretCheck} first.
 */
final class Handshake implements LinkHandler, SecretCheck.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(Handshake.class);
    private static final long CONNECT_SECONDS = 5;
    private static final long HANDSHAKE_SECONDS = 10;
    private static final long POSTPONE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int SILENT_WAITS = (int) (TimeUnit.SECONDS.toNanos(HANDSHAKE_SECONDS) / POSTPONE_NANOS);
    private static final int MAX_REASON_CHARS = 1000;
    private static final String ACCEPTED_END = "accepted";
    private static final String DIALLED_END = "dialled";

    final LocalEndpoint endpoint;
    private final Context context;

    /** The attempt that made this link, or null if it was accepted. */
    private final @Nullable Attempt dialled;

    private final SecretCheck secretCheck;
    private final WorkQueue.Work timer;
    private @Nullable Link link;
    private long deadline;
    private boolean connected;
    private boolean heard;
    private boolean ended;
    private @Nullable Runnable postponed;
    private @Nullable Offer offer;
    /** The connection that the peer's name led to. */
    private @Nullable Connection claimed;

    private KernelStreamQueue.@Nullable Waiting waiting;
    private @Nullable LaneLink established;

    /**
     * An acceptor's answer that awaits confirmation.
     *
     * @param simultaneous whether the lane had no confirmed link, so that both sides may be dialling at once
     */
    private record Offer(Connection connection, Hello hello, long epoch, boolean simultaneous) {}

    private Handshake(LocalEndpoint endpoint, @Nullable Attempt dialled) {
        this.endpoint = endpoint;
        this.context = endpoint.context;
        this.dialled = dialled;
        secretCheck = new SecretCheck(this, context.policy(), context.random(), dialled != null);
        timer = context.control().newWork(this::onTimer);
    }

    static Handshake dial(Attempt attempt, Transport transport) throws IOException {
        Handshake handshake = new Handshake(attempt.lane.connection.endpoint, attempt);
        handshake.link = transport.connect(
                attempt.address, attempt.target.nodePort(), attempt.lane.id.typeOfService(), handshake);
        handshake.setTimeoutSeconds(CONNECT_SECONDS);
        return handshake;
    }

    static Handshake accept(LocalEndpoint endpoint, Link link) {
        Handshake handshake = new Handshake(endpoint, null);
        handshake.link = link;
        handshake.setTimeoutSeconds(HANDSHAKE_SECONDS);
        return handshake;
    }

    /** Returns one short line, even if the message quotes a peer, as those of TLS may. */
    static String describe(IOException failure) {
        String text = Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
        text = Hello.printable(text.length() > MAX_REASON_CHARS ? text.substring(0, MAX_REASON_CHARS) : text);
        return failure instanceof SSLException ? "TLS: " + text : text;
    }

    @Override
    public @Nullable ClusterSecret secret() {
        return TransportSecret.of(context.policy(), context.random());
    }

    @Override
    public boolean isEstablished() {
        return false;
    }

    @Override
    public void onConnected() {
        connected = true;
        if (dialled != null) {
            sendHello(dialled.lane, SILENT_WAITS);
        }
    }

    /**
     * Sends our hello, except on a connect-back dial. There only a kernel is wanted, and a kernel speaks first. Also, a
     * program that closed on an unread hello would reset the stream, and so look like a kernel that wants another dial.
     */
    private void sendHello(Lane lane, int waitsLeft) {
        if (!lane.dialer.isConnectingBack()) {
            setTimeoutSeconds(HANDSHAKE_SECONDS);
            write(endpoint.hello(0, 0, lane.id, Hello.ACCEPTED)::put);
        } else if (waitsLeft > 0) {
            postpone(() -> sendHello(lane, waitsLeft - 1));
        } else {
            fail("no kernel spoke within " + HANDSHAKE_SECONDS + " s", false);
        }
    }

    @Override
    public void onFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
        try {
            onHandshakeFrame(buffer, at);
        } catch (OutOfMemoryError full) {
            context.loops().onStepFailed();
            throw full;
        }
    }

    private void onHandshakeFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (waiting != null) {
            waiting.keep(buffer, at);
        } else if (postponed != null && (dialled == null || Hello.matches(buffer, at))) {
            throw new ProtocolViolation("a frame came before our hello");
        } else if (secretCheck.passes(buffer, at)) {
            onCheckedFrame(buffer, at);
        }
    }

    private void onCheckedFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (offer != null) {
            onConfirmation(offer, buffer, at);
        } else if (!Hello.matches(buffer, at)) {
            postponed = null;
            setTimeoutSeconds(HANDSHAKE_SECONDS);
            KernelPeer.onFirstFrame(this, buffer, at);
        } else if (dialled == null) {
            onHello(Hello.read(buffer, at));
        } else {
            onAnswer(dialled.lane, Hello.read(buffer, at));
        }
    }

    @Override
    public void onFramesEnd() {
        heard = true;
    }

    @Override
    public void onWritable() {}

    @Override
    public void onClosed(IOException cause) {
        stopWaiting(); // A kernel will not retransmit the frames that we have kept.
        if (established != null) {
            established.onClosed(cause);
            return;
        }
        endpoint.manager.report(link(), cause);
        if (ended && cause instanceof UnexpectedFailure) {
            endpoint.manager.repair(); // The failure was in establish(), so a lane may hold this link.
            link().close(false);
            return;
        }
        if (dialled != null && cause instanceof DeclinedException) {
            dialled.onDeclined();
        } else if (dialled != null && !heard && isReset(cause)) {
            dialled.lane.dialer.onReset();
        }
        if (dialled == null && connected && !heard) {
            KernelPeer.onEmptyLink(endpoint, link());
        }
        fail(describe(cause), false);
    }

    /** A plain SocketException is a reset, since the JDK throws a subclass for each failure to connect. */
    private static boolean isReset(IOException cause) {
        return cause.getClass() == SocketException.class;
    }

    /** Returns why the peer's certificate does not match its hello, or null if it does or the link has no TLS. */
    private @Nullable String unproved(Hello hello) {
        CertifiedNames certificate = CertifiedNames.of(link());
        String problem = certificate == null ? null : certificate.unproved(hello, dialledAddress());
        if (problem == null) {
            return null;
        }
        SSLException cause = new SSLException(problem);
        endpoint.manager.report(link(), cause);
        return describe(cause);
    }

    /** Makes room for a newer link. */
    void displace() {
        fail("too many handshakes were pending", false);
    }

    /** Ends an unfinished handshake without reporting a failure. */
    void abandon() {
        finish();
        link().close(false);
    }

    /**
     * Detects a reflection attack: a host that we dial could dial us back, relay our two ends' proofs of the secret,
     * and then take over the link. So without TLS, a node links to itself only at an address that it listens on.
     */
    @Override
    public boolean isReflected(Hello answer) {
        return answer.incarnation().equals(context.incarnation())
                && link().peerCertificate() == null
                && !endpoint.manager.listensAtEndOf(
                        link(), Objects.requireNonNull(dialled).target.nodePort());
    }

    @Override
    public void refuse(SecretFailure failure, @Nullable Hello hello) {
        endpoint.manager.report(link().remoteAddress(), failure);
        if (hello != null) {
            writeUnsealed(hello::put);
        }
        fail(failure.reason(), hello != null);
    }

    @Override
    public void onHello(Hello hello) {
        if (unproved(hello) != null) {
            refuse(hello, Hello.NOT_CERTIFIED);
        } else if (!hello.lane().exists()) {
            refuse(hello, Hello.NO_SUCH_PATH);
        } else if (checksClaim(hello)) {
            postpone(() -> answer(hello)); // Let the probe decide the peer's source address first.
        } else if (endpoint.awaitsFirstSocket()) {
            postpone(() -> answer(hello)); // The peer's queued datagrams would find no bound port yet.
        } else {
            answer(hello);
        }
    }

    /** Starts a probe if a new peer advertises an address that its holder may lose. Returns whether it did. */
    private boolean checksClaim(Hello hello) {
        NodeAddress advertised = PeerHello.of(hello, 0, link()).advertised();
        Binding binding = advertised == null ? null : endpoint.addresses.find(advertised);
        Connection known = endpoint.peers.named(hello.name());
        return binding != null
                && !endpoint.isClosing()
                && (known == null || !(binding.isHeldBy(known) || known.epochs.isWith(hello.incarnation())))
                && binding.checkClaim(hello.lane());
    }

    private void answer(Hello hello) {
        Connection connection = endpoint.peers.identify(endpoint.nameOf(hello, ACCEPTED_END), false);
        claimed = connection;
        if (connection == null) {
            refuse(hello, Hello.TOO_MANY_PEERS);
            return;
        }
        long epoch = connection.epochs.oursFor(hello.incarnation());
        long echo = connection.epochs.theirsFor(hello.incarnation());
        Lane lane = connection.lanes.find(hello.lane());
        offer = new Offer(connection, hello, epoch, lane == null || !lane.isProved());
        // The dialler's key comes with its confirmation, so assume for now that its epoch is unchanged.
        int verdict = connection.lanes.hasRoomFor(hello.lane())
                ? connection.judge(PeerHello.of(hello, echo, link()))
                : Hello.NO_SUCH_PATH;
        if (verdict == Hello.ACCEPTED) {
            write(endpoint.hello(epoch, echo, hello.lane(), verdict)::put);
        } else {
            refuse(hello, verdict);
        }
    }

    private void refuse(Hello hello, int verdict) {
        write(endpoint.hello(0, 0, hello.lane(), verdict)::put);
        fail("refused " + hello.name() + ": " + Hello.refusal(verdict), true);
    }

    private void onAnswer(Lane lane, Hello hello) throws ProtocolViolation {
        if (hello.verdict() != Hello.ACCEPTED) {
            String reason = "it refused " + endpoint.name + ": " + Hello.refusal(hello.verdict());
            fail(reason, false);
            return;
        }
        if (!hello.lane().equals(lane.id)) {
            throw new ProtocolViolation("a hello answers for another path or type of service than was asked for");
        }
        String unproved = unproved(hello);
        if (unproved != null) {
            fail(unproved, false);
            return;
        }
        PeerHello peer = PeerHello.of(hello, hello.epoch(), link());
        Connection connection = claim(endpoint.nameOf(hello, DIALLED_END), peer, PeerRules.RDS4J);
        if (connection == null) {
            return;
        }
        long key = connection.epochs.keyFor(hello.incarnation());
        write(out -> Control.put(out, Control.CONFIRM, 2).putLong(key).putLong(hello.epoch()));
        if (!ended) {
            establish(connection, peer, PeerRules.RDS4J);
        }
    }

    private void onConfirmation(Offer made, ByteBuffer buffer, int at) throws ProtocolViolation {
        if (!Control.matches(buffer, at, Control.CONFIRM)) {
            throw new ProtocolViolation("a hello was not followed by its confirmation");
        }
        PeerHello confirmed = PeerHello.of(made.hello(), Epochs.of(Control.field(buffer, at, 0)), link());
        if (Control.field(buffer, at, 1) != made.epoch()) {
            throw new ProtocolViolation("a confirmation echoes an epoch that was not offered");
        }
        Connection connection = made.connection();
        UUID peer = made.hello().incarnation();
        Lane lane = connection.lanes.find(made.hello().lane());
        if (!connection.name().equals(endpoint.nameOf(made.hello(), ACCEPTED_END))
                || connection.epochs.oursFor(peer) != made.epoch()
                || !connection.lanes.hasRoomFor(made.hello().lane())
                || connection.judge(confirmed) != Hello.ACCEPTED) {
            fail("the connection changed during the handshake", false);
        } else if (made.simultaneous()
                && lane != null
                && lane.isUpByOurDial()
                && connection.epochs.isWith(peer)
                && context.incarnation().compareTo(peer) < 0) {
            // Simultaneous connect: both sides keep the link that the lower incarnation dialled.
            abandon();
        } else {
            establish(connection, confirmed, PeerRules.RDS4J);
        }
    }

    /** Stops reading the link until the links ahead of it have ended. */
    KernelStreamQueue.Waiting waitIn(KernelStreamQueue queue) {
        link().setReading(false);
        waiting = queue.add(this);
        return waiting;
    }

    void onWaitOver() {
        waiting = null;
    }

    /** If this stream waits in a {@link KernelStreamQueue}, ends the links that are ahead of it. */
    private void stopWaiting() {
        for (int ahead = 0; waiting != null && ahead < KernelStreamQueue.MOST; ahead++) {
            waiting.owner().endLink();
        }
    }

    /** Returns null if the link was accepted. */
    @Nullable
    NodeAddress dialledAddress() {
        return dialled == null ? null : dialled.target;
    }

    /** Finds the connection that this link is for. If there is none, or it needs no link, the handshake ends. */
    @Nullable
    Connection claim(String name, PeerHello peer, PeerRules rules) {
        Connection seeker = dialled == null ? null : dialled.lane.connection;
        Connection known = endpoint.peers.named(name);
        if (dialled != null && seeker != known && !mayHold(dialled.target, known, peer, rules)) {
            fail(dialled.onOtherNode(name), false);
            return null;
        }
        Connection connection = endpoint.peers.identify(name, seeker != null && seeker.isProvisional());
        claimed = connection;
        if (ended) { // Making room has forgotten the peer that this link was dialled for.
            endpoint.peers.review(Objects.requireNonNull(connection));
            return null;
        }
        int verdict = connection == null ? Hello.TOO_MANY_PEERS : connection.judge(peer);
        if (connection == null || verdict != Hello.ACCEPTED) {
            fail("we refused " + name + ": " + Hello.refusal(verdict), false);
            return null;
        }
        Lane lane = connection.lanes.find(peer.lane());
        boolean linked = lane != null && lane.isUp() && connection.epochs.isWith(peer.incarnation(), peer.epoch());
        if (dialled != null && seeker != connection && linked) {
            dialled.abandon();
            if (connection.isPresent()) {
                endpoint.addresses.onAnswer(dialled.target, dialled.address, connection);
            }
            dialled.end(connection);
            return null;
        }
        return connection;
    }

    private boolean mayHold(NodeAddress target, @Nullable Connection known, PeerHello peer, PeerRules rules) {
        Binding binding = endpoint.addresses.find(target);
        return binding == null || binding.passesTo(known, peer.advertised(), rules);
    }

    Dialect establish(Connection connection, PeerHello peer, PeerRules rules) {
        finish();
        if (dialled != null) {
            dialled.onAnswered(connection);
            dialled.lane.dialer.onAnswered();
        }
        LaneLink made = connection.establish(link(), dialled, peer, rules);
        made.secret = secretCheck.proved();
        established = made;
        link().setHandler(made.dialect);
        if (dialled != null) {
            dialled.end(connection);
        }
        return made.dialect;
    }

    @Override
    public void write(Consumer<ByteBuffer> frame) {
        writeUnsealed(frame.andThen(secretCheck::seal));
    }

    private void writeUnsealed(Consumer<ByteBuffer> frame) {
        Chunk chunk = context.memory().pool().take(Hello.MAX_WRITTEN_BYTES);
        ByteBuffer out = chunk.view(0, chunk.capacity());
        frame.accept(out);
        link().write(out.flip());
        boolean whole = !out.hasRemaining();
        context.memory().pool().release(chunk);
        if (!whole) {
            fail("the link broke during the handshake", false);
        }
    }

    /** Delays sending our hello by {@link #POSTPONE_NANOS}. */
    private void postpone(Runnable step) {
        postponed = step;
        setTimeoutNanos(POSTPONE_NANOS);
    }

    private void setTimeoutSeconds(long seconds) {
        setTimeoutNanos(TimeUnit.SECONDS.toNanos(seconds));
    }

    private void setTimeoutNanos(long nanos) {
        deadline = context.control().now() + nanos;
        timer.cancel();
        timer.queueAfter(nanos);
    }

    private void onTimer() {
        if (ended || context.control().now() - deadline < 0) {
            return;
        }
        Runnable step = postponed;
        if (step != null) {
            postponed = null;
            setTimeoutSeconds(HANDSHAKE_SECONDS);
            step.run();
        } else {
            stopWaiting();
            fail(
                    connected
                            ? "no hello within " + HANDSHAKE_SECONDS + " s"
                            : "no answer within " + CONNECT_SECONDS + " s",
                    false);
        }
    }

    private void fail(String reason, boolean graceful) {
        if (ended) {
            return;
        }
        finish();
        link().close(graceful);
        context.counters().increment(Counter.FAILED_ATTEMPTS);
        if (dialled == null) {
            LOG.debug("A link from {} failed: {}", link().remoteAddress().getHostAddress(), reason);
        } else {
            dialled.onFailed(reason);
        }
    }

    private void finish() {
        ended = true;
        timer.cancel();
        if (waiting != null) {
            waiting.owner().remove(this);
            waiting = null;
        }
        if (claimed != null) {
            endpoint.peers.review(claimed);
        }
        endpoint.handshakes.onEnded(this, link().remoteAddress());
    }

    @Override
    public Link link() {
        return Objects.requireNonNull(link);
    }
}
