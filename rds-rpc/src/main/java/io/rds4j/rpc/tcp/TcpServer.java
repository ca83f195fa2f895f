package io.rds4j.rpc.tcp;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.core.transport.BindErrors;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.server.CallDispatcher;
import io.rds4j.rpc.server.ConnectionTable;
import io.rds4j.rpc.server.ServerCarrier;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.rpc.support.Hosts;
import io.rds4j.rpc.support.MemoryLimits;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A TCP port and its connections. When calls wait for memory, it closes the connections that hold some and have stalled. */
public final class TcpServer implements ServerCarrier {
    private static final Logger LOG = LoggerFactory.getLogger(TcpServer.class);
    private static final int BACKLOG = 1024;
    private static final long PAUSE_AFTER_FAILURE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long LONGEST_STALL_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** How long a closing server waits for a client that may never answer. */
    private static final long ANSWER_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** One for each depth, since the calls that fill one may be waiting for deeper ones. */
    private final List<MessageMemory> memories;

    private final ServerLimits limits;
    private final ConnectionTable<ServerConnection> connections;
    private final ServerSocketChannel listener;
    private final SelectorLoop loop;
    private final SelectionKey key;
    private final RdsAddress address;
    private final InetSocketAddress bound;
    private @Nullable CallDispatcher dispatcher;
    private @Nullable Work stallCheck;
    private int checksSinceStall;

    /** Whether it is closing, and must ask its clients to make no more one-way calls. */
    private boolean warns;

    public TcpServer(@Nullable String localHost, int port, ServerLimits limits) throws IOException {
        this.limits = limits;
        long bytes = MemoryLimits.forRecords(limits.maxMessageBytes());
        memories = IntStream.rangeClosed(0, HandlerThread.MAX_DEPTH)
                .mapToObj(depth -> new MessageMemory(depth == 0 ? bytes : bytes / 4, this::checkStallsLater))
                .toList();
        connections = new ConnectionTable<>(limits.maxConnections());
        InetSocketAddress local = new InetSocketAddress(
                localHost == null ? InetAddress.getLoopbackAddress() : InetAddress.getByName(localHost), port);
        listener = ServerSocketChannel.open();
        try {
            bind(listener, local);
            bound = (InetSocketAddress) listener.getLocalAddress();
            address = Hosts.address(local.getAddress(), bound.getPort());
            loop = new SelectorLoop("rds4j-rpc-tcp-server");
            key = loop.register(listener, SelectionKey.OP_ACCEPT, this::accept);
        } catch (IOException | RuntimeException failure) {
            listener.close();
            throw failure;
        }
    }

    private static void bind(ServerSocketChannel listener, InetSocketAddress local) throws IOException {
        try {
            listener.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(local, BACKLOG);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            throw BindErrors.explain(local, failure, "");
        }
    }

    @Override
    public RdsAddress address() {
        return address;
    }

    /** Returns the listener's own address. The IPv6 wildcard, which the JDK also uses for 0.0.0.0, takes both families. */
    public InetSocketAddress bound() {
        return bound;
    }

    @Override
    public CarrierProfile profile() {
        return RecordStream.PROFILE;
    }

    @Override
    public void start(CallDispatcher started) {
        dispatcher = started;
        Work recovery = started.newWork(() -> loop.execute(connections::closeAll));
        stallCheck = started.newWork(() -> loop.execute(this::closeStalled));
        loop.start(recovery::queue);
    }

    private void checkStallsLater() {
        Objects.requireNonNull(stallCheck)
                .queueAfter(Math.min(limits.transferNanos(), LONGEST_STALL_NANOS) / StallDetector.CHECKS_PER_STALL);
    }

    private void closeStalled() {
        if (memories.stream().anyMatch(MessageMemory::hasWaiters)) {
            checkStallsLater();
            if (++checksSinceStall == StallDetector.CHECKS_PER_STALL) {
                memories.forEach(MessageMemory::forgetStalls);
            }
            for (ServerConnection connection : List.copyOf(connections.all())) {
                if (connection.checkStalled() && connection.memory().hasWaiters()) {
                    LOG.warn(
                            "{} closed the connection from {}: it stalled, and held memory that other calls need",
                            address,
                            connection.source());
                    checksSinceStall = 0;
                    connection.memory().onStall();
                    connection.close("it stalled");
                }
            }
        }
    }

    /** Returns whether a connection was waiting. */
    private boolean accept() {
        SocketChannel channel;
        try {
            channel = listener.accept();
        } catch (IOException failure) {
            // When descriptors have run out the listener stays selected, and the loop would spin.
            LOG.warn("{} cannot accept: {}", address, failure.getMessage());
            Objects.requireNonNull(dispatcher)
                    .newWork(() -> loop.execute(() -> loop.setInterests(key, SelectionKey.OP_ACCEPT)))
                    .queueAfter(PAUSE_AFTER_FAILURE_NANOS);
            loop.setInterests(key, 0);
            return false;
        }
        try {
            if (channel != null && connections.tryFreeSlot()) {
                take(channel);
            } else if (channel != null) {
                LOG.debug("{} is at its limit of connections, and refused one", address);
                channel.close();
            }
        } catch (IOException gone) {
            LOG.debug("A connection to {} ended at once: {}", address, gone.getMessage());
        }
        return channel != null;
    }

    /**
     * Disconnects on a full heap, since an open and unread channel would keep its client's calls waiting until their
     * deadlines.
     */
    private void take(SocketChannel channel) throws IOException {
        try {
            ServerConnection connection = new ServerConnection(
                    channel, loop, Objects.requireNonNull(dispatcher), connections, memories::get, limits);
            connections.add(connection);
            if (warns) {
                connection.warnOfClose();
            }
        } catch (OutOfMemoryError full) {
            try {
                RecordStream.disconnect(channel);
            } finally {
                channel.close();
            }
        }
    }

    @Override
    public void onClosing() {
        if (Objects.requireNonNull(dispatcher).hasOneWayProcedures()) {
            loop.execute(() -> {
                warns = true;
                List.copyOf(connections.all()).forEach(ServerConnection::warnOfClose);
            });
        }
    }

    @Override
    public BooleanSupplier flush() {
        long answersDue = Deadlines.after(ANSWER_NANOS);
        CompletableFuture<Boolean> begun = afterQueuedTasks(() -> {});
        return () -> begun.isDone()
                && loop.lock.get(() -> connections.all().stream()
                        .allMatch(each -> each.isIdle() && !each.expectsCalls(System.nanoTime() - answersDue < 0)));
    }

    /** Our clients then end their connections. Another's may stay open, and is left once it is quiet. */
    @Override
    public BooleanSupplier sayGoodbye() {
        CompletableFuture<Boolean> said = afterQueuedTasks(() -> {
            stopListening();
            List.copyOf(connections.all()).forEach(ServerConnection::sayGoodbye);
        });
        AtomicLong quietAt = new AtomicLong(Deadlines.after(ANSWER_NANOS));
        return () -> said.isDone()
                && loop.lock.get(() -> {
                    for (ServerConnection connection : List.copyOf(connections.all())) {
                        if (connection.pollMoved()) {
                            quietAt.set(Deadlines.after(ANSWER_NANOS));
                        }
                    }
                    return connections.all().isEmpty() || System.nanoTime() - quietAt.get() > 0;
                });
    }

    private CompletableFuture<Boolean> afterQueuedTasks(Runnable action) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        loop.execute(() -> {
            action.run();
            done.complete(true);
        });
        return done;
    }

    /** It takes the connections that have been made, since a reset would not tell their clients that nothing ran. */
    private void stopListening() {
        try (listener) {
            loop.deregister(key);
            for (int left = BACKLOG; left > 0 && accept(); left--) {}
        } catch (IOException failure) {
            LOG.debug("Closing the listener of {} failed: {}", address, failure.getMessage());
        }
    }

    @Override
    public void close() {
        loop.lock.run(() -> connections.all().forEach(ServerConnection::resetIfBusy));
        loop.close();
    }
}
