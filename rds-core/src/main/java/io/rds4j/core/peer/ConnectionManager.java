package io.rds4j.core.peer;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.RetryPacer;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.flow.Throttle;
import io.rds4j.core.identity.Keyring;
import io.rds4j.core.receive.Ports;
import io.rds4j.core.send.DepartedRoute;
import io.rds4j.core.send.Destination;
import io.rds4j.core.send.Flow;
import io.rds4j.core.send.Route;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.SecretException;
import io.rds4j.core.transport.SecretFailure;
import io.rds4j.core.transport.SocketServices.Reach;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.spi.Secret;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A node's connections, keyed by local address and peer. Public methods take the control lock, and are thread-safe. */
public final class ConnectionManager {
    private static final long LEAST_STALL_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long STALL_CHECK_NANOS_PER_PEER = TimeUnit.MICROSECONDS.toNanos(50);

    final Context context;
    final RetryPacer redials;
    final Throttle throttle;

    private final BriefLock lock;
    private final List<LocalEndpoint> endpoints = new CopyOnWriteArrayList<>();
    private final Set<Connection> linked = new LinkedHashSet<>();

    /** The lanes whose links take no credit, and so must hear of every port's congestion. */
    private final Set<Lane> mapped = new LinkedHashSet<>();

    private final FaultLog faults;
    private final WorkQueue.Work summarizeFaults;
    private final WorkQueue.Work heartbeat;
    private final WorkQueue.Work onCongestion;
    private final WorkQueue.Work onShutDown;
    private final WorkQueue.Work findStalledLanes;
    private final AtomicInteger stallChecksLeft = new AtomicInteger();
    private volatile long stallCheckNanos = LEAST_STALL_CHECK_NANOS;
    private final WaitQueue farewells = new WaitQueue();
    private final AtomicInteger farewellVersion = new AtomicInteger();

    public ConnectionManager(Context context) {
        this.context = context;
        lock = context.control().lock();
        redials = new RetryPacer(context.control()::now, context.control()::newWork);
        throttle = new Throttle(context.memory(), context.counters());
        faults = new FaultLog(LoggerFactory.getLogger(ConnectionManager.class), context.control()::now);
        summarizeFaults = context.control().newWork(this::summarizeFaults);
        heartbeat = context.control().newWork(this::heartbeat);
        onCongestion = context.control().newWork(this::onCongestion);
        onShutDown = context.control().newWork(() -> linked.forEach(ConnectionManager::transmitSoon));
        findStalledLanes = context.control().newWork(this::findStalledLanes);
        context.resources().shares().whenPressed(this::onPressure);
    }

    /** Adds a local address. Its transports are tried in the order given. */
    public LocalEndpoint addEndpoint(LocalEndpoint.Identity identity, List<Transport> transports, Ports ports) {
        LocalEndpoint endpoint = new LocalEndpoint(this, identity, transports, ports);
        ports.congestion().onChange(onCongestion::queue);
        ports.shutDown().onChange(onShutDown::queue);
        endpoints.add(endpoint);
        return endpoint;
    }

    /** Begins to accept and to dial. */
    public void start() throws RdsException {
        lock.lock();
        try {
            for (LocalEndpoint endpoint : endpoints) {
                if (!endpoint.isStarted()) {
                    endpoint.start();
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** Returns the sockets at an address if it is one of this node's. It takes no lock. */
    public @Nullable Ports localPorts(NodeAddress address) {
        for (LocalEndpoint endpoint : endpoints) {
            if (endpoint.hasAlias(address)) {
                return endpoint.ports;
            }
        }
        return null;
    }

    /** Returns the address that datagrams come from when the node at an alias sends them to a local address. */
    public NodeAddress sourceOf(LocalEndpoint local, NodeAddress alias) {
        for (LocalEndpoint endpoint : endpoints) {
            if (endpoint.hasAlias(alias)) {
                return endpoint.address;
            }
        }
        return lock.get(() -> {
            Connection connection = local.addresses.holderOf(alias);
            return connection == null ? alias : connection.address();
        });
    }

    /** Returns the route to another node, and starts dialling it if need be. */
    public Route route(LocalEndpoint from, Destination to) throws RdsException {
        lock.lock();
        try {
            if (to.account.isClosed()) {
                throw new RdsClosedException("the socket is closed");
            }
            NodeAddress node = to.address.node();
            if (from.peers.hasDeparted(node)) {
                return new DepartedRoute(context.counters(), to);
            }
            if (from.addresses.holderOf(node) == null
                    && node.isLiteral()
                    && !from.canReach(node.host().contains(":"))) {
                throw new RdsException(
                        Errno.EOPNOTSUPP, "cannot send between IPv4 and IPv6: from " + from.address + " to " + node);
            }
            Binding binding = from.addresses.findOrAdd(node);
            Connection connection = binding.findOrAddConnection();
            if (connection == null) {
                throw new RdsException(Errno.ENOBUFS, from.address + " already has " + PeerTable.MAX_PEERS + " peers");
            }
            return binding.route(connection, to);
        } finally {
            lock.unlock();
        }
    }

    /** Cancels an account's datagrams to one destination, and returns how many. */
    public long cancel(LocalEndpoint from, SendAccount account, RdsAddress to) {
        return lock.get(() -> {
            from.peers.onCancel(to.node());
            return flows(from, account, to).stream()
                    .mapToLong(flow -> flow.queue.giveUp(List.of(flow), Delivery.CANCELLED))
                    .sum();
        });
    }

    /** Returns the flows that hold what a socket has sent to a destination. Needs the control lock. */
    public List<Flow> flows(LocalEndpoint from, SendAccount account, RdsAddress to) {
        Binding binding = from.addresses.find(to.node());
        return binding == null ? List.of() : binding.flows(Flow.key(account.port(), to.port()));
    }

    public Reach reach(LocalEndpoint from, NodeAddress node) {
        return localPorts(node) != null
                ? Reach.UP
                : lock.get(() -> {
                    Binding binding = from.addresses.find(node);
                    Connection connection = binding == null ? null : binding.connection();
                    return connection != null
                            ? connection.reach()
                            : from.peers.hasDeparted(node) ? Reach.LEFT : Reach.NOBODY;
                });
    }

    /** Cancels everything that closed accounts have pending, with one pass over each send queue. */
    public void cancelAll(Collection<SendAccount> accounts) {
        lock.run(() -> {
            List<Flow> flows = accounts.stream()
                    .flatMap(account -> account.flows().stream())
                    .toList();
            Map<SendQueue, List<Flow>> busy = new LinkedHashMap<>();
            for (Flow flow : flows) {
                if (!flow.queue.flows.isIdle(flow)) {
                    busy.computeIfAbsent(flow.queue, queue -> new ArrayList<>()).add(flow);
                    endpoints.forEach(endpoint -> flow.addresses().forEach(endpoint.peers::onCancel));
                }
            }
            busy.forEach((queue, own) -> queue.giveUp(own, Delivery.CANCELLED));
            flows.forEach(flow -> flow.queue.flows.retireIfIdle(flow));
        });
    }

    public List<PeerStatus> peers() {
        List<PeerStatus> peers = new ArrayList<>();
        forEachInTurn(connection -> {
            if (connection.isListed()) {
                peers.add(connection.status());
            }
        });
        return List.copyOf(peers);
    }

    /** Sends a challenge on each link. The answer gives the round-trip time. */
    public void challengeLinks() {
        forEachInTurn(connection -> connection.lanes.forEachLink(Dialect::challenge));
    }

    /** Brings the node's counters up to date. */
    public void publishCounts() {
        forEachInTurn(connection ->
                connection.lanes.all().forEach(lane -> lane.queues().forEach(SendQueue::publishCounts)));
    }

    /** Locks once per connection, so that monitoring thousands of peers does not stop their traffic. */
    private void forEachInTurn(Consumer<Connection> action) {
        for (Connection connection : lock.get(() -> connections().toList())) {
            lock.run(() -> action.accept(connection));
        }
    }

    public int resetLinks() {
        return resetLinks(link -> true);
    }

    /** Replaces the cluster secrets, and resets links that proved a dropped one. Handshakes check the new ones. */
    public void rotateSecrets(List<Secret> next) {
        Keyring keyring = context.policy().keyring();
        lock.run(() -> {
            if (keyring.isEmpty()) {
                throw new IllegalStateException("the node was built without a cluster secret");
            }
            if (keyring.replace(next)) {
                resetLinks(link -> link.secret != null && !keyring.accepts(link.secret));
                endpoints.forEach(endpoint -> endpoint.transports.forEach(Transport::onSecretDropped));
            }
        });
    }

    private int resetLinks(Predicate<LaneLink> chosen) {
        return lock.get(() -> {
            List<Lane> up = linked.stream()
                    .flatMap(connection -> connection.lanes.all().stream())
                    .filter(lane -> lane.current() != null && chosen.test(lane.current()))
                    .toList();
            up.forEach(lane -> lane.withLink(Dialect::reset));
            return up.size();
        });
    }

    /** Resumes receiving from throttled peers if the receive queues have shrunk. */
    public void onMemoryLevelChange() {
        lock.run(throttle::review);
    }

    /** Restarts every link and handshake, so that none outlives the credentials that it began with. */
    public void restartLinks() {
        lock.run(() -> {
            endpoints.forEach(endpoint -> endpoint.handshakes.abandonAll());
            lanes().toList().forEach(lane -> lane.dialer.restart());
            resetLinks();
        });
    }

    /** Restarts links, dials and heartbeats after an OutOfMemoryError, which may have left them half updated. */
    public void repair() {
        lock.run(() -> {
            connections().toList().forEach(Connection::repair);
            restartLinks();
            lanes().toList().forEach(lane -> lane.dialer.schedule());
        });
    }

    /** Sends the last acks and a goodbye. */
    public void sayGoodbye() {
        lock.run(() -> endpoints.forEach(LocalEndpoint::beginClosing));
    }

    /** Returns whether every peer that should confirm our goodbye has. */
    public boolean isGoodbyeConfirmed() {
        return lock.get(() -> connections().noneMatch(Connection::owesConfirmation));
    }

    /** Waits for one peer at a time, so that a confirmation does not cost a scan of all. */
    public void awaitConfirmations(long deadline) {
        while (!isGoodbyeConfirmed()) {
            for (Connection connection : lock.get(() -> connections().toList())) {
                if (!awaitConfirmation(connection, deadline)) {
                    return;
                }
            }
        }
    }

    private boolean awaitConfirmation(Connection connection, long deadline) {
        while (true) {
            int seen = farewellVersion.get();
            if (!lock.get(connection::owesConfirmation)) {
                return true;
            }
            if (!farewells.awaitUninterruptibly(() -> farewellVersion.get() != seen, deadline)) {
                return false;
            }
        }
    }

    /** Ends every connection and handshake. No thread may poll the transports any more. */
    public void destroy(boolean graceful) {
        lock.run(() -> {
            lanes().forEach(lane -> lane.stop(graceful));
            endpoints.forEach(LocalEndpoint::destroy);
        });
        faults.summarize();
    }

    /** Logs a peer's fault. The log is rate-limited, since the peer may repeat the fault on each redial. */
    void warn(String what, @Nullable String reason) {
        faults.warn(what, reason);
        summarizeFaults.queueAfter(FaultLog.PERIOD_NANOS);
    }

    void error(String what, Throwable failure) {
        faults.error(what, failure);
        summarizeFaults.queueAfter(FaultLog.PERIOD_NANOS);
    }

    /** Counts and logs a link's end if its cause needs attention, and returns whether it does. */
    boolean report(Link link, IOException cause) {
        String what = "Dropped the " + link.kind() + " link with "
                + link.remoteAddress().getHostAddress();
        if (cause instanceof UnexpectedFailure) {
            error(what, Objects.requireNonNull(cause.getCause()));
        } else if (cause instanceof SecretException refusal) {
            report(link.remoteAddress(), refusal.failure());
        } else if (cause instanceof ProtocolViolation || cause instanceof SSLException) {
            context.counters()
                    .increment(cause instanceof SSLException ? Counter.TLS_FAILURES : Counter.PROTOCOL_ERRORS);
            warn(what, Handshake.describe(cause));
        } else {
            return false;
        }
        return true;
    }

    /** The message omits the transport and who dialled, so that all attempts with one peer count as one fault. */
    void report(InetAddress remote, SecretFailure failure) {
        context.counters().increment(Counter.SECRET_FAILURES);
        warn("No link with " + remote.getHostAddress(), failure.reason());
    }

    private void onCongestion() {
        mapped.forEach(lane -> lane.queue.transmitter.transmitSoon());
        throttle.review();
    }

    /** A stall shows only at a second look, by when a sender that is blocked asks for no more. */
    private void onPressure() {
        stallChecksLeft.lazySet(2);
        findStalledLanes.queueAfter(stallCheckNanos);
    }

    /** Heartbeats look too, but a frozen peer should not count against senders that are short of room until then. */
    private void findStalledLanes() {
        stallCheckNanos = Math.max(LEAST_STALL_CHECK_NANOS, linked.size() * STALL_CHECK_NANOS_PER_PEER);
        boolean suspect = false;
        for (Connection connection : linked) {
            List<Lane> lanes = connection.lanes.all();
            for (int i = 0; i < lanes.size(); i++) { // No iterator: steady traffic should make no garbage.
                suspect |= lanes.get(i).queue.checkProgress();
            }
        }
        if (suspect && stallChecksLeft.getAndDecrement() > 0) {
            findStalledLanes.queueAfter(stallCheckNanos);
        }
    }

    private static void transmitSoon(Connection connection) {
        connection.lanes.all().forEach(lane -> lane.queue.transmitter.transmitSoon());
    }

    void onLaneUp(Lane lane, boolean takesCredit) {
        if (!takesCredit) {
            mapped.add(lane);
        }
    }

    void onLaneDown(Lane lane) {
        mapped.remove(lane);
    }

    private void summarizeFaults() {
        if (faults.summarize()) {
            summarizeFaults.queueAfter(FaultLog.PERIOD_NANOS);
        }
    }

    boolean isLocal(NodeAddress address) {
        return localPorts(address) != null;
    }

    boolean listensAtEndOf(Link link, int nodePort) {
        return endpoints.stream().anyMatch(endpoint -> endpoint.listensAtEndOf(link, nodePort));
    }

    void onLinkUp(Connection connection) {
        linked.add(connection);
        connection.valve.onPeerUp();
        heartbeat.queueAfter(context.policy().heartbeatNanos());
    }

    void onPeerDown(Connection connection) {
        linked.remove(connection);
        connection.valve.onPeerDown();
    }

    /** Wakes a closing node, which may have one peer fewer to wait for. */
    void onFarewell() {
        farewellVersion.incrementAndGet();
        farewells.wakeAll();
    }

    /** One timer serves all links, so that an idle node wakes no more often for having many peers. */
    private void heartbeat() {
        List.copyOf(linked).forEach(Connection::onHeartbeat);
        if (!linked.isEmpty()) {
            heartbeat.queueAfter(context.policy().heartbeatNanos());
        }
    }

    Stream<Lane> lanes() {
        return connections().flatMap(connection -> connection.lanes.all().stream());
    }

    private Stream<Connection> connections() {
        return endpoints.stream().flatMap(endpoint -> endpoint.peers.all().stream());
    }
}
