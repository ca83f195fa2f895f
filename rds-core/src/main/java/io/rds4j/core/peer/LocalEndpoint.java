package io.rds4j.core.peer;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.identity.Names;
import io.rds4j.core.receive.Ports;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One local address of a node: its identity, its transports and its peers. Under the control lock. */
public final class LocalEndpoint {
    private static final long STARTING_NANOS = TimeUnit.SECONDS.toNanos(1);

    final ConnectionManager manager;
    final Context context;
    final String name;
    final NodeAddress address;
    final Ports ports;
    final List<Transport> transports;
    final PeerTable peers = new PeerTable(this);
    final AddressTable addresses;
    final PendingHandshakes handshakes = new PendingHandshakes(this);
    final Counters unreadCounters = new Counters();

    private final Identity identity;
    private long startedAt;
    private boolean started;
    private boolean closing;

    /**
     * A node's identity on one local address.
     *
     * @param advertised what peers should dial, or null if the node only dials
     * @param bound the local address, perhaps a wildcard
     * @param aliases every address that means this one, without a look-up
     */
    public record Identity(String name, @Nullable NodeAddress advertised, InetAddress bound, Set<NodeAddress> aliases) {
        /** Returns the address at which peers see this node. */
        public NodeAddress address() {
            return advertised == null ? Names.synthetic(name) : advertised;
        }
    }

    LocalEndpoint(ConnectionManager manager, Identity identity, List<Transport> transports, Ports ports) {
        this.manager = manager;
        this.identity = identity;
        this.transports = transports;
        this.ports = ports;
        context = manager.context;
        name = identity.name();
        address = identity.address();
        addresses = new AddressTable(this);
    }

    void start() throws RdsException {
        if (listens()) {
            for (Transport transport : transports) {
                transport.listen(handshakes);
            }
        }
        started = true;
        startedAt = context.control().now();
        for (Connection connection : peers.all()) {
            connection.restartOutage();
            connection.lanes.all().forEach(lane -> lane.dialer.schedule());
        }
    }

    boolean listens() {
        return identity.advertised() != null;
    }

    /** Returns whether a link that this node dialled at a node port leads directly to this endpoint's listener. */
    boolean listensAtEndOf(Link link, int nodePort) {
        InetAddress remote = link.remoteAddress();
        return listens()
                && remote.equals(bound().isAnyLocalAddress() ? link.localAddress() : bound())
                && transports.stream().anyMatch(transport -> transport.nodePort() == nodePort);
    }

    boolean isStarted() {
        return started;
    }

    /** Returns whether the node has just started and has no socket. Its program is probably about to bind one. */
    boolean awaitsFirstSocket() {
        return context.control().now() - startedAt < STARTING_NANOS && ports.isEmpty();
    }

    void beginClosing() {
        closing = true;
        peers.all().forEach(connection -> connection.lanes.all().forEach(Lane::sayGoodbye));
    }

    boolean isClosing() {
        return closing;
    }

    void destroy() {
        started = false;
        handshakes.abandonAll();
        peers.all().forEach(connection -> connection.destroy(Delivery.CANCELLED));
    }

    boolean hasAlias(NodeAddress candidate) {
        return identity.aliases().contains(candidate);
    }

    InetAddress bound() {
        return identity.bound();
    }

    boolean canReach(InetAddress remote) {
        return canReach(remote instanceof Inet6Address);
    }

    boolean canReach(boolean ipv6) {
        return identity.bound().isAnyLocalAddress() || (identity.bound() instanceof Inet6Address) == ipv6;
    }

    Hello hello(long epoch, long echo, LaneId lane, int verdict) {
        Hello hello = new Hello(
                context.incarnation(),
                epoch,
                echo,
                lane,
                verdict,
                name,
                identity.advertised(),
                context.policy().features());
        return context.policy().keyring().isEmpty() ? hello : hello.withSecret();
    }

    /** Returns the peer's name. If we dialled ourselves by an unknown alias, each end of the link gets its own. */
    String nameOf(Hello hello, String end) {
        boolean self = hello.incarnation().equals(context.incarnation())
                && hello.name().equals(name);
        return self ? name + " (" + end + ")" : hello.name();
    }
}
