package io.rds4j.rpc.rdma;

import io.rds4j.NodeAddress;
import io.rds4j.core.rdma.Arenas;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.LocalMemory;
import io.rds4j.rpc.chunk.PrivateData;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.client.Call;
import io.rds4j.rpc.client.Calls;
import io.rds4j.rpc.client.ClientCarrier;
import io.rds4j.rpc.client.Dialling;
import io.rds4j.rpc.client.Lane;
import io.rds4j.rpc.client.Link;
import io.rds4j.rpc.client.OneSegment;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's connections, one to each server. */
public final class RdmaClient implements ClientCarrier {
    private static final Logger LOG = LoggerFactory.getLogger(RdmaClient.class);

    private final DeviceLoop loop;
    private final Dialling dialling;

    public RdmaClient(@Nullable String adapter, NodeAddress local) throws IOException {
        loop = new DeviceLoop(adapter, local, "rds4j-rpc-rdma-client");
        dialling = new Dialling(loop.lock);
    }

    @Override
    public ReentrantLock lock() {
        return loop.lock;
    }

    @Override
    public ChunkLimits limits(int maxMessageBytes) {
        return Channel.limits(maxMessageBytes);
    }

    @Override
    public int inlineBytes() {
        return Channel.INLINE_BYTES;
    }

    @Override
    public void start(Calls calls) {
        loop.start(calls::recover);
    }

    @Override
    public Link open(Lane lane) {
        Connection connection = new Connection(lane);
        dialling.begin(lane, connection, connection::dial);
        return connection;
    }

    @Override
    public LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) throws IOException {
        Arenas.checkLasting(buffer);
        int rights = writable ? MemoryRegion.LOCAL_WRITE | MemoryRegion.REMOTE_WRITE : MemoryRegion.REMOTE_READ;
        MemoryRegion region = loop.domain().register(buffer.slice(), rights);
        return new OneSegment(
                new Segment(region.remoteKey(), buffer.remaining(), region.remoteAddress()), region::close);
    }

    @Override
    public void close() {
        dialling.close();
        loop.close();
    }

    private final class Connection implements Link, Channel.Owner {
        private final Lane lane;
        private final Channel channel = new Channel(loop, this);
        private PrivateData theirs = PrivateData.DEFAULT;
        private int credits;

        Connection(Lane lane) {
            this.lane = lane;
        }

        void dial(InetAddress address) throws IOException {
            if (address.isAnyLocalAddress()) {
                throw new IOException("a wildcard address is no server");
            }
            channel.dial(
                    address,
                    lane.server().port(),
                    DeviceLoop.udpPort(lane.server().node()));
        }

        @Override
        public void onEstablished(byte[] privateData) {
            theirs = PrivateData.read(privateData);
            credits = 1;
            lane.pump();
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
        public boolean send(Call<?> call) throws IOException {
            ByteBuffer message = ByteBuffer.allocate(Channel.OURS.inlineLimitTo(theirs));
            // A call that is kept from a failed channel has not run, and so can go on the next.
            if (!channel.isWorking() || !call.writeTo(message, Channel.CREDITS, theirs.inlineLimitTo(Channel.OURS))) {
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
                if (credits > 0) {
                    credits = (int) Math.max(1, Math.min(Channel.CREDITS, Integer.toUnsignedLong(header.credits())));
                    lane.onReply(this, header, message);
                }
            } catch (ChunkException bad) {
                LOG.debug("A message from {} was dropped: {}", lane.server(), bad.getMessage());
            }
        }

        @Override
        public void onClosed(String reason) {
            lane.onClosed(this, reason);
        }

        @Override
        public void close() {
            channel.close("the client closed it");
        }
    }
}
