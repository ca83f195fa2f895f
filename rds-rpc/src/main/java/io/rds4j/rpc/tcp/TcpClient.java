package io.rds4j.rpc.tcp;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.client.CallQueue;
import io.rds4j.rpc.client.CallTable;
import io.rds4j.rpc.client.ClientCall;
import io.rds4j.rpc.client.ClientCarrier;
import io.rds4j.rpc.client.ServerLink;
import io.rds4j.rpc.client.ServerResolver;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.marshal.LocalMemory;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.LastWords;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.support.CloseWait;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's connections, one to each server. */
public final class TcpClient implements ClientCarrier {
    private static final Logger LOG = LoggerFactory.getLogger(TcpClient.class);

    /** Above this, calls wait in their queue, where a call that is given up is never sent. */
    private static final int MAX_UNWRITTEN_BYTES = 256 << 10;

    /** Our server stops reading a connection whose calls hold a little more than this, if its heap is small. */
    private static final int MAX_ABANDONED_BYTES = 2 << 20;

    /** How long a close, or the JVM's exit, waits for servers to take the one-way calls that were written. */
    private static final long DRAIN_SECONDS = 5;

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final String NOT_DRAINED = "the server had not taken them all when the client stopped waiting";

    private final @Nullable InetSocketAddress local;
    private final SelectorLoop loop;
    private final ServerResolver resolver;

    /** The open connections that have had a one-way call. */
    private final Set<Connection> withOneWay = new HashSet<>();

    private @Nullable Thread exitHook;
    private @Nullable CallTable calls;
    private int maxMessageBytes;

    public TcpClient(@Nullable String localHost) throws IOException {
        local = localHost == null ? null : new InetSocketAddress(InetAddress.getByName(localHost), 0);
        loop = new SelectorLoop("rds4j-rpc-tcp-client");
        resolver = new ServerResolver(loop.lock);
    }

    @Override
    public BriefLock lock() {
        return loop.lock;
    }

    @Override
    public CarrierProfile profile() {
        return RecordStream.PROFILE;
    }

    @Override
    public void start(CallTable started) {
        calls = started;
        maxMessageBytes = started.maxMessageBytes();
        loop.start(started::recover);
    }

    @Override
    public ServerLink open(CallQueue queue) {
        Connection connection = new Connection(queue);
        resolver.begin(queue, connection, address -> loop.execute(() -> connection.dial(address)));
        return connection;
    }

    @Override
    public LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) {
        throw new IllegalStateException("TCP has no chunks");
    }

    @Override
    public void close() {
        resolver.close();
        drain(connection -> connection.oneWayCalls.areConfirmed());
        loop.close();
        try {
            if (exitHook != null) {
                Runtime.getRuntime().removeShutdownHook(exitHook);
            }
        } catch (IllegalStateException exiting) {
            // The hook runs anyway, and finds nothing to do.
        }
    }

    /** The hook closes nothing, since the application's own hooks may still make calls. */
    private void drainAtExit() {
        if (exitHook == null) {
            exitHook = Threads.daemon("rds4j-rpc-drain", () -> drain(Connection::tryConfirm));
            try {
                Runtime.getRuntime().addShutdownHook(exitHook);
            } catch (IllegalStateException exiting) {
                // No hook can be added, so only close() waits for the calls.
            }
        }
    }

    private void drain(Predicate<Connection> done) {
        CloseWait.await(
                loop.lock,
                () -> withOneWay.stream().filter(done.negate()).toList().isEmpty(),
                Deadlines.after(TimeUnit.SECONDS.toNanos(DRAIN_SECONDS)));
        loop.lock.run(() -> withOneWay.forEach(connection -> connection.warnOfLoss(NOT_DRAINED)));
    }

    private final class Connection implements ServerLink, RecordStream.Owner {
        private final CallQueue queue;
        private @Nullable RecordStream stream;
        private final OneWayCalls oneWayCalls = new OneWayCalls();
        private final ReplyClaim claim;
        private final Work readAgain;
        private long unwrittenBytes;
        private boolean connected;
        private boolean broken;

        /** Whether the server has asked for no more calls. */
        private boolean closing;

        private @Nullable Program lastProgram;
        private boolean hasOneWay;
        private boolean warned;
        private boolean warnedOfLoss;

        Connection(CallQueue queue) {
            this.queue = queue;
            claim = new ReplyClaim(Objects.requireNonNull(calls));
            readAgain = calls.newWork(() -> Objects.requireNonNull(stream).setReading(true));
        }

        void dial(InetAddress address) {
            try {
                if (equals(queue.link())) {
                    // The wildcard is the address of a server on this machine that listens everywhere.
                    InetAddress host = address.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address;
                    InetSocketAddress remote =
                            new InetSocketAddress(host, queue.server().port());
                    stream = new RecordStream(loop, SocketChannel.open(), local, remote, maxMessageBytes, this);
                }
            } catch (IOException | RuntimeException failure) {
                onClosed(ServerResolver.describe(failure));
            }
        }

        @Override
        public void onConnected() {
            if (!connected) {
                connected = true;
                queue.sendWaiting();
            }
        }

        /** A procedure may never reply, so only the connection's own flow control holds calls back. */
        @Override
        public int window() {
            return connected ? Integer.MAX_VALUE : 0;
        }

        @Override
        public boolean countsAbandoned() {
            return true;
        }

        @Override
        public boolean isBlockedBy(int abandonedCalls, long abandonedBytes) {
            return abandonedCalls >= RecordStream.CALLS_IN_FLIGHT || abandonedBytes >= MAX_ABANDONED_BYTES;
        }

        /** Calls on a new connection must not overtake this one's one-way calls. */
        @Override
        public boolean tryRetire(boolean hasCalls) {
            return tryConfirm();
        }

        /** Returns whether every one-way call is known to have run. If not, it asks the server. */
        boolean tryConfirm() {
            if (oneWayCalls.areConfirmed()) {
                return true;
            }
            int xid = Objects.requireNonNull(calls).nextXid();
            Program program = oneWayCalls.beginPing(xid);
            if (program != null) {
                ping(program, xid);
            }
            return false;
        }

        private void ping(Program program, int xid) {
            ChunkEncoder ping = new ChunkEncoder(RecordReader.UNCOUNTED_BYTES);
            new CallHeader(CallHeader.Target.of(program.ping()), Credential.NONE).write(ping, xid);
            write(RecordStream.frame(ping.inline()), written -> {});
        }

        /** Later calls wait for the next server. The ping's reply shows that the one-way calls have run. */
        private void onWarning() {
            if (!closing) {
                closing = true;
                oneWayCalls.onPing(LastWords.LAST_CALL_XID);
                ping(Objects.requireNonNullElse(lastProgram, new Program(0, 0)), LastWords.LAST_CALL_XID);
                queue.onClosing(this);
            }
        }

        @Override
        public boolean hasUnconfirmedCalls() {
            return !oneWayCalls.areConfirmed();
        }

        @Override
        public boolean keepsOrder() {
            return true;
        }

        @Override
        public boolean send(ClientCall<?> call) throws IOException {
            if (broken || unwrittenBytes >= MAX_UNWRITTEN_BYTES) {
                return false;
            }
            if (lastProgram == null && queue.depth() > 0) {
                ping(call.program(), CallOrder.DEPTH_XID + queue.depth());
            }
            lastProgram = call.program();
            ByteBuffer message = ByteBuffer.allocate(TransportHeader.MIN_BYTES + call.inlineLength());
            call.writeTo(this, message, RecordStream.CALLS_IN_FLIGHT, Integer.MAX_VALUE);
            int xid = call.xid();
            int bytes = message.capacity();
            boolean oneWay = call.isOneWay();
            if (oneWay) {
                onOneWay(call.program());
            }
            write(message.flip(), written -> {
                unwrittenBytes -= bytes;
                if (written) {
                    onWritten(xid, oneWay);
                } else if (broken) {
                    onUnwritten(xid);
                }
            });
            unwrittenBytes += bytes;
            if (!oneWay && oneWayCalls.onCall(xid)) {
                tryConfirm();
            }
            return true;
        }

        private void onUnwritten(int xid) {
            ClientCall<?> call = queue.sentOver(this, xid);
            if (call != null) {
                queue.onNotRun(call);
            }
        }

        @Override
        public void onUnwritable() {
            broken = true;
        }

        @Override
        public boolean giveUp(ClientCall<?> call) {
            return !broken && Objects.requireNonNull(stream).withdraw(call.xid());
        }

        private void onOneWay(Program program) {
            oneWayCalls.onOneWay(program);
            if (!hasOneWay) {
                withOneWay.add(this);
                drainAtExit();
                hasOneWay = true;
            }
        }

        private void write(ByteBuffer message, RecordStream.Receipt receipt) {
            try {
                Objects.requireNonNull(stream).write(message, receipt);
            } catch (OutOfMemoryError full) {
                Objects.requireNonNull(calls).recover(); // The stream may be half changed.
                throw full;
            }
        }

        private void onWritten(int xid, boolean oneWay) {
            if (oneWay) {
                queue.onWritten(this, xid);
            }
            queue.sendWaiting();
        }

        /** Memory comes back on other threads, and nothing announces it. */
        @Override
        public boolean mayGrow(int capacity, int maxCapacity) {
            boolean granted = claim.tryTake(maxCapacity);
            if (!granted) {
                Objects.requireNonNull(stream).setReading(false);
                readAgain.queueAfter(RETRY_NANOS);
            }
            return granted;
        }

        @Override
        public void onRecord(ByteBuffer record) {
            claim.release(); // Its call counts it from here.
            if (LastWords.isWarning(record)) {
                onWarning();
                return;
            }
            if (queue.onClosingMessage(this, record)) {
                return;
            }
            TransportHeader header = RecordStream.headerOf(record);
            boolean later = oneWayCalls.isLater(header.xid());
            ReplyHeader reply = later ? headerOf(record.duplicate()) : null;
            // Our server refuses a call that is too long without waiting for earlier ones.
            if (reply != null && reply.status() != ReplyHeader.Status.GARBAGE_ARGS) {
                oneWayCalls.confirm();
            }
            if (!queue.onReply(this, header, record, null)
                    && hasOneWay
                    && !warned
                    && !oneWayCalls.isPing(header.xid())) {
                warnOfFailure(headerOf(record));
            }
        }

        private @Nullable ReplyHeader headerOf(ByteBuffer reply) {
            try {
                return ReplyHeader.read(new ChunkDecoder(reply));
            } catch (XdrException noReply) {
                LOG.debug("A record from {} is no reply: {}", queue.server(), noReply.getMessage());
                return null;
            }
        }

        /** Nothing else tells the user that one-way calls are being refused. */
        private void warnOfFailure(@Nullable ReplyHeader reply) {
            if (reply != null && reply.status() != ReplyHeader.Status.SUCCESS) {
                warned = true;
                LOG.warn("A one-way or abandoned call to {} failed: {}", queue.server(), reply.describe());
            }
        }

        void warnOfLoss(String reason) {
            if (!oneWayCalls.areConfirmed() && !warnedOfLoss) {
                warnedOfLoss = true;
                LOG.warn("One-way calls to {} may be lost: {}", queue.server(), reason);
            }
        }

        @Override
        public void onOversized(int xid, int length) {
            claim.release();
            queue.onBadReply(
                    this,
                    xid,
                    Reason.BAD_REPLY,
                    "its reply of " + length + " bytes is above the client's maxMessageBytes of " + maxMessageBytes);
        }

        @Override
        public void onClosed(String reason) {
            claim.release();
            if (withOneWay.remove(this) && !Objects.requireNonNull(stream).wasFinished()) {
                warnOfLoss(reason);
            }
            broken = true;
            if (stream != null) {
                stream.discardAll();
            }
            queue.onClosed(this, reason);
        }

        /**
         * Drains one-way calls first. After a close any reply causes a reset, which discards the calls that the server has
         * not received.
         */
        @Override
        public void close() {
            loop.execute(() -> {
                RecordStream open = stream;
                if (open != null && withOneWay.contains(this) && !oneWayCalls.areConfirmed()) {
                    open.finish();
                    Objects.requireNonNull(calls)
                            .newWork(() -> loop.execute(() -> open.close(NOT_DRAINED)))
                            .queueAfter(TimeUnit.SECONDS.toNanos(DRAIN_SECONDS));
                } else if (open != null) {
                    open.close("the client closed it");
                }
            });
        }
    }
}
