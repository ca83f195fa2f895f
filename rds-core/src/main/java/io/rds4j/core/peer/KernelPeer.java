package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.dialect.KernelTcpDialect;
import io.rds4j.core.dialect.KernelVerbsDialect;
import io.rds4j.core.dialect.LaneParts;
import io.rds4j.core.identity.Names;
import io.rds4j.core.identity.PeerHello;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.LaneId;
import io.rds4j.core.wire.ProtocolViolation;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How a kernel is recognised and named, and the rules for one as a peer. A kernel sends no hello, so its address is its name.
 * Under the control lock.
 */
final class KernelPeer extends PeerRules {
    /** The placeholder incarnation of every kernel. Kernels have neither incarnations nor epochs. */
    private static final UUID INCARNATION = new UUID(0, 0);

    /** A kernel has separate sequence numbers for each transport, so this peer can use only this transport. */
    private final TransportKind transport;

    private KernelPeer(TransportKind transport) {
        this.transport = transport;
    }

    @Override
    boolean isKernel() {
        return true;
    }

    @Override
    Dialect newDialect(Connection peer, Link link, LaneParts lane, PeerHello hello) {
        return isOnStream()
                ? new KernelTcpDialect(link, lane, peer.context.random())
                : new KernelVerbsDialect(link, lane);
    }

    @Override
    boolean mayUse(TransportKind kind) {
        return kind == transport;
    }

    @Override
    LaneId fit(LaneId wanted) {
        return wanted.towardsKernel(transport);
    }

    @Override
    boolean lacksRdma() {
        return isOnStream();
    }

    /** A second dial would cancel the first. */
    @Override
    boolean allowsSecondDial() {
        return false;
    }

    @Override
    boolean confirmsGoodbye() {
        return false;
    }

    /** An rds4j node may replace the kernel's RDS on the same host. */
    @Override
    boolean yieldsToOwnHost() {
        return true;
    }

    /** A kernel keeps a connection for each transport, and takes replies on either. */
    @Override
    boolean isSamePartyAs(PeerRules other) {
        return other instanceof KernelPeer;
    }

    private boolean isOnStream() {
        return transport == TransportKind.TCP;
    }

    /** Returns whether a lane's link is a kernel's TCP stream, which must be fully acked before it is replaced. */
    static boolean hasStream(Lane lane) {
        return lane.isUp() && lane.connection.rules instanceof KernelPeer kernel && kernel.isOnStream();
    }

    /** Handles a link's first frame that is not a hello, which means that the peer is a kernel. */
    static void onFirstFrame(Handshake handshake, ByteBuffer buffer, int at) throws ProtocolViolation {
        if (handshake.link().peerCertificate() != null) {
            throw new ProtocolViolation("the first frame over TLS is not a hello");
        }
        Connection connection = claim(handshake);
        if (connection == null) {
            return;
        }
        Lane replaced = connection.lanes.find(hello(handshake).lane());
        if (replaced != null && replaced.waitingStreams.mustWait()) {
            handshake.waitIn(replaced.waitingStreams).keep(buffer, at);
        } else {
            establish(handshake, connection).onFrame(buffer, at);
        }
    }

    /** Makes a waiting stream the link of its lane, and handles the frames that were kept for it. */
    static void takeOver(Handshake handshake, List<ByteBuffer> frames) {
        Connection connection = claim(handshake);
        if (connection == null) {
            return;
        }
        handshake.link().setReading(true); // First, since establish() may stop reading again for the throttle.
        Dialect dialect = establish(handshake, connection);
        dialect.onTookOver();
        try {
            for (ByteBuffer frame : frames) {
                dialect.onFrame(frame, 0);
            }
            dialect.onFramesEnd();
        } catch (ProtocolViolation violation) {
            dialect.onClosed(violation);
        }
    }

    /** Handles an accepted link that closed empty. From a kernel with the higher address, that asks for a dial. */
    static void onEmptyLink(LocalEndpoint endpoint, Link link) {
        KernelPeer rules = new KernelPeer(link.kind());
        InetAddress local = link.localAddress();
        InetAddress remote = link.remoteAddress();
        if (!rules.isOnStream()
                || link.peerCertificate() != null
                || endpoint.transports.stream().noneMatch(transport -> Names.isKernelPort(transport.nodePort()))
                || endpoint.isClosing()
                || !endpoint.context.policy().needsNoProof(remote)
                || Arrays.compareUnsigned(local.getAddress(), remote.getAddress()) >= 0) {
            return;
        }
        NodeAddress address = Names.kernel(remote, NodeAddress.DEFAULT_NODE_PORT, local);
        Connection connection = endpoint.addresses.findOrAdd(address).findOrAddConnection();
        if (connection != null && !connection.rules.mayUse(link.kind())) {
            connection = endpoint.peers.identify(name(endpoint, address, link.kind()), false);
            if (connection != null) {
                connection.rules = rules;
            }
        }
        if (connection == null) {
            return;
        }
        connection.targets.prefer(
                link.kind()); // A link on another transport would not carry what the kernel has to send.
        connection.targets.add(address);
        Dialer dialer = connection.lanes.findOrAdd(LaneId.FIRST).dialer;
        if (connection.rules instanceof KernelPeer && connection.isIdentified()) {
            dialer.request();
            dialer.hurry();
        } else {
            dialer.connectBack(link.kind());
        }
    }

    /**
     * If a known kernel has this IP address, treats it as having answered the dial, and returns whether it did. A
     * kernel with the lower address resets our dials and connects back, so no dial's handshake would ever identify it.
     */
    static boolean answerForKnown(Connection dialler, NodeAddress target, InetAddress address) {
        LocalEndpoint endpoint = dialler.endpoint;
        Connection known = endpoint.peers.named(
                Names.kernel(address, target.nodePort(), endpoint.bound()).toString());
        if (known == null
                || !(known.rules instanceof KernelPeer)
                || known == dialler
                || (dialler.rules instanceof KernelPeer && target.isLiteral())) {
            return false;
        }
        boolean unheld = dialler.isProvisional() && endpoint.addresses.holderOf(target) == null;
        if (known.isPresent() || unheld) {
            endpoint.addresses.onAnswer(target, address, known);
        }
        return known.isPresent() || unheld;
    }

    private static @Nullable Connection claim(Handshake handshake) {
        TransportKind kind = handshake.link().kind();
        return handshake.claim(
                name(handshake.endpoint, address(handshake), kind), hello(handshake), new KernelPeer(kind));
    }

    private static Dialect establish(Handshake handshake, Connection connection) {
        return handshake.establish(
                connection, hello(handshake), new KernelPeer(handshake.link().kind()));
    }

    /** A kernel keeps a connection for each transport, so it may be two peers at once. */
    private static String name(LocalEndpoint endpoint, NodeAddress address, TransportKind kind) {
        Connection first = endpoint.peers.named(address.toString());
        return first == null || first.rules.mayUse(kind) ? address.toString() : address + " over " + kind;
    }

    /** Returns a substitute for the hello that a kernel does not send. */
    private static PeerHello hello(Handshake handshake) {
        Link link = handshake.link();
        return new PeerHello(
                INCARNATION, 0, new LaneId(link.typeOfService(), 0), address(handshake), 0, link.remoteAddress(), null);
    }

    private static NodeAddress address(Handshake handshake) {
        NodeAddress dialled = handshake.dialledAddress();
        Link link = handshake.link();
        return Names.kernel(
                link.remoteAddress(),
                dialled == null ? NodeAddress.DEFAULT_NODE_PORT : dialled.nodePort(),
                link.localAddress());
    }
}
