package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.SendStatus;
import io.rds4j.TransportKind;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.flow.LocalCongestion;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.identity.Keyring;
import io.rds4j.core.identity.Policy;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.rdma.RegionTable;
import io.rds4j.core.receive.CreditPool;
import io.rds4j.core.receive.Inbox;
import io.rds4j.core.receive.Ports;
import io.rds4j.core.send.Destination;
import io.rds4j.core.send.Envelope;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.wire.Hello;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;

/** A connection manager on the test's thread, with a clock and names that the test sets and a transport that fails until it is given a link. */
final class VirtualNode implements Transport, Ports {
    final Map<String, List<InetAddress>> names = new HashMap<>();
    final List<InetAddress> dialled = new ArrayList<>();
    final SendAccount account;

    /** What the next dial gets. */
    ScriptedLink nextLink;

    /** What a dial gets if there is no {@link #nextLink}. Null refuses it. */
    Function<InetAddress, ScriptedLink> listeners = remote -> null;

    TransportKind kind = TransportKind.IB;
    int nodePort = 1;
    boolean hasSocket = true;

    private long now;
    private final NodeMemory memory;
    private final IoLoops loops;
    private final LocalCongestion congestion = new LocalCongestion();
    private final LocalCongestion shutDown = new LocalCongestion();
    private final CreditPool credit;
    final LocalEndpoint endpoint;
    final ConnectionManager manager;

    VirtualNode(Duration forgetTime, Transport... fallbacks) {
        this(forgetTime, 8 << 20, fallbacks);
    }

    VirtualNode(Duration forgetTime, long memoryLimit, Transport... fallbacks) {
        memory = new NodeMemory(memoryLimit);
        loops = new IoLoops(() -> now, memory::newCaches, 1, false);
        credit = new CreditPool(loops.control(), memory);
        Context context = new Context(
                new Resources(loops, memory, new Counters()),
                event -> {},
                (address, callback) -> callback.accept(names.getOrDefault(address.host(), List.of())),
                new Random(5),
                () -> 1,
                new UUID(1, 1),
                new Policy(
                        forgetTime.toNanos(),
                        10_000_000_000L,
                        List.of(),
                        new Keyring(List.of()),
                        List.of(),
                        Hello.FEATURES));
        manager = new ConnectionManager(context);
        account = new SendAccount(
                2,
                context.counters(),
                context.resources().shares(),
                SendAccount.USUAL_LIMIT,
                SendAccount.Listener.NONE);
        endpoint = manager.addEndpoint(
                new LocalEndpoint.Identity("node", null, InetAddress.getLoopbackAddress(), Set.of()),
                Stream.concat(Stream.of(this), Stream.of(fallbacks)).toList(),
                this);
    }

    SendStatus send(String to) throws RdsException {
        return send(to, 0);
    }

    SendStatus send(String to, int length) throws RdsException {
        return manager.route(endpoint, new Destination(RdsAddress.parse(to), account))
                .offer(Payload.SINGLE, ByteBuffer.allocate(length), length, Envelope.PLAIN);
    }

    /** Returns a link that an address has just dialled. */
    ScriptedLink accept(String from) throws IOException {
        ScriptedLink link = new ScriptedLink();
        link.kind = kind;
        link.lock = manager.context.control().lock();
        link.remote = InetAddress.getAllByName(from)[0];
        link.handler = endpoint.handshakes.accept(link);
        link.handler.onConnected();
        return link;
    }

    void cancel(String to) {
        manager.cancel(endpoint, account, RdsAddress.parse(to));
    }

    /** Makes a peer known without any socket having sent to it. */
    void meet(String address) {
        endpoint.addresses.findOrAdd(NodeAddress.parse(address)).findOrAddConnection();
    }

    void pass(Duration time) {
        long end = now + time.toNanos();
        for (long wait; (wait = loops.control().step()) <= end - now; ) {
            now += wait;
        }
        now = end;
    }

    @Override
    public Link connect(InetAddress remote, int nodePort, int typeOfService, LinkHandler handler) throws IOException {
        dialled.add(remote);
        ScriptedLink link = nextLink != null ? nextLink : listeners.apply(remote);
        if (link == null) {
            throw new IOException("refused");
        }
        nextLink = null;
        link.handler = handler;
        link.lock = manager.context.control().lock();
        return link;
    }

    @Override
    public TransportKind kind() {
        return kind;
    }

    @Override
    public int nodePort() {
        return nodePort;
    }

    @Override
    public void listen(Acceptor acceptor) {}

    @Override
    public void start(IoLoops unused) {}

    @Override
    public void close() {}

    @Override
    public Run begin(int port, IoLoop loop) {
        return null;
    }

    @Override
    public boolean isBound(int port) {
        return false;
    }

    @Override
    public boolean isEmpty() {
        return !hasSocket;
    }

    @Override
    public RegionTable regions() {
        return new RegionTable(List.of());
    }

    @Override
    public void onRegionUsed(int port, int key, boolean mayBeRunning) {}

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
        return credit;
    }

    @Override
    public Inbox inbox(int port) {
        return null;
    }
}
