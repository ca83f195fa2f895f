package io.rds4j.rpc.rdma;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.RpcPrivateData;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.server.BegunCalls;
import io.rds4j.rpc.server.CallDispatcher;
import io.rds4j.rpc.server.ClientAccount;
import io.rds4j.rpc.server.ConnectionTable;
import io.rds4j.rpc.server.ReplyChannel;
import io.rds4j.rpc.server.ServerCarrier;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.support.Hosts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A port of RDMA-CM and its connections. A message's receive stays unposted until its reply goes, which bounds a client's calls. */
public final class RdmaServer implements ServerCarrier {
    private static final Logger LOG = LoggerFactory.getLogger(RdmaServer.class);

    /** As many connections as fit in half of the JVM's direct memory. */
    private static final long MAX_CONNECTIONS =
            Math.max(1, DirectMemory.limit() / 2 / (MessageBuffers.MEMORY_BYTES + TransferPipeline.MEMORY_BYTES));

    private final DeviceLoop loop;
    private final ServerLimits limits;
    private final ConnectionTable<Connection> connections;
    private final RdsAddress address;
    private @Nullable CallDispatcher dispatcher;
    private boolean saidGoodbye;

    public RdmaServer(@Nullable String adapter, NodeAddress local, int port, ServerLimits limits) throws IOException {
        this.limits = limits;
        connections = new ConnectionTable<>((int) Math.min(limits.maxConnections(), MAX_CONNECTIONS));
        loop = new DeviceLoop(adapter, local, "rds4j-rpc-rdma-server");
        try {
            int bound = listen(loop.context(), port);
            address = loop.address(bound);
            loop.onReopened(context -> listen(context, bound));
        } catch (IOException | RuntimeException failure) {
            loop.close();
            throw failure;
        }
    }

    private int listen(DeviceContext context, int port) throws IOException {
        CmService.Listener listener = context.connectionManager().bind(port);
        listener.listen(this::onRequest);
        return listener.port();
    }

    @Override
    public RdsAddress address() {
        return address;
    }

    @Override
    public CarrierProfile profile() {
        return VerbsConnection.PROFILE;
    }

    @Override
    public void start(CallDispatcher started) {
        dispatcher = started;
        Work recovery = started.newWork(() -> loop.lock.run(connections::closeAll));
        loop.start(recovery::queue);
    }

    private void onRequest(CmEndpoint request, byte[] privateData) {
        Connection connection = new Connection(Hosts.address(request.remoteAddress(), 0), privateData);
        if (saidGoodbye || !connections.tryFreeSlot()) {
            LOG.debug(
                    "{} is closing or at its limit of connections, and refused {}", address, connection.source.node());
            request.reject(new byte[0]);
            request.close();
            return;
        }
        try {
            connection.channel.accept(request);
            connections.add(connection);
        } catch (IOException failure) {
            LOG.warn("{} cannot accept {}: {}", address, connection.source.node(), failure.getMessage());
        }
    }

    @Override
    public BooleanSupplier flush() {
        return () -> loop.lock.get(() -> connections.all().stream().noneMatch(each -> each.channel.hasUnsent()));
    }

    @Override
    public BooleanSupplier sayGoodbye() {
        loop.lock.run(() -> {
            saidGoodbye = true;
            connections.all().forEach(Connection::sayGoodbye);
        });
        return () -> loop.lock.get(
                () -> connections.all().stream().allMatch(each -> each.established && !each.channel.hasUnsent()));
    }

    @Override
    public void close() {
        loop.close();
    }

    private final class Connection implements VerbsConnection.Owner, ConnectionTable.Member {
        final VerbsConnection channel = new VerbsConnection(loop, this);
        final ClientAccount account;
        final BegunCalls begun = new BegunCalls(VerbsConnection.CREDITS);
        final RdsAddress source;
        final int inlineBytes;
        int calls;
        boolean established;
        volatile @Nullable String whyClosed;

        Connection(RdsAddress source, byte[] privateData) {
            this.source = source;
            account = new ClientAccount(PrivateDataWord.read(privateData));
            inlineBytes = VerbsConnection.OURS.inlineLimitTo(RpcPrivateData.read(privateData));
        }

        @Override
        public void onEstablished(byte[] privateData) {
            established = true;
            if (saidGoodbye) {
                sayGoodbye();
            }
        }

        void sayGoodbye() {
            ByteBuffer lastWords = begun.seal();
            if (established) {
                channel.send(lastWords, -1);
            }
        }

        @Override
        public void onMessage(ByteBuffer message, int slot) {
            calls++;
            connections.onCall(this);
            Objects.requireNonNull(dispatcher).submit(message, new Request(this, slot));
        }

        @Override
        public void onClosed(String reason) {
            LOG.debug("The connection from {} ended: {}", source.node(), reason);
            whyClosed = reason;
            connections.remove(this);
            Objects.requireNonNull(dispatcher).dropUnwanted(account);
        }

        @Override
        public boolean isIdle() {
            return calls == 0 && !channel.hasUnsent();
        }

        @Override
        public void close(String reason) {
            channel.close(reason);
        }
    }

    private final class Request extends ReplyChannel.OnConnection {
        private final Connection connection;
        private final int slot;

        Request(Connection connection, int slot) {
            super(connection.source, connection.account, connection.begun, connection.inlineBytes);
            this.connection = connection;
            this.slot = slot;
        }

        @Override
        public boolean isWanted() {
            return connection.whyClosed == null;
        }

        @Override
        public void transfer(List<Transfer> transfers, boolean read, Consumer<@Nullable IOException> onEnded) {
            // Only destroying the queue pair makes the device release the buffers.
            Work timeout = Objects.requireNonNull(dispatcher)
                    .newWork(() -> loop.lock.run(() -> connection.close("a transfer did not end in time")));
            IOException ended = new IOException("its connection ended");
            loop.lock.run(() -> {
                timeout.queueAfter(limits.transferNanos());
                connection.channel.transfer(transfers, read, done -> {
                    timeout.cancel();
                    onEnded.accept(done ? null : ended);
                });
            });
        }

        @Override
        public void reply(ByteBuffer message) {
            end(() -> {
                connection.channel.send(message, slot);
                onAnswered();
            });
        }

        @Override
        public void drop() {
            end(() -> connection.channel.repost(slot));
        }

        @Override
        public void disconnect(String reason) {
            end(() -> connection.channel.fail(reason));
        }

        private void end(Runnable how) {
            loop.lock.run(() -> {
                connection.calls--;
                how.run();
            });
        }
    }
}
