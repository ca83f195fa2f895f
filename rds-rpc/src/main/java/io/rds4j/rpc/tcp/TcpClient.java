package io.rds4j.rpc.tcp;

import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.LocalMemory;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.client.Call;
import io.rds4j.rpc.client.Calls;
import io.rds4j.rpc.client.ClientCarrier;
import io.rds4j.rpc.client.Dialling;
import io.rds4j.rpc.client.Lane;
import io.rds4j.rpc.client.Link;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A client's connections, one to each server. */
public final class TcpClient implements ClientCarrier {
    private final @Nullable InetSocketAddress local;
    private final SelectorLoop loop;
    private final Dialling dialling;

    public TcpClient(@Nullable String localHost) throws IOException {
        local = localHost == null ? null : new InetSocketAddress(InetAddress.getByName(localHost), 0);
        loop = new SelectorLoop("rds4j-rpc-tcp-client");
        dialling = new Dialling(loop.lock);
    }

    @Override
    public ReentrantLock lock() {
        return loop.lock;
    }

    @Override
    public ChunkLimits limits(int maxMessageBytes) {
        return RecordStream.limits(maxMessageBytes);
    }

    @Override
    public int inlineBytes() {
        return RecordStream.INLINE_BYTES;
    }

    @Override
    public void start(Calls calls) {
        loop.start(calls::recover);
    }

    @Override
    public Link open(Lane lane) {
        Connection connection = new Connection(lane);
        dialling.begin(lane, connection, address -> loop.execute(() -> connection.dial(address)));
        return connection;
    }

    @Override
    public LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) {
        throw new IllegalStateException("TCP has no chunks");
    }

    @Override
    public void close() {
        dialling.close();
        loop.close();
    }

    private final class Connection implements Link, RecordStream.Owner {
        private final Lane lane;
        private @Nullable RecordStream stream;
        private boolean connected;

        Connection(Lane lane) {
            this.lane = lane;
        }

        void dial(InetAddress address) {
            try {
                if (equals(lane.link())) {
                    // The wildcard is the address of a server on this machine that listens everywhere.
                    InetAddress host = address.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address;
                    InetSocketAddress remote =
                            new InetSocketAddress(host, lane.server().port());
                    stream = new RecordStream(loop, SocketChannel.open(), local, remote, this);
                }
            } catch (IOException | RuntimeException failure) {
                onClosed(Dialling.describe(failure));
            }
        }

        @Override
        public void onConnected() {
            if (!connected) {
                connected = true;
                lane.pump();
            }
        }

        @Override
        public int window() {
            return connected ? RecordStream.CALLS_IN_FLIGHT : 0;
        }

        @Override
        public boolean countsAbandoned() {
            return true;
        }

        @Override
        public boolean send(Call<?> call) throws IOException {
            ByteBuffer message = ByteBuffer.allocate(TransportHeader.MIN_BYTES + call.inlineLength());
            call.writeTo(message, RecordStream.CALLS_IN_FLIGHT, Integer.MAX_VALUE);
            loop.execute(() -> Objects.requireNonNull(stream).write(message.flip()));
            return true;
        }

        @Override
        public void onRecord(ByteBuffer record) {
            lane.onReply(this, RecordStream.headerOf(record), record);
        }

        @Override
        public void onClosed(String reason) {
            lane.onClosed(this, reason);
        }

        @Override
        public void close() {
            loop.execute(() -> {
                if (stream != null) {
                    stream.close("the client closed it");
                }
            });
        }
    }
}
