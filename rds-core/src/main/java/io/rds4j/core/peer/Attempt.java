package io.rds4j.core.peer;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.core.identity.Policy;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.UnexpectedFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One try at one IP address of a target, on each transport in turn. Under the control lock. */
final class Attempt {
    final Lane lane;
    final NodeAddress target;
    final InetAddress address;

    /** When the dial on the first transport began. */
    long startedAt;

    private final ArrayDeque<Transport> untried;
    private @Nullable Handshake handshake;
    private @Nullable Transport current;

    /** The rank of the most preferred transport that has failed. {@link #failure} names it and the reason. */
    private int failedRank = Integer.MAX_VALUE;

    private @Nullable String failure;

    Attempt(Lane lane, NodeAddress target, InetAddress address, List<Transport> transports) {
        this.lane = lane;
        this.target = target;
        this.address = address;
        untried = new ArrayDeque<>(transports);
    }

    /** Returns whether this attempt dials the IP address and the node port of an address. */
    boolean isAt(NodeAddress other) {
        return other.equals(target)
                || (other.isLiteral() && other.equals(new NodeAddress(address.getHostAddress(), target.nodePort())));
    }

    boolean hasSameEnd(Attempt other) {
        return address.equals(other.address) && target.nodePort() == other.target.nodePort();
    }

    /** Dials on the next transport, and returns false if none is left. */
    boolean dial() {
        Context context = lane.connection.context;
        for (Transport transport; (transport = untried.poll()) != null; ) {
            // Checked on each dial, since another lane may have found meanwhile that the peer is a kernel.
            if (!lane.connection.rules.mayUse(transport.kind())) {
                continue;
            }
            current = transport;
            try {
                if (!context.policy().allows(address)) {
                    context.counters().increment(Counter.FORBIDDEN_LINKS);
                    throw new IOException(Policy.NOT_ALLOWED);
                }
                handshake = Handshake.dial(this, transport);
                return true;
            } catch (IOException | RuntimeException | OutOfMemoryError | InternalError failure) {
                // Rethrowing would leave the round running with no attempt, and no timer to end it.
                if (!(failure instanceof IOException)) {
                    lane.connection.endpoint.manager.error("Cannot dial " + target, failure);
                }
                context.counters().increment(Counter.FAILED_ATTEMPTS);
                note(Handshake.describe(UnexpectedFailure.wrap(failure)));
            }
        }
        return false;
    }

    /** Called when the dial was declined. {@link #onFailed} follows. */
    void onDeclined() {
        if (lane.dialer.waitsForDecliner()) {
            untried.clear();
        }
    }

    void onFailed(String reason) {
        handshake = null;
        note(reason);
        if (!dial()) {
            lane.dialer.onEnded(this);
        }
    }

    /** Called when a peer has answered, perhaps not the one that was dialled for. {@link #end} follows. */
    void onAnswered(Connection peer) {
        handshake = null;
        peer.targets.onReached(target, kind(), failedRank < rank() ? failure : null);
    }

    /** Continues the round, unless the answer has stopped it. */
    void end(Connection peer) {
        if (peer != lane.connection && lane.canDial()) {
            note(onOtherNode(peer.name()));
        }
        lane.dialer.onEnded(this);
    }

    /** Called when a node other than the wanted peer has answered. Returns the attempt's failure reason. */
    String onOtherNode(String name) {
        lane.dialer.onOtherNode();
        return "the node there is now " + name + ", not " + lane.connection.name();
    }

    void abandon() {
        if (handshake != null) {
            handshake.abandon();
            handshake = null;
        }
    }

    private void note(String reason) {
        if (rank() < failedRank) {
            failedRank = rank();
            failure = (kind() == TransportKind.IB ? "RDMA" : kind()) + " failed: " + reason;
        }
        lane.dialer.note(kind() + " to " + target + ": " + reason);
    }

    private TransportKind kind() {
        return Objects.requireNonNull(current).kind();
    }

    private int rank() {
        return lane.connection.endpoint.transports.indexOf(current);
    }
}
