package io.rds4j.rpc.rds;

import io.rds4j.ControlMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.server.CallDispatcher;
import io.rds4j.rpc.server.ReplyChannel;
import io.rds4j.rpc.server.ServerCarrier;
import io.rds4j.rpc.spi.ServerLimits;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server's one socket, for all clients. */
public final class RdsServer implements ServerCarrier {
    private static final Logger LOG = LoggerFactory.getLogger(RdsServer.class);

    private record Key(RdsAddress source, int xid) {}

    private final RdsSocket socket;

    private final WorkQueue timers = new WorkQueue("rds4j-rpc-timers", System::nanoTime);
    private final CallReader reader;
    private final ReplySender replies;
    private final ChunkTransfers operations;

    /** A call is removed only after its reply is in the socket, so that the answer to a probe cannot overtake the reply. */
    private final Map<Key, Request> requests = new ConcurrentHashMap<>();

    private @Nullable CallDispatcher dispatcher;

    public RdsServer(RdsSocket socket, ServerLimits limits) {
        this.socket = socket;

        reader = new CallReader(this, socket, timers);
        replies = new ReplySender(socket, timers, limits.transferNanos());
        operations = new ChunkTransfers(socket, limits.transferNanos());
    }

    @Override
    public RdsAddress address() {
        return socket.localAddress();
    }

    @Override
    public CarrierProfile profile() {
        return DatagramReader.PROFILE;
    }

    @Override
    public void start(CallDispatcher started) {
        dispatcher = started;
        timers.start();
        reader.start();
    }

    /** Handles a datagram, and returns a quick call for the reading thread to run, or null. */
    @Nullable
    Runnable onDatagram(RdsAddress source, ByteBuffer datagram) {
        if (datagram.remaining() < Integer.BYTES) {
            return null;
        }
        Key key = new Key(source, datagram.getInt(0));
        Notice notice = Notice.of(datagram);
        if (notice == null) {
            Request request = new Request(key);
            requests.putIfAbsent(key, request);
            return Objects.requireNonNull(dispatcher).submitUnlessQuick(datagram, request);
        }
        if (notice == Notice.PROBE && !requests.containsKey(key)) {
            Notice.UNKNOWN.trySend(socket, key.xid, Notice.attemptOf(datagram), source);
        } else if (notice == Notice.CANCELLED) {
            cancel(key);
        }
        return null;
    }

    private void cancel(Key key) {
        Request request = requests.remove(key);
        if (request != null) {
            request.givenUp = true;
            Objects.requireNonNull(dispatcher).dropUnwanted(key.source);
        }
    }

    void onStatuses(List<ControlMessage.Incoming> controls) {
        for (ControlMessage.Incoming control : controls) {
            if (control instanceof ControlMessage.RdmaStatus status) {
                operations.onStatus(status);
            }
        }
    }

    void onSocketClosed() {
        operations.onSocketClosed();
    }

    /**
     * Gives up all of a client's calls, since each would hold a handler until its timeout. A live client learns of it by
     * probing.
     */
    private void giveUp(RdsAddress client) {
        LOG.debug("Giving up the calls of {}, since a transfer did not end in time", client);
        for (Request request : requests.values()) {
            if (request.key.source.equals(client)) {
                request.givenUp = true;
                request.drop();
            }
        }
        Objects.requireNonNull(dispatcher).dropUnwanted(client);
        try {
            socket.cancelSentTo(client);
        } catch (RdsException closed) {
            // Closing has cancelled everything.
        }
    }

    @Override
    public void close(long deadline) {
        replies.flush(deadline);
        DatagramReader.discardUnread(socket);
        socket.close(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
        operations.onSocketClosed();
        reader.close();
        timers.destroy(System.nanoTime());
    }

    private final class Request extends ReplyChannel implements ChunkTransfers.Owner {
        final Key key;
        volatile boolean givenUp;
        private @Nullable CompletableFuture<Void> stragglers;

        Request(Key key) {
            super(key.source, key.source, DatagramReader.INLINE_BYTES);
            this.key = key;
        }

        @Override
        public RdsAddress source() {
            return key.source;
        }

        @Override
        public boolean isWanted() {
            return !givenUp && socket.isOpen();
        }

        @Override
        public void transfer(List<Transfer> transfers, boolean read) throws IOException {
            reader.beforeWaiting();
            operations.perform(this, transfers, read);
        }

        @Override
        public void onStalled() {
            giveUp(key.source);
        }

        @Override
        public void onStraggler(CompletableFuture<Void> ended) {
            stragglers = stragglers == null ? ended : CompletableFuture.allOf(stragglers, ended);
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // Neither the future nor the action fails.
        public void whenSettled(Runnable action) {
            if (stragglers == null) {
                action.run();
            } else {
                stragglers.thenRun(action);
            }
        }

        @Override
        public void reply(ByteBuffer message) {
            if (!givenUp) {
                replies.send(message, key.source, this::drop);
            }
        }

        @Override
        public void drop() {
            requests.remove(key, this);
        }

        /** The client's next probe finds that the call is gone. */
        @Override
        public void abort() {
            drop();
        }

        @Override
        public void refuse() {
            Notice.BUSY.trySend(socket, key.xid, Notice.NO_ATTEMPT, key.source);
            drop();
        }
    }
}
