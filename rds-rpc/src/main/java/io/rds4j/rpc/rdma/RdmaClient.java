package io.rds4j.rpc.rdma;

import io.rds4j.NodeAddress;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.rdma.Arenas;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.RpcPrivateData;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.client.CallQueue;
import io.rds4j.rpc.client.CallTable;
import io.rds4j.rpc.client.ClientCall;
import io.rds4j.rpc.client.ClientCarrier;
import io.rds4j.rpc.client.ServerLink;
import io.rds4j.rpc.client.ServerResolver;
import io.rds4j.rpc.marshal.LocalMemory;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's connections, one to each server. */
public final class RdmaClient implements ClientCarrier {
    private static final Logger LOG = LoggerFactory.getLogger(RdmaClient.class);

    private final DeviceLoop loop;
    private final ServerResolver resolver;

    public RdmaClient(@Nullable String adapter, NodeAddress local) throws IOException {
        loop = new DeviceLoop(adapter, local, "rds4j-rpc-rdma-client");
        resolver = new ServerResolver(loop.lock);
    }

    @Override
    public BriefLock lock() {
        return loop.lock;
    }

    @Override
    public CarrierProfile profile() {
        return VerbsConnection.PROFILE;
    }

    @Override
    public void start(CallTable calls) {
        loop.start(calls::recover);
    }

    @Override
    public ServerLink open(CallQueue queue) {
        Connection connection = new Connection(queue);
        resolver.begin(queue, connection, connection::dial);
        return connection;
    }

    @Override
    public LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) throws IOException {
        Arenas.checkLasting(buffer);
        int rights = writable ? MemoryRegion.LOCAL_WRITE | MemoryRegion.REMOTE_WRITE : MemoryRegion.REMOTE_READ;
        MemoryRegion region = loop.domain().register(buffer.slice(), rights);
        Segment segment = new Segment(region.remoteKey(), buffer.remaining(), region.remoteAddress());
        return new LocalMemory.Exposure(List.of(segment), region::close);
    }

    @Override
    public void close() {
        resolver.close();
        loop.close();
    }

    private final class Connection implements ServerLink, VerbsConnection.Owner {
        private final CallQueue queue;
        private final VerbsConnection channel = new VerbsConnection(loop, this);
        private RpcPrivateData theirs = RpcPrivateData.DEFAULT;
        private int credits;

        Connection(CallQueue queue) {
            this.queue = queue;
        }

        void dial(InetAddress address) throws IOException {
            if (address.isAnyLocalAddress()) {
                throw new IOException("a wildcard address is no server");
            }
            channel.dial(
                    address,
                    queue.server().port(),
                    DeviceLoop.udpPort(queue.server().node()));
        }

        @Override
        public void onEstablished(byte[] privateData) {
            theirs = RpcPrivateData.read(privateData);
            grant(PrivateDataWord.read(privateData));
            queue.sendWaiting();
        }

        @Override
        public int depth() {
            return queue.depth();
        }

        private void grant(int unsigned) {
            credits = (int) Math.max(1, Math.min(VerbsConnection.CREDITS, Integer.toUnsignedLong(unsigned)));
        }

        @Override
        public int window() {
            return credits;
        }

        @Override
        public boolean countsAbandoned() {
            return true;
        }

        @Override
        public boolean isBrokenByStaleHandles() {
            return true;
        }

        @Override
        public boolean send(ClientCall<?> call) throws IOException {
            ByteBuffer message = ByteBuffer.allocate(VerbsConnection.OURS.inlineLimitTo(theirs));
            // A call that is not sent on a failed connection has not run, and so can go on the next one.
            if (!channel.isWorking()
                    || !call.writeTo(
                            this, message, VerbsConnection.CREDITS, theirs.inlineLimitTo(VerbsConnection.OURS))) {
                return false;
            }
            channel.send(message.flip(), -1);
            return true;
        }

        @Override
        public void onMessage(ByteBuffer message, int slot) {
            channel.repost(slot);
            try {
                TransportHeader header = TransportHeader.read(message);
                if (credits > 0 && !queue.onClosingMessage(this, message)) {
                    grant(header.credits());
                    queue.onReply(this, header, message, null);
                }
            } catch (ChunkException bad) {
                LOG.debug("A message from {} was dropped: {}", queue.server(), bad.getMessage());
            }
        }

        @Override
        public void onClosed(String reason) {
            queue.onClosed(this, reason);
        }

        @Override
        public void close() {
            channel.close("the client closed it");
        }
    }
}
