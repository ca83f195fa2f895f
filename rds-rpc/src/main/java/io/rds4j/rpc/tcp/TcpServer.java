package io.rds4j.rpc.tcp;

import io.rds4j.AddressInUseException;
import io.rds4j.AddressNotAvailableException;
import io.rds4j.RdsAddress;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.server.Connections;
import io.rds4j.rpc.server.Flushing;
import io.rds4j.rpc.server.Inbound;
import io.rds4j.rpc.server.ServerCarrier;
import io.rds4j.rpc.server.ServerLimits;
import io.rds4j.rpc.server.Service;
import io.rds4j.rpc.support.Hosts;
import io.rds4j.rpc.support.Timers;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A TCP port and its connections. One with its full count of calls is not read, which bounds a client's calls. */
public final class TcpServer implements ServerCarrier {
    private static final Logger LOG = LoggerFactory.getLogger(TcpServer.class);
    private static final int BACKLOG = 1024;
    private static final long PAUSE_AFTER_FAILURE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** For records that are half read or unwritten. Above it, the connection that holds most is closed. */
    private static final long MOST_HELD_BYTES = 128 << 20;

    private final ServerLimits limits;
    private final Connections<Connection> connections;
    private final Timers timers = new Timers("rds4j-rpc-timers");
    private final ServerSocketChannel listener;
    private final SelectorLoop loop;
    private final SelectionKey key;
    private final RdsAddress address;
    private @Nullable Service service;

    public TcpServer(@Nullable String localHost, int port, ServerLimits limits) throws IOException {
        this.limits = limits;
        connections = new Connections<>(limits.maxConnections());
        InetSocketAddress local =
                new InetSocketAddress(localHost == null ? null : InetAddress.getByName(localHost), port);
        listener = ServerSocketChannel.open();
        try {
            bind(listener, local);
            address = Hosts.address(local.getAddress(), listener.socket().getLocalPort());
            loop = new SelectorLoop("rds4j-rpc-tcp-server");
            key = loop.register(listener, SelectionKey.OP_ACCEPT, this::onAcceptable);
        } catch (IOException | RuntimeException failure) {
            listener.close();
            throw failure;
        }
    }

    private static void bind(ServerSocketChannel listener, InetSocketAddress local) throws IOException {
        try {
            listener.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(local, BACKLOG);
        } catch (BindException refusal) {
            String problem = "cannot listen on TCP " + Hosts.address(local.getAddress(), local.getPort()) + ": "
                    + refusal.getMessage();
            // The JDK has one exception for a port that is taken, an address that is not ours, and a privileged port.
            throw problem.contains("in use")
                    ? new AddressInUseException(problem, refusal)
                    : new AddressNotAvailableException(problem, refusal);
        }
    }

    @Override
    public RdsAddress address() {
        return address;
    }

    @Override
    public ChunkLimits limits() {
        return RecordStream.limits(limits.maxMessageBytes());
    }

    @Override
    public int credits() {
        return RecordStream.CALLS_IN_FLIGHT;
    }

    @Override
    public void start(Service started) {
        service = started;
        loop.start();
    }

    private void onAcceptable() {
        SocketChannel channel;
        try {
            channel = listener.accept();
        } catch (IOException failure) {
            // With no descriptor left the port stays acceptable, and the loop would spin.
            LOG.warn("{} cannot accept: {}", address, failure.getMessage());
            key.interestOps(0);
            timers.after(PAUSE_AFTER_FAILURE_NANOS, () -> loop.execute(() -> key.interestOps(SelectionKey.OP_ACCEPT)));
            return;
        }
        try {
            if (channel != null && connections.makeRoom()) {
                connections.add(new Connection(channel));
            } else if (channel != null) {
                LOG.debug("{} is at its limit of connections, and refused one", address);
                channel.close();
            }
        } catch (IOException gone) {
            LOG.debug("A connection to {} ended at once: {}", address, gone.getMessage());
        }
    }

    @Override
    public void close(long deadline) {
        Flushing.await(loop.lock, () -> connections.all().stream().allMatch(Connection::isIdle), deadline);
        timers.close();
        loop.close();
    }

    /** It stands for each of its calls too, since they differ in nothing. */
    private final class Connection implements RecordStream.Owner, Connections.Member, Inbound {
        private final RdsAddress source;
        private final RecordStream stream;

        /** Those that are unanswered, or whose replies are unwritten. */
        private int calls;

        private volatile boolean closed;

        Connection(SocketChannel channel) throws IOException {
            source = Hosts.address(
                    channel.socket().getInetAddress(), channel.socket().getPort());
            stream = new RecordStream(loop, channel, null, null, this);
        }

        @Override
        public void onRecord(ByteBuffer record) {
            count(1);
            connections.onCall(this);
            ByteBuffer message = ByteBuffer.allocate(TransportHeader.MIN_BYTES + record.remaining());
            RecordStream.headerOf(record).write(message);
            Objects.requireNonNull(service).submit(message.put(record).flip(), this);
        }

        private void count(int change) {
            calls += change;
            stream.setReading(calls < RecordStream.CALLS_IN_FLIGHT);
        }

        @Override
        public void onWritten() {
            count(-1);
        }

        @Override
        public void onGrown() {
            if (connections.all().stream().mapToLong(Connection::heldBytes).sum() > MOST_HELD_BYTES) {
                Collections.max(connections.all(), Comparator.comparingLong(Connection::heldBytes))
                        .close("it held the most memory when the server had no more");
            }
        }

        long heldBytes() {
            return stream.heldBytes();
        }

        @Override
        public void onClosed(String reason) {
            LOG.debug("The connection from {} ended: {}", source, reason);
            closed = true;
            connections.remove(this);
        }

        @Override
        public boolean isIdle() {
            return calls == 0;
        }

        @Override
        public void close(String reason) {
            stream.close(reason);
        }

        @Override
        public RdsAddress source() {
            return source;
        }

        @Override
        public Object client() {
            return this;
        }

        @Override
        public int inlineBytes() {
            return RecordStream.INLINE_BYTES;
        }

        @Override
        public boolean isWanted() {
            return !closed;
        }

        @Override
        public void transfer(List<Transfer> transfers, boolean read) {
            throw new IllegalStateException("TCP has no chunks");
        }

        /** ERR_CHUNK, for a call above the server's limit, is shorter than a header and has no counterpart on TCP. */
        @Override
        public void reply(ByteBuffer message) {
            loop.execute(() -> {
                if (message.remaining() > TransportHeader.MIN_BYTES) {
                    stream.write(message);
                } else {
                    close("a call was above the limit of " + limits().maxMessage() + " bytes");
                }
            });
        }

        @Override
        public void drop() {
            loop.execute(() -> count(-1));
        }

        @Override
        public void refuse() {
            close("the server is at its limit of calls");
        }
    }
}
