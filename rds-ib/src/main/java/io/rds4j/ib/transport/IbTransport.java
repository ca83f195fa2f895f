package io.rds4j.ib.transport;

import io.rds4j.Counter;
import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.RegionOption;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Registration;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.AdapterWatch;
import io.rds4j.ib.transport.handshake.DialAddresses;
import io.rds4j.ib.transport.handshake.NodePorts;
import io.rds4j.ib.transport.handshake.PrivateData;
import io.rds4j.ib.transport.handshake.SecretGate;
import io.rds4j.ib.transport.handshake.SecretReject;
import io.rds4j.ib.transport.handshake.SecretRequest;
import io.rds4j.ib.transport.onesided.DeviceAtomics;
import io.rds4j.ib.transport.onesided.PeerRegions;
import io.rds4j.ib.transport.ring.BlockPool;
import io.rds4j.ib.transport.ring.CallCounts;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * RDS over verbs on one local address and one open device. It makes and frees links, and handles the device's events other than
 * completions. It follows the rules of {@link Transport}, so it runs under the control lock. Each link polls itself.
 */
final class IbTransport implements AdapterWatch.Connections {
    static final int MAX_LINKS = 4096;

    private static final Logger LOG = LoggerFactory.getLogger(IbTransport.class);

    private static final long LINGER_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    final ConnectRaces races = new ConnectRaces();
    final CallCounts calls = new CallCounts();
    private final SecretGate gate = new SecretGate();
    private final InetAddress address;
    private final int nodePort;
    private final Adapter adapter;
    private final AdapterWatch watch;
    private final DropCounts drops;
    private final DeviceContext device;
    private final ProtectionDomain domain;
    private final BlockPool blocks;
    private final DeviceAtomics atomics;
    private final PeerRegions regions;
    private final FaultLog refusals = new FaultLog(LOG, System::nanoTime);
    private final CmService.@Nullable Listener listener;

    private final Set<IbLink> links = new LinkedHashSet<>();
    private final List<IbLink> retired = new ArrayList<>();
    private @Nullable Acceptor acceptor;
    private @Nullable Driver driver;
    private boolean closed;

    /** What runs a transport that has started. */
    private record Driver(IoLoop control, DevicePoller poller, Work handleEvents, Work checkLinger) {}

    /** Takes over the adapter, and closes it on failure. */
    static IbTransport open(Adapter adapter, TransportProvider.Request request) throws RdsException {
        BlockPool blocks = null;
        try {
            ProtectionDomain domain = adapter.context().createProtectionDomain();
            blocks = new BlockPool(domain);
            return new IbTransport(request, adapter, domain, blocks);
        } catch (IOException failure) {
            adapter.close();
            // With memory in hand, only the port can have failed, and that is no fault of the device.
            if (blocks != null && failure instanceof RdsException specific) {
                throw specific;
            }
            throw new NoDeviceException(
                    "cannot use " + adapter.attributes().name() + ": " + failure.getMessage(), failure);
        } catch (RuntimeException | Error failure) {
            adapter.close();
            throw failure;
        }
    }

    private IbTransport(TransportProvider.Request request, Adapter adapter, ProtectionDomain domain, BlockPool blocks)
            throws IOException {
        this.adapter = adapter;
        this.domain = domain;
        this.blocks = blocks;
        watch = new AdapterWatch(adapter, AdapterWatch.OnReset.CHECK_ADDRESS, this);
        drops = new DropCounts(adapter);
        device = adapter.context();
        atomics = new DeviceAtomics(adapter, domain, blocks);
        regions = new PeerRegions(domain, device.attributes(), atomics);
        address = adapter.address();
        // A software device has already picked a port, and peers reach it by that one number.
        boolean picked = request.nodePort() == 0 && adapter.udpPort() != DeviceQuery.ROCE_PORT;
        int wanted = picked ? adapter.udpPort() : NodePorts.cm(address, request.nodePort());
        listener = request.listen() ? device.connectionManager().bind(wanted) : null;
        nodePort = listener != null && request.nodePort() == 0 ? listener.port() : request.nodePort();
    }

    int nodePort() {
        return nodePort;
    }

    /** Comes before any link. {@code onLost} is told why the device is lost, once its last link has been freed. */
    void start(IoLoop control, DevicePoller poller, Consumer<String> onLost) {
        Runnable handle = () -> handleEvents(onLost);
        driver = new Driver(control, poller, control.newWork(handle), control.newWork(handle));
        poller.attach(adapter, calls, driver.handleEvents::queue);
    }

    void listen(Acceptor newAcceptor) throws RdsException {
        acceptor = newAcceptor;
        if (listener != null) {
            try {
                listener.listen(this::onRequest);
            } catch (IOException failure) {
                throw new RdsException(
                        null, "cannot listen on RDMA port " + listener.port() + ": " + failure.getMessage(), failure);
            }
        }
    }

    private void onRequest(CmEndpoint endpoint, byte[] privateData) {
        byte[] request = null;
        try {
            request = admit(endpoint, privateData);
        } finally {
            if (request == null) {
                endpoint.close();
            }
        }
        if (request != null) {
            accept(endpoint, request);
        }
    }

    /** Applies the allow-list and the cluster secret. Returns what the request asks of RDS, or rejects it and returns null. */
    private byte @Nullable [] admit(CmEndpoint endpoint, byte[] privateData) {
        Acceptor core = Objects.requireNonNull(acceptor);
        InetAddress remote = endpoint.remoteAddress();
        SecretRequest signed = SecretRequest.read(privateData);
        if (!core.admits(remote)) {
            endpoint.reject(signed == null ? PrivateData.rejection() : SecretReject.of(SecretReject.NOT_ALLOWED));
            return null;
        }
        DialAddresses ends = new DialAddresses(
                remote, address, Objects.requireNonNull(listener).port());
        byte[] rejection = gate.check(core, ends, privateData, nanoTime());
        if (rejection != null) {
            endpoint.reject(rejection);
            return null;
        }
        return signed == null ? privateData : PrivateData.request(remote, address, signed.typeOfService());
    }

    private void accept(CmEndpoint endpoint, byte[] request) {
        byte[] answer;
        try {
            checkCanConnect();
            answer = PrivateData.answer(address, endpoint.remoteAddress(), request);
        } catch (IOException refusal) {
            endpoint.reject(PrivateData.rejection());
            endpoint.close();
            warnOfRefusal(endpoint, refusal);
            return;
        }
        try {
            links.add(IbLink.accept(this, endpoint, PrivateData.typeOfService(address, request), answer));
        } catch (UnexpectedFailure failure) {
            refusals.error(
                    "Cannot accept an RDMA connection from "
                            + endpoint.remoteAddress().getHostAddress(),
                    failure);
        } catch (IOException failure) {
            warnOfRefusal(endpoint, failure);
        }
    }

    private void warnOfRefusal(CmEndpoint endpoint, IOException cause) {
        refusals.warn(
                "Refused an RDMA connection from " + endpoint.remoteAddress().getHostAddress(), cause.getMessage());
    }

    Link connect(InetAddress remote, int remoteNodePort, int typeOfService, LinkHandler handler) throws IOException {
        if (remote.getAddress().length != address.getAddress().length) {
            throw new IOException("RDMA cannot connect an IPv4 address with an IPv6 address");
        }
        checkCanConnect();
        IbLink link = IbLink.dial(this, remote, remoteNodePort, typeOfService, handler);
        links.add(link);
        return link;
    }

    private void checkCanConnect() throws IOException {
        watch.checkUsable();
        if (links.size() >= MAX_LINKS) {
            throw new IOException("the limit of " + MAX_LINKS + " RDMA connections is reached");
        }
    }

    @Nullable
    Registration register(ByteBuffer memory, Set<RegionOption> options) throws IOException {
        return regions.register(memory, options);
    }

    void onSecretDropped() {
        ClusterSecret secret = acceptor == null ? null : acceptor.secret();
        links.stream()
                .filter(link -> !link.hasReceivedHello() && (secret == null || !secret.trusts(link.remoteAddress())))
                .forEach(link -> link.onFailed(new IOException("the cluster secret changed during the handshake")));
    }

    /** No datagram is lost: the core dials again, and sends what was not acknowledged. */
    @Override
    public void failAll(String reason) {
        links.forEach(link -> link.onFailed(new IOException(reason)));
    }

    @Override
    public void failOwner(AsyncEvent event) {
        links.stream().filter(link -> link.owns(event.subject())).forEach(link -> {
            if (event.type() == AsyncEvent.Type.QUEUE_PAIR_ERROR) {
                link.onQueuePairFailed(event.message());
            } else {
                link.onFailed(new IOException(event.message()));
            }
        });
    }

    private void handleEvents(Consumer<String> onLost) {
        if (closed) {
            return;
        }
        device.dispatch();
        watch.poll();
        freeRetiredLinks();
        if (!retired.isEmpty()) {
            driver().checkLinger.queueAfter(LINGER_CHECK_NANOS);
        }
        String whyGone = watch.whyGone();
        if (whyGone != null && links.isEmpty()) {
            onLost.accept(whyGone);
        } else if (adapter.events().isPending()) {
            driver().handleEvents.queue();
        }
    }

    private void freeRetiredLinks() {
        long now = nanoTime();
        for (int i = retired.size() - 1; i >= 0; i--) {
            if (retired.get(i).mayBeFreed(now)) {
                IbLink link = retired.remove(i);
                links.remove(link);
                link.free();
                if (links.isEmpty()) {
                    atomics.onLastLinkFreed();
                }
            }
        }
    }

    void close() {
        if (closed) {
            return;
        }
        closed = true;
        refusals.summarize();
        if (driver != null) {
            driver.poller.detach();
        }
        if (listener != null) {
            listener.close();
        }
        links.forEach(link -> link.close(false));
        // The loops have stopped, so this thread polls. Each link stops lingering by its own deadline.
        while (!retired.isEmpty()) {
            boolean worked = device.dispatch();
            for (int i = 0; i < retired.size(); i++) {
                worked |= retired.get(i).poll();
            }
            freeRetiredLinks();
            if (!worked && !retired.isEmpty()) {
                device.await(1);
            }
        }
        atomics.onLastLinkFreed();
        regions.close();
        blocks.close();
        domain.close();
        adapter.close();
    }

    Map<Counter, Long> counts() {
        Map<Counter, Long> counts = drops.read();
        calls.addTo(counts);
        counts.put(Counter.REGION_BYTES_READ, domain.bytesRead());
        counts.put(Counter.REGION_BYTES_WRITTEN, domain.bytesWritten());
        return counts;
    }

    long registeredBytes() {
        return blocks.registeredBytes();
    }

    long nanoTime() {
        return device.nanoTime();
    }

    InetAddress address() {
        return address;
    }

    DeviceContext device() {
        return device;
    }

    IoLoop control() {
        return driver().control;
    }

    private Driver driver() {
        return Objects.requireNonNull(driver);
    }

    int blocksInUse() {
        return blocks.blocksInUse();
    }

    LinkQueues openQueues(CmEndpoint endpoint, IbLink link) throws IOException {
        atomics.beforeLink();
        return LinkQueues.open(device, domain, blocks, calls, endpoint, link, link::pollSoon);
    }

    /** Hands an accepted link to the core. */
    LinkHandler offer(IbLink link) {
        return Objects.requireNonNull(acceptor).accept(link);
    }

    /** Has a closed link freed once it has nothing left to wait for. */
    void retire(IbLink link) {
        retired.add(link);
        reviewRetired();
    }

    void reviewRetired() {
        driver().handleEvents.queue();
    }
}
