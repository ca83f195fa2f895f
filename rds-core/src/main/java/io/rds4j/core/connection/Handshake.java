package io.rds4j.core.connection;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.DeclinedException;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.SecretException;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.ProtocolViolation;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a link from its first byte to a connection, and then passes its events to the dialect. Under the protocol lock.
 *
 * <p>Between our nodes there are three steps: the dialler's hello, the acceptor's hello, the dialler's confirmation.
 * Neither side changes its history before it knows that the other is there now, so an abandoned dial that is read late
 * does no harm. Any other first frame proves a kernel. Silence proves nothing. Each frame has passed the
 * {@link SecretCheck} first.
 */
final class Handshake implements LinkHandler {
    private static final Logger LOG = LoggerFactory.getLogger(Handshake.class);
    private static final long CONNECT_SECONDS = 5;
    private static final long GREETING_SECONDS = 10;
    private static final long POSTPONE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int SILENT_WAITS = (int) (TimeUnit.SECONDS.toNanos(GREETING_SECONDS) / POSTPONE_NANOS);
    private static final int MAX_REASON_CHARS = 1000;
    private static final String ACCEPTED_END = "accepted";
    private static final String DIALLED_END = "dialled";

    private final Endpoint endpoint;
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
    private Successors.@Nullable Waiting waiting;
    private @Nullable Dialect dialect;

    /**
     * An acceptor's answer that awaits confirmation.
     *
     * @param duel whether we had no link that the peer was known to have too, so that both may be dialling at once
     */
    private record Offer(Connection connection, Hello hello, long epoch, boolean duel) {}

    private Handshake(Endpoint endpoint, @Nullable Attempt dialled) {
        this.endpoint = endpoint;
        this.context = endpoint.context;
        this.dialled = dialled;
        secretCheck = new SecretCheck(this, endpoint, dialled);
        timer = context.reactor().newWork(this::onTimer);
    }

    static Handshake dial(Attempt attempt, Transport transport) throws IOException {
        Handshake handshake = new Handshake(attempt.lane.connection.endpoint, attempt);
        handshake.link = transport.connect(
                attempt.address, attempt.target.nodePort(), attempt.lane.id.typeOfService(), handshake);
        handshake.allow(CONNECT_SECONDS);
        return handshake;
    }

    static Handshake accept(Endpoint endpoint, Link link) {
        Handshake handshake = new Handshake(endpoint, null);
        handshake.link = link;
        handshake.allow(GREETING_SECONDS);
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
        return TransportSecret.of(context);
    }

    @Override
    public boolean isGreeted() {
        return dialect != null;
    }

    @Override
    public void onConnected() {
        connected = true;
        if (dialled != null) {
            greet(dialled.lane, SILENT_WAITS);
        }
    }

    /**
     * Sends our hello, unless we only connect back. A kernel speaks first, and nothing else is wanted then. Also, a
     * program that closed on an unread hello would reset the stream, as a kernel does when it should be dialled again.
     */
    private void greet(Lane lane, int waitsLeft) {
        if (!lane.dialer.isConnectingBack()) {
            allow(GREETING_SECONDS);
            write(endpoint.hello(0, 0, lane.id, Hello.ACCEPTED)::put);
        } else if (waitsLeft > 0) {
            postpone(() -> greet(lane, waitsLeft - 1));
        } else {
            fail("no kernel spoke within " + GREETING_SECONDS + " s", false);
        }
    }

    @Override
    public void onFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (dialect != null) {
            dialect.onFrame(buffer, at);
            return;
        }
        try {
            onGreetingFrame(buffer, at);
        } catch (OutOfMemoryError full) {
            context.reactor().onStepFailed();
            throw full;
        }
    }

    private void onGreetingFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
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
            allow(GREETING_SECONDS);
            onKernel(buffer, at);
        } else if (dialled == null) {
            onHello(Hello.read(buffer, at));
        } else {
            onAnswer(dialled.lane, Hello.read(buffer, at));
        }
    }

    @Override
    public @Nullable ByteBuffer divert(ByteBuffer buffer, int at, int present) throws ProtocolViolation {
        return dialect == null ? null : dialect.carrier.divert(buffer, at, present);
    }

    @Override
    public void onFramesEnd() {
        heard = true;
        if (dialect != null) {
            dialect.onFramesEnd();
        }
    }

    @Override
    public void onWritable() {
        if (dialect != null) {
            dialect.path.transmitter.transmit();
        }
    }

    @Override
    public void onClosed(IOException cause) {
        stopWaiting(); // The kernel will not send again what has come.
        boolean violation = report(cause);
        if (dialect != null) {
            dialect.lane.onLinkFailed(describe(cause), violation);
            return;
        }
        if (ended && cause instanceof UnexpectedFailure) {
            endpoint.manager.repair(); // It failed while it was becoming a lane's link, so a lane may have it.
            link().close(false);
            return;
        }
        if (dialled != null && cause instanceof DeclinedException) {
            dialled.onDeclined();
        } else if (dialled != null && !heard && isReset(cause)) {
            dialled.lane.dialer.onReset();
        }
        if (dialled == null
                && connected
                && !heard
                && link().kind() == TransportKind.TCP
                && link().peerCertificate() == null) {
            endpoint.onEmptyStream(link().localAddress(), link().remoteAddress());
        }
        fail(describe(cause), false);
    }

    /** The JDK has a subclass for each way in which a connection is never made. */
    private static boolean isReset(IOException cause) {
        return cause.getClass() == SocketException.class;
    }

    /** Counts and logs an end that somebody should look into, and returns whether it was one. */
    private boolean report(IOException cause) {
        String what = "Dropped the " + link().kind() + " link with "
                + link().remoteAddress().getHostAddress();
        if (cause instanceof UnexpectedFailure) {
            endpoint.manager.error(what, Objects.requireNonNull(cause.getCause()));
        } else if (cause instanceof SecretException refusal) {
            SecretCheck.report(endpoint, link().remoteAddress(), refusal.failure());
        } else if (cause instanceof ProtocolViolation || cause instanceof SSLException) {
            context.counters()
                    .increment(cause instanceof SSLException ? Counter.TLS_FAILURES : Counter.PROTOCOL_ERRORS);
            endpoint.manager.warn(what, describe(cause));
        } else {
            return false;
        }
        return true;
    }

    /** Returns why the peer's certificate does not bear out its hello, or null if it does or the link has no TLS. */
    private @Nullable String unproved(Hello hello) {
        Certificate certificate = Certificate.of(link());
        String problem =
                certificate == null ? null : certificate.unproved(hello, dialled == null ? null : dialled.target);
        if (problem == null) {
            return null;
        }
        SSLException cause = new SSLException(problem);
        report(cause);
        return describe(cause);
    }

    /** Makes room for a newer link. */
    void displace() {
        fail("too many links were greeting at once", false);
    }

    /** Ends an unfinished handshake and tells nobody. */
    void abandon() {
        finish();
        link().close(false);
    }

    void onHello(Hello hello) {
        if (unproved(hello) != null) {
            refuse(hello, Hello.NOT_CERTIFIED);
        } else if (!hello.lane().exists()) {
            refuse(hello, Hello.NO_SUCH_PATH);
        } else if (checksClaim(hello)) {
            postpone(() -> answer(hello)); // Until that dial is done, so that its datagrams come from the address.
        } else if (endpoint.awaitsFirstSocket()) {
            postpone(() -> answer(hello)); // What the peer has queued would find no port yet.
        } else {
            answer(hello);
        }
    }

    /** Returns whether a newcomer advertises an address that another peer holds, and may lose by a dial. */
    private boolean checksClaim(Hello hello) {
        NodeAddress advertised = Greeting.of(hello, 0, link()).advertised();
        Binding binding = advertised == null ? null : endpoint.addresses.find(advertised);
        Connection known = endpoint.peers.named(hello.name());
        return binding != null
                && !endpoint.isClosing()
                && (known == null || !(binding.isHeldBy(known) || known.epochs.isWith(hello.incarnation())))
                && binding.checkClaim(hello.lane());
    }

    private void answer(Hello hello) {
        Connection connection = endpoint.peers.identify(endpoint.nameOf(hello, ACCEPTED_END), false);
        if (connection == null) {
            refuse(hello, Hello.TOO_MANY_PEERS);
            return;
        }
        long epoch = connection.epochs.oursFor(hello.incarnation());
        long echo = connection.epochs.theirsFor(hello.incarnation());
        Lane lane = connection.lanes.find(hello.lane());
        offer = new Offer(connection, hello, epoch, lane == null || !lane.isProved());
        // Its key is still to come, so for now it is taken to have the epoch that we know.
        int verdict = connection.lanes.hasRoomFor(hello.lane())
                ? connection.judge(Greeting.of(hello, echo, link()))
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
        Greeting peer = Greeting.of(hello, hello.epoch(), link());
        Connection connection = claim(endpoint.nameOf(hello, DIALLED_END), peer);
        if (connection == null) {
            return;
        }
        long key = connection.epochs.keyFor(hello.incarnation());
        write(out -> Control.put(out, Control.CONFIRM, 2).putLong(key).putLong(hello.epoch()));
        if (!ended) {
            establish(connection, peer);
        }
    }

    private void onConfirmation(Offer made, ByteBuffer buffer, int at) throws ProtocolViolation {
        if (!Control.matches(buffer, at, Control.CONFIRM)) {
            throw new ProtocolViolation("a hello was not followed by its confirmation");
        }
        Greeting greeting = Greeting.of(made.hello(), Epochs.of(Control.field(buffer, at, 0)), link());
        if (Control.field(buffer, at, 1) != made.epoch()) {
            throw new ProtocolViolation("a confirmation echoes an epoch that was not offered");
        }
        Connection connection = made.connection();
        UUID peer = made.hello().incarnation();
        Lane lane = connection.lanes.find(made.hello().lane());
        if (!connection.name().equals(endpoint.nameOf(made.hello(), ACCEPTED_END))
                || connection.epochs.oursFor(peer) != made.epoch()
                || !connection.lanes.hasRoomFor(made.hello().lane())
                || connection.judge(greeting) != Hello.ACCEPTED) {
            fail("the connection changed during the handshake", false);
        } else if (made.duel()
                && lane != null
                && lane.isUpByOurDial()
                && connection.epochs.isWith(peer)
                && context.incarnation().compareTo(peer) < 0) {
            // Both sides see both links, and both keep the one that the lower incarnation dialled.
            abandon();
        } else {
            establish(connection, greeting);
        }
    }

    private void onKernel(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (link().peerCertificate() != null) {
            throw new ProtocolViolation("the first frame over TLS is not a hello");
        }
        Greeting peer = Greeting.ofKernel(kernelAddress(), link());
        Connection connection = claimKernel(peer);
        if (connection == null) {
            return;
        }
        Lane replaced = connection.lanes.find(peer.lane());
        if (replaced != null && replaced.successors.mustWait()) {
            link().setReading(false);
            waiting = replaced.successors.add(this);
            waiting.keep(buffer, at);
        } else {
            establish(connection, peer).onFrame(buffer, at);
        }
    }

    /** Makes a kernel's stream that has waited the link, and handles the frames that it has kept. */
    void takeOver(List<ByteBuffer> frames) {
        waiting = null;
        Greeting peer = Greeting.ofKernel(kernelAddress(), link());
        Connection connection = claimKernel(peer);
        if (connection == null) {
            return;
        }
        link().setReading(true); // Before the throttle has its say.
        KernelTcpDialect established = (KernelTcpDialect) establish(connection, peer);
        established.onTookOver();
        try {
            for (ByteBuffer frame : frames) {
                established.onFrame(frame, 0);
            }
            established.onFramesEnd();
        } catch (ProtocolViolation violation) {
            onClosed(violation);
        }
    }

    /** Ends the links that are ahead of this stream, if it waits. */
    private void stopWaiting() {
        for (int ahead = 0; waiting != null && ahead < Successors.MOST; ahead++) {
            waiting.owner().endLink();
        }
    }

    private NodeAddress kernelAddress() {
        int nodePort = dialled == null ? NodeAddress.DEFAULT_NODE_PORT : dialled.target.nodePort();
        return Names.kernel(link().remoteAddress(), nodePort, link().localAddress());
    }

    private @Nullable Connection claimKernel(Greeting peer) {
        return claim(endpoint.peers.kernelName(kernelAddress(), link().kind()), peer);
    }

    /** Finds the connection that this link is for. If there is none, or it needs no link, the handshake ends. */
    private @Nullable Connection claim(String name, Greeting peer) {
        Connection seeker = dialled == null ? null : dialled.lane.connection;
        Connection known = endpoint.peers.named(name);
        if (dialled != null && seeker != known && !mayHold(dialled.target, known, peer)) {
            fail(dialled.onOtherNode(name), false);
            return null;
        }
        Connection connection = endpoint.peers.identify(name, seeker != null && seeker.isProvisional());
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

    private boolean mayHold(NodeAddress target, @Nullable Connection known, Greeting peer) {
        Binding binding = endpoint.addresses.find(target);
        return binding == null || binding.passesTo(known, peer.advertised(), peer.isKernel());
    }

    private Dialect establish(Connection connection, Greeting peer) {
        finish();
        if (dialled != null) {
            dialled.onAnswered(connection);
        }
        Dialect established = connection.establish(link(), dialled, peer);
        established.secret = secretCheck.proved();
        dialect = established;
        if (dialled != null) {
            dialled.end(connection);
        }
        return established;
    }

    void write(Consumer<ByteBuffer> frame) {
        writeUnsealed(frame.andThen(secretCheck::seal));
    }

    void writeUnsealed(Consumer<ByteBuffer> frame) {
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

    /** Holds our hello back for a moment. */
    private void postpone(Runnable greeting) {
        postponed = greeting;
        allowNanos(POSTPONE_NANOS);
    }

    private void allow(long seconds) {
        allowNanos(TimeUnit.SECONDS.toNanos(seconds));
    }

    private void allowNanos(long nanos) {
        deadline = context.reactor().now() + nanos;
        timer.cancel();
        timer.queueAfter(nanos);
    }

    private void onTimer() {
        if (ended || context.reactor().now() - deadline < 0) {
            return;
        }
        Runnable greeting = postponed;
        if (greeting != null) {
            postponed = null;
            allow(GREETING_SECONDS);
            greeting.run();
        } else {
            stopWaiting();
            fail(
                    connected
                            ? "no greeting within " + GREETING_SECONDS + " s"
                            : "no answer within " + CONNECT_SECONDS + " s",
                    false);
        }
    }

    void fail(String reason, boolean graceful) {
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
        endpoint.doorway.onEnded(this, link().remoteAddress());
    }

    Link link() {
        return Objects.requireNonNull(link);
    }
}
