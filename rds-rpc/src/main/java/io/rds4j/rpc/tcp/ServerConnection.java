package io.rds4j.rpc.tcp;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.message.LastWords;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.server.BegunCalls;
import io.rds4j.rpc.server.CallDispatcher;
import io.rds4j.rpc.server.ClientAccount;
import io.rds4j.rpc.server.ConnectionTable;
import io.rds4j.rpc.server.ReplyChannel;
import io.rds4j.rpc.server.ReplyRoom;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.support.Hosts;
import io.rds4j.rpc.support.MemoryLimits;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection of a TCP server. It is not read while it is at its limit of calls or bytes, or waits for memory. */
final class ServerConnection implements RecordStream.Owner, ConnectionTable.Member {
    private static final Logger LOG = LoggerFactory.getLogger(ServerConnection.class);

    /**
     * Above the number of hung calls at which our client moves to a new connection, so the calls sent until then still
     * run.
     */
    private static final int MAX_CALLS = RecordStream.CALLS_IN_FLIGHT * 3 / 2;

    /** The limit on the bytes of unanswered calls. It is within the scheduler's limit for one client. */
    private static final long MAX_CALL_BYTES = MemoryLimits.INLINE_BYTES / 4;

    /** The limit on replies that a libtirpc client leaves unread during a batch. */
    private static final long MAX_UNREAD_BYTES = 1 << 20;

    private final SelectorLoop loop;
    private final CallDispatcher dispatcher;
    private final ConnectionTable<ServerConnection> connections;
    private final IntFunction<MessageMemory> memories;
    private final int maxCalls;
    private final RdsAddress source;
    private final RecordStream stream;
    private final CallOrder order = new CallOrder();
    private final MessageMemory.Share share = new MessageMemory.Share();
    private final StallDetector stalls = new StallDetector();
    private final BegunCalls begun = new BegunCalls(RecordStream.CALLS_IN_FLIGHT);
    private final int maxSuspended;
    private final Runnable onMemory;

    // Both change if the first call announces a depth.
    private ClientAccount account = new ClientAccount(0);
    private MessageMemory memory;

    /** The memory of the record being read. */
    private MessageMemory.Claim reading;

    private boolean awaitsMemory;

    /** A call that waits for earlier ones. Nothing more is read meanwhile. */
    private @Nullable Waiting next;

    /** The calls that are unanswered, or whose replies are not yet written. */
    private int calls;

    private long callBytes;

    /** Those calls that have begun and wait for something else. They do not keep others from being read. */
    private int suspended;

    /** The unwritten replies that hold some of the server's memory. */
    private int countedReplies;

    private boolean hasOneWay;
    private volatile boolean fromLibtirpc;

    /** Whether it has been asked to send no more, and has not answered yet. */
    private boolean warned;

    private boolean saidGoodbye;
    private long movedBytes;
    private boolean closed;

    /** Whether no reply can reach the client any more. */
    private volatile boolean clientGone;

    private record Waiting(ByteBuffer message, Request request) {}

    ServerConnection(
            SocketChannel channel,
            SelectorLoop loop,
            CallDispatcher dispatcher,
            ConnectionTable<ServerConnection> connections,
            IntFunction<MessageMemory> memories,
            ServerLimits limits)
            throws IOException {
        this.loop = loop;
        this.dispatcher = dispatcher;
        this.connections = connections;
        this.memories = memories;
        memory = memories.apply(0);
        maxCalls = Math.max(RecordStream.CALLS_IN_FLIGHT, Math.min(MAX_CALLS, limits.maxCalls() / 2));
        maxSuspended = Math.max(0, limits.maxCalls() / 2 - maxCalls);
        onMemory = () -> loop.execute(this::resume);
        reading = memory.new Claim(share, onMemory);
        source = Hosts.address(
                channel.socket().getInetAddress(), channel.socket().getPort());
        stream = new RecordStream(loop, channel, null, null, limits.maxMessageBytes(), this);
    }

    MessageMemory memory() {
        return memory;
    }

    RdsAddress source() {
        return source;
    }

    @Override
    public boolean mayGrow(int capacity, int maxCapacity) {
        awaitsMemory = !reading.tryGrowRecord(capacity, maxCapacity);
        checkArrival();
        advance();
        return !awaitsMemory;
    }

    private void checkArrival() {
        if (awaitsMemory && stream.hasRestOfRecord()) {
            reading.onArrived();
        }
    }

    private void resume() {
        awaitsMemory = false;
        advance();
    }

    @Override
    public void onRecord(ByteBuffer record) {
        connections.onCall(this);
        int depth = order.depthIn(record.getInt(0));
        if (depth > 0) {
            account = new ClientAccount(depth);
            memory = memories.apply(depth);
        }
        Procedure<?, ?> procedure = dispatcher.procedureOf(record);
        boolean oneWay = procedure != null && procedure.isOneWay();
        hasOneWay |= oneWay;
        // One xid does not tell whether the client is libtirpc.
        boolean mayBeBatched = order.isFirst() && procedure != null && Xdr.VOID.equals(procedure.result());
        fromLibtirpc = order.onCall(record.getInt(0));
        boolean lastCall = warned && record.getInt(0) == LastWords.LAST_CALL_XID;
        warned &= !lastCall;
        if (fromLibtirpc && (calls > RecordStream.CALLS_IN_FLIGHT / 2 || stream.unwrittenBytes() > MAX_UNREAD_BYTES)) {
            // libtirpc reads nothing until its batch is written, and wants only the last call's reply.
            stream.discardQueued();
        }
        stalls.onRecordEnded();
        reading.onRecordEnded(record.remaining());
        ByteBuffer message = RecordStream.frame(record);
        Request request =
                new Request(reading, message.capacity(), oneWay, oneWay || mayBeBatched || fromLibtirpc || lastCall);
        next = new Waiting(message, request);
        reading = memory.new Claim(share, onMemory);
        calls++;
        callBytes += request.bytes;
        advance();
    }

    @Override
    public void onOversized(int xid, int length) {
        LOG.debug("A call of {} bytes from {} is above maxMessageBytes", length, source);
        stalls.onRecordEnded();
        reading.release();
        reading = memory.new Claim(share, onMemory);
        order.onCall(xid);
        calls++;
        stream.write(garbageArguments(xid), written -> endCall());
        advance();
    }

    private void endCall() {
        calls--;
        advance();
    }

    /** Starts the next call if the order allows, and resumes reading if the limits allow. */
    private void advance() {
        Waiting waiting = next;
        if (waiting != null && !closed && order.tryStart(waiting.request.oneWay)) {
            next = null; // First, since an answer that is given at once comes back here.
            try {
                dispatcher.submit(waiting.message, waiting.request);
            } catch (OutOfMemoryError full) {
                waiting.request.claim.release();
                throw full;
            }
        }
        stream.setReading(saidGoodbye
                || (next == null
                        && !awaitsMemory
                        && calls - Math.min(suspended, maxSuspended) < maxCalls
                        && callBytes < MAX_CALL_BYTES));
    }

    /** Makes the periodic check, and returns whether the connection has stalled while it holds memory. */
    boolean checkStalled() {
        checkArrival();
        boolean stalled = stalls.check(stream.pollMovedBytes(), stream.waitsForPeer(), awaitsMemory);
        return stalled && (reading.isUsed() || countedReplies > 0);
    }

    @Override
    public void onUnwritable() {
        clientGone = true;
        dispatcher.dropUnwanted(account);
    }

    @Override
    public void onClosed(String reason) {
        closed = true;
        clientGone = true;
        connections.remove(this);
        reading.release();
        if (next != null) {
            next.request.claim.release();
            next = null;
        }
        dispatcher.dropUnwanted(account);
        LOG.debug("The connection from {} ended: {}", source, reason);
    }

    @Override
    public boolean isIdle() {
        return calls == 0;
    }

    void warnOfClose() {
        if (!fromLibtirpc) {
            warned = true;
            stream.write(RecordStream.frame(LastWords.warning()), written -> {});
        }
    }

    /** Returns whether one-way calls may still be on their way. A foreign client never answers, so one that has made none gets only a moment. */
    boolean expectsCalls(boolean justWarned) {
        return warned && (hasOneWay || justWarned);
    }

    void sayGoodbye() {
        saidGoodbye = true;
        stream.write(begun.seal(), written -> {});
        stream.finishAndDiscardInput();
    }

    /** Returns whether bytes have moved since the last look. */
    boolean pollMoved() {
        long before = movedBytes;
        movedBytes = stream.pollMovedBytes();
        return movedBytes != before;
    }

    /** Only a reset tells a client that its one-way calls may not have run. */
    void resetIfBusy() {
        if (hasOneWay && calls > 0) {
            stream.resetAtClose();
        }
    }

    @Override
    public void close(String reason) {
        resetIfBusy();
        stream.close(reason);
    }

    private static ByteBuffer garbageArguments(int xid) {
        ChunkEncoder rpc = new ChunkEncoder(ReplyHeader.USUAL_MAX_BYTES);
        ReplyHeader.GARBAGE_ARGUMENTS.write(rpc, xid);
        return RecordStream.frame(rpc.inline());
    }

    private final class Request extends ReplyChannel.OnConnection implements RecordStream.Receipt, ReplyRoom {
        private final MessageMemory.Claim claim;
        private final int bytes;
        private final boolean oneWay;

        /** Whether its client may have sent it and gone, wanting no reply. */
        private final boolean outlivesConnection;

        /** The size of the reply, or 0 if there is none. */
        private int replyBytes;

        // The loop's lock guards these.
        private boolean counted;
        private boolean ended;

        Request(MessageMemory.Claim claim, int bytes, boolean oneWay, boolean outlivesConnection) {
            super(ServerConnection.this.source, account, begun, RecordStream.INLINE_BYTES);
            this.claim = claim;
            this.bytes = bytes;
            this.oneWay = oneWay;
            this.outlivesConnection = outlivesConnection;
        }

        @Override
        public boolean isWanted() {
            return !clientGone || oneWay || (outlivesConnection && (fromLibtirpc || !hasBegun()));
        }

        @Override
        public void transfer(List<Transfer> transfers, boolean read, Consumer<@Nullable IOException> onEnded) {
            throw new IllegalStateException("TCP has no chunks");
        }

        @Override
        public boolean acknowledgesOneWay() {
            return false;
        }

        @Override
        public boolean mayBeTurnedAway() {
            return !outlivesConnection;
        }

        @Override
        public void onSuspended() {
            loop.execute(() -> {
                if (!counted && !ended) {
                    counted = true;
                    suspended++;
                    advance();
                }
            });
        }

        @Override
        public ReplyRoom replyRoom() {
            return this;
        }

        @Override
        public boolean tryGrow(long capacity) {
            return capacity <= RecordReader.UNCOUNTED_BYTES || claim.tryGrowReply(bytes, (int) capacity);
        }

        @Override
        public void grow(long capacity) {
            claim.growReply(bytes, (int) capacity);
        }

        /** TCP has no transport header, so an error in one is sent as GARBAGE_ARGS. */
        @Override
        public void reply(ByteBuffer answer) {
            ByteBuffer reply =
                    answer.remaining() > TransportHeader.MIN_BYTES ? answer : garbageArguments(answer.getInt(0));
            loop.executeNowIfIdle(() -> queue(reply));
            replyBytes = reply.capacity();
        }

        private void queue(ByteBuffer reply) {
            try {
                countedReplies += claim.isUsed() ? 1 : 0;
                end();
                stream.write(reply, this);
                onAnswered();
            } catch (OutOfMemoryError full) {
                claim.release();
                throw full;
            }
        }

        @Override
        public void onDequeued(boolean written) {
            countedReplies -= claim.isUsed() ? 1 : 0;
            claim.release();
            endCall();
        }

        @Override
        public void onFinished() {
            if (replyBytes > 0) {
                claim.shrinkTo(replyBytes);
            } else {
                claim.release();
            }
        }

        @Override
        public void drop() {
            claim.release();
            loop.execute(() -> {
                if (oneWay) {
                    onAnswered();
                }
                end();
                endCall();
            });
        }

        private void end() {
            ended = true;
            suspended -= counted ? 1 : 0;
            order.onEnded(oneWay);
            callBytes -= bytes;
            advance();
        }

        @Override
        public void disconnect(String reason) {
            claim.release();
            loop.execute(() -> close(reason));
        }
    }
}
