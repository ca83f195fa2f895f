package io.rds4j.rpc.rds;

import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.client.CallQueue;
import io.rds4j.rpc.client.CallTable;
import io.rds4j.rpc.client.ClientCall;
import io.rds4j.rpc.client.ClientCarrier;
import io.rds4j.rpc.client.ServerLink;
import io.rds4j.rpc.marshal.LocalMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's one socket, for all servers. */
public final class RdsClient implements ClientCarrier {
    final RdsSocket socket;
    final ReceiptTracker receipts;

    /** Each call is assembled here, and the socket copies it. */
    final ByteBuffer scratch = ByteBuffer.allocate(DatagramReader.INLINE_BYTES);

    private final BriefLock lock = new BriefLock();
    private final ReplyReader reader;
    private final RdsNode node;
    private final Set<RdsLink> links = new HashSet<>();
    private final Consumer<PeerEvent> listener = this::onPeerEvent;

    /** The links whose last send the socket refused. */
    private final Set<RdsLink> refused = new LinkedHashSet<>();

    private @Nullable CallTable calls;
    private @Nullable RoomWatch room;

    public RdsClient(RdsNode node) throws RdsException {
        this.node = node;
        socket = node.bind(0);
        receipts = new ReceiptTracker(socket);
        reader = new ReplyReader(this, socket, lock);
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
    public void start(CallTable started) {
        calls = started;
        room = new RoomWatch(socket, started.newWork(this::retryRefused));
        reader.start(started);
        node.addPeerListener(listener);
    }

    @Override
    public ServerLink open(CallQueue queue) {
        RdsLink link = new RdsLink(this, queue);
        links.add(link);
        return link;
    }

    void onClosed(RdsLink link) {
        links.remove(link);
        refused.remove(link);
    }

    /** Has a link send again when the socket may have room. */
    void onRefused(RdsLink link) {
        refused.add(link);
        Objects.requireNonNull(room).watch();
    }

    private void retryRefused() {
        for (RdsLink link : List.copyOf(refused)) {
            refused.remove(link);
            link.queue.sendWaiting();
        }
    }

    private void onPeerEvent(PeerEvent event) {
        if (event.kind() == PeerEvent.Kind.ADDRESS_LOST && isLocal(event.peer())) {
            NodeAddress lost = event.address().orElseThrow();
            lock.run(() ->
                    links.stream().filter(link -> link.leadsTo(lost)).toList().forEach(RdsLink::onHolderChanged));
        }
    }

    /** Returns whether the node whose datagrams come from an address has a link. */
    boolean isUp(NodeAddress source) {
        return node.peers().stream()
                .anyMatch(
                        peer -> isLocal(peer) && peer.address().equals(source) && peer.state() == PeerStatus.State.UP);
    }

    private boolean isLocal(PeerStatus peer) {
        return peer.local().equals(socket.localAddress().node());
    }

    @Override
    public LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) throws IOException {
        Region region = socket.getRegion(buffer, writable ? RegionOption.WRITE : RegionOption.READ);
        Segment segment = Segment.ofCookie(region.cookie().value(), 0, buffer.remaining());
        return new LocalMemory.Exposure(List.of(segment), region::close);
    }

    @Override
    public void await(ClientCall<?> call) {
        reader.await(call);
    }

    @Override
    public void onFuture() {
        reader.handOver();
    }

    @Override
    public void onEnded(ClientCall<?> call) {
        reader.onEnded(call);
        if (call.queue().link() instanceof RdsLink link) {
            link.onEnded(call);
        }
    }

    void onDatagram(RdsAddress source, ByteBuffer datagram) {
        ClientCall<?> call = datagram.remaining() < Integer.BYTES ? null : calls().find(datagram.getInt(0));
        if (call != null && call.queue().link() instanceof RdsLink link) {
            link.onDatagram(call, source, datagram);
        }
    }

    /** Closes without lingering, since no caller waits for what is still queued. */
    @Override
    public void close() {
        node.removePeerListener(listener);
        DatagramReader.discardUnread(socket);
        socket.close(Duration.ZERO);
        reader.close();
    }
}
