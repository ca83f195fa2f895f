package io.rds4j.rpc.rds;

import io.rds4j.ControlMessage;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.transport.Cork;
import io.rds4j.core.transport.SocketServices;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.client.CallQueue;
import io.rds4j.rpc.client.CallTable;
import io.rds4j.rpc.client.ClientCall;
import io.rds4j.rpc.client.ClientCarrier;
import io.rds4j.rpc.client.ServerLink;
import io.rds4j.rpc.marshal.LocalMemory;
import io.rds4j.rpc.support.CloseWait;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's one socket, for all servers. */
public final class RdsClient implements ClientCarrier {
    /** How long a notice waits for room. */
    private static final long NOTICE_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** How long a close waits for transfers to end, since closing the socket under them would break their link. */
    private static final long TRANSFERS_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How long a close waits for the notices of the calls that it has given up. */
    private static final Duration LINGER = Duration.ofMillis(100);

    final RdsSocket socket;
    final SocketServices services;
    final ReceiptTracker receipts;

    /** Each call is assembled here, and the socket copies it. */
    final ByteBuffer scratch = ByteBuffer.allocate(SessionWire.MAX_PREFIX_BYTES + DatagramReader.INLINE_BYTES);

    /** Holds back the calls that are sent while replies are handled or their futures completed, and is null at other times. */
    @Nullable
    Cork cork;

    /** Tells it from an earlier client that had its address. */
    long id;

    @SuppressWarnings("NullAway.Init") // These are made by start.
    Outbox outbox;

    @SuppressWarnings("NullAway.Init")
    ChunkTransfers transfers;

    @SuppressWarnings("NullAway.Init")
    LingeringHandles lingering;

    @SuppressWarnings("NullAway.Init")
    private ReplyReader reader;

    @SuppressWarnings("NullAway.Init")
    private RoomWatch room;

    private final BriefLock lock = new BriefLock();
    private final RdsNode node;

    /** By the xid of their hellos. */
    private final IntMap<RdsLink> links = new IntMap<>();

    private final Consumer<PeerEvent> listener = this::onPeerEvent;

    /** The links whose last send the socket refused. */
    private final Set<RdsLink> refused = new LinkedHashSet<>();

    private @Nullable CallTable calls;
    private long lastSequence;
    private boolean cancelledAtClose;

    public RdsClient(RdsNode node) throws RdsException {
        this.node = node;
        socket = node.bind(0);
        services = SocketServices.of(socket);
        receipts = new ReceiptTracker(socket);
    }

    CallTable calls() {
        return Objects.requireNonNull(calls);
    }

    @Override
    public BriefLock lock() {
        return lock;
    }

    @Override
    public CarrierProfile profile() {
        return DatagramReader.PROFILE;
    }

    @Override
    public SocketServices.@Nullable Stepper stepper() {
        return services.stepper();
    }

    @Override
    public boolean hasHeaders() {
        return true;
    }

    @Override
    public void start(CallTable started) {
        calls = started;
        id = started.scheduler.random.nextLong();
        outbox = new Outbox(socket, socket::trySend, started.scheduler, NOTICE_NANOS);
        transfers = new ChunkTransfers(socket, services, started.scheduler);
        lingering = new LingeringHandles(started);
        room = new RoomWatch(socket, started.scheduler, started.newWork(this::retryRefused));
        reader = new ReplyReader(this);
        node.addPeerListener(listener);
        services.onClosing(this::onSocketClosed);
    }

    void onSocketClosed() {
        calls().close("the client's node is closed");
    }

    @Override
    public ServerLink open(CallQueue queue) {
        RdsLink link = new RdsLink(this, queue);
        links.put(link.greeter.xid, link);
        return link;
    }

    void onClosed(RdsLink link) {
        links.remove(link.greeter.xid);
        refused.remove(link);
        if (calls().isClosed() && !services.reach(link.queue.server()).isUp()) {
            services.discardSentTo(link.queue.server()); // Or a close would linger for a hello or a probe.
        }
    }

    long nextSequence() {
        return ++lastSequence;
    }

    void cancel(int xid, int attempt, RdsAddress server) {
        cancelledAtClose |= calls().isClosed();
        outbox.send(Notice.CANCELLED, xid, attempt, server);
    }

    /** Puts a datagram behind all that has arrived, if the socket has room. */
    void tellSelf(ByteBuffer datagram) {
        try {
            socket.trySend(datagram, socket.localAddress());
        } catch (RdsException closed) {
            // The reader of the socket finds that out too.
        }
    }

    /** Has a link send again when the socket may have room. */
    void onRefused(RdsLink link) {
        refused.add(link);
        room.watch();
    }

    private void retryRefused() {
        for (RdsLink link : List.copyOf(refused)) {
            refused.remove(link);
            link.queue.sendWaiting();
        }
    }

    private void onPeerEvent(PeerEvent event) {
        if (event.kind() == PeerEvent.Kind.ADDRESS_LOST
                && event.peer().local().equals(socket.localAddress().node())) {
            NodeAddress lost = event.address().orElseThrow();
            lock.run(() ->
                    links.values().stream().filter(link -> link.leadsTo(lost)).forEach(RdsLink::onHolderChanged));
        }
    }

    @Override
    public LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) throws IOException {
        return expose(socket, buffer, writable);
    }

    static LocalMemory.Exposure expose(RdsSocket owner, ByteBuffer buffer, boolean writable) throws IOException {
        Region region = owner.getRegion(buffer, writable ? RegionOption.WRITE : RegionOption.READ);
        Segment segment = Segment.ofCookie(region.cookie().value(), 0, buffer.remaining());
        return new LocalMemory.Exposure(List.of(segment), region::close);
    }

    @Override
    public void await(ClientCall<?> call) {
        reader.await(call);
    }

    @Override
    public void onBegun(ClientCall<?> call) {
        if (call.failsFast() && call.queue().link() instanceof RdsLink link) {
            link.onFailFast();
        }
        reader.onBegun(call);
    }

    @Override
    public void onEnded(ClientCall<?> call) {
        reader.onEnded(call);
    }

    boolean awaitsDatagrams() {
        return socket.isOpen() && (calls().hasCalls() || !isSettled());
    }

    private boolean isSettled() {
        return lingering.isEmpty() && transfers.isIdle();
    }

    void onNotifications(List<ControlMessage.Incoming> notifications) {
        receipts.onNotifications(notifications);
        transfers.onNotifications(notifications);
    }

    void onDatagram(RdsAddress source, ByteBuffer datagram) {
        int xid = datagram.getInt(0);
        if (SessionWire.markOf(datagram) == SessionWire.GOODBYE) {
            onGoodbye(SessionWire.Goodbye.read(datagram));
            return;
        }
        ClientCall<?> call = calls().find(xid);
        RdsLink greeted = call == null ? links.get(xid) : null;
        if (call != null && call.queue().isSent(call) && call.queue().link() instanceof RdsLink link) {
            link.onDatagram(call, source, datagram);
        } else if (greeted != null) {
            greeted.onGreeted(source, datagram);
        } else if (Notice.of(datagram) != Notice.BEGUN) {
            lingering.onReleased(xid, source);
        }
    }

    /** Only the server and this client know the token, so the source needs no check. */
    private void onGoodbye(SessionWire.@Nullable Goodbye goodbye) {
        if (goodbye != null && goodbye.token() != 0) {
            links.values().forEach(link -> link.onGoodbye(goodbye));
        }
    }

    @Override
    public void close() {
        node.removePeerListener(listener);
        boolean waits = calls().scheduler.hasThreads();
        if (waits) {
            CloseWait.await(lock, () -> !socket.isOpen() || isSettled(), Deadlines.after(TRANSFERS_NANOS));
        }
        lock.run(() -> lingering.revokeAll(null));
        DatagramReader.discardUnread(socket);
        socket.close(waits && cancelledAtClose ? LINGER : Duration.ZERO);
        transfers.onSocketClosed();
        reader.close();
    }
}
