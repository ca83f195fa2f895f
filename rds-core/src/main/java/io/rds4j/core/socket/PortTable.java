package io.rds4j.core.socket;

import io.rds4j.AddressInUseException;
import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.core.concurrent.CallbackExecutor;
import io.rds4j.core.flow.LocalCongestion;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.peer.ConnectionManager;
import io.rds4j.core.peer.Context;
import io.rds4j.core.peer.LocalEndpoint;
import io.rds4j.core.rdma.RegionTable;
import io.rds4j.core.receive.CreditPool;
import io.rds4j.core.receive.Inbox;
import io.rds4j.core.receive.Ports;
import io.rds4j.core.send.Destination;
import io.rds4j.core.send.Route;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Header;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** The sockets of one local address, by port. Look-ups take no lock; {@link Sockets} orders the changes. */
final class PortTable implements Ports {
    private static final int FIRST_PORT = 2;
    private static final int PAGE_PORTS = 256;

    final Context context;
    final ConnectionManager connections;
    final CallbackExecutor events;
    final Duration linger;
    final Sockets owner;
    final LocalEndpoint endpoint;

    private final NodeAddress address;
    private final LocalCongestion congestion = new LocalCongestion();
    private final LocalCongestion shutDown = new LocalCongestion();
    private final RegionTable regions;

    /** In pages, so that a node with a few sockets does not pay for 65,536 slots. */
    private final AtomicReferenceArray<@Nullable AtomicReferenceArray<@Nullable CoreSocket>> pages =
            new AtomicReferenceArray<>(CongestionMap.PORTS / PAGE_PORTS);

    private final Map<Integer, CoreSocket> sockets = new ConcurrentSkipListMap<>();

    PortTable(Sockets owner, LocalEndpoint.Identity identity, List<Transport> transports) {
        context = owner.context;
        connections = owner.connections;
        events = owner.events;
        linger = owner.linger;
        this.owner = owner;
        address = identity.address();
        regions = new RegionTable(transports);
        endpoint = connections.addEndpoint(identity, transports, this);
    }

    @Override
    public @Nullable Run begin(int port, @Nullable IoLoop loop) {
        CoreSocket socket = find(port);
        return socket != null && socket.receiver.inbox.begin(loop) ? socket.receiver.inbox : null;
    }

    @Override
    public boolean isBound(int port) {
        return find(port) != null;
    }

    @Override
    public boolean isEmpty() {
        return sockets.isEmpty();
    }

    @Override
    public LocalCongestion congestion() {
        return congestion;
    }

    @Override
    public LocalCongestion shutDown() {
        return shutDown;
    }

    @Override
    public CreditPool credit() {
        return owner.credit;
    }

    @Override
    public @Nullable Inbox inbox(int port) {
        CoreSocket socket = find(port);
        return socket == null ? null : socket.receiver.inbox;
    }

    @Override
    public RegionTable regions() {
        return regions;
    }

    @Override
    public void onRegionUsed(int port, int key, boolean mayBeRunning) {
        CoreSocket socket = find(port);
        if (socket != null) {
            socket.regions.onUsed(key, mayBeRunning);
        }
    }

    /** Returns them in the order of their ports, so that a simulated run repeats. */
    Collection<CoreSocket> sockets() {
        return sockets.values();
    }

    CoreSocket bind(int wanted) throws AddressInUseException {
        if (wanted == Header.PROBE_PORT) {
            throw new InvalidAddressException(address.port(wanted).toString(), "port 1 is reserved by the protocol");
        }
        int port = wanted == 0 ? freePort() : wanted;
        if (isBound(port)) {
            throw new AddressInUseException("RDS port " + port + " on " + address + " is in use", null);
        }
        CoreSocket socket = new CoreSocket(this, address.port(port));
        pages.compareAndSet(port / PAGE_PORTS, null, new AtomicReferenceArray<>(PAGE_PORTS));
        sockets.put(port, socket);
        store(port, socket);
        return socket;
    }

    void release(CoreSocket socket) {
        sockets.remove(socket.localAddress().port());
        store(socket.localAddress().port(), null);
    }

    Route route(Destination to) throws RdsException {
        if (connections.localPorts(to.address.node()) instanceof PortTable local) {
            return new LocalRoute(
                    context.resources(),
                    to,
                    address.port(to.account.port()),
                    this,
                    local.address.port(to.address.port()),
                    local);
        }
        try {
            return connections.route(endpoint, to);
        } catch (OutOfMemoryError full) {
            context.loops().onStepFailed();
            throw full;
        }
    }

    /** Starts at random, so that a late reply to a closed socket is unlikely to reach a new one. It keeps to the upper half while
     * it can, since servers that bind later have their ports in the lower. */
    private int freePort() throws AddressInUseException {
        int range = CongestionMap.PORTS - FIRST_PORT;
        int half = CongestionMap.PORTS / 2;
        int start = context.control().lock().get(() -> context.random().nextInt(half));
        for (int i = 0; i < range; i++) {
            int port = i < half ? half + (start + i) % half : CongestionMap.PORTS - 1 - i;
            if (!isBound(port)) {
                return port;
            }
        }
        throw new AddressInUseException("every RDS port on " + address + " is in use", null);
    }

    private @Nullable CoreSocket find(int port) {
        AtomicReferenceArray<@Nullable CoreSocket> page = pages.get(port / PAGE_PORTS);
        return page == null ? null : page.get(port % PAGE_PORTS);
    }

    private void store(int port, @Nullable CoreSocket socket) {
        Objects.requireNonNull(pages.get(port / PAGE_PORTS)).set(port % PAGE_PORTS, socket);
    }
}
