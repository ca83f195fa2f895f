package io.rds4j.rpc.server;

import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.marshal.IncomingCall;
import io.rds4j.rpc.message.FailureDetail;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.rpc.support.MemoryLimits;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call with a valid transport header. It runs in steps, each with a handler slot, and holds none while it waits for its chunks,
 * for a stage or for its client to take the reply. One thread works on it at a time; any thread may cancel it.
 */
final class ServerCall implements HandlerThread.Served {
    private static final Logger LOG = LoggerFactory.getLogger(ServerCall.class);

    /** A call that holds less is decoded in about the time that reading the clock takes. */
    private static final int SMALL_BYTES = 1024;

    final ReplyChannel channel;
    final ClientAccount account;

    /** The bytes of its inline message and its objects. */
    final int heldBytes;

    /** The most memory that fetching its chunks may take. */
    final int chunkBytes;

    // The monitor of HandlerScheduler guards these.
    final Ring.Link<ServerCall> place = new Ring.Link<>(this);
    final Ring.Link<ServerCall> inAccount = new Ring.Link<>(this);
    HandlerScheduler.State state = HandlerScheduler.State.NEW;
    boolean hasHadSlot;
    boolean holdsChunks;

    @Nullable
    Work memoryTimeout;

    @Nullable
    ServerCall nextUnstarted;

    /** Only a hint for the watchdog, and stored before any wait. So it needs no fence. */
    private @Nullable Thread handlerThread;

    volatile boolean awaitsRoom;

    private final CallDispatcher dispatcher;
    private final CallMemory memory;
    private final Cancellation cancellation;
    private final Invocation invocation;
    private final int xid;
    private final AtomicInteger openCalls = new AtomicInteger();

    /** Cleared at the end, because a thread or a {@link Caller} may keep a reference to the call. */
    private @Nullable IncomingCall incoming;

    private ReplyBudget.@Nullable Claim claim;
    private @Nullable IOException fetchFailure;
    private boolean lends;
    private boolean onSlot;
    private int encoderBytes;

    /** Why the reply's encoding was stopped. */
    private @Nullable RuntimeException stop;

    ServerCall(CallDispatcher dispatcher, ReplyChannel channel, ByteBuffer message) throws ChunkException {
        this.dispatcher = dispatcher;
        this.channel = channel;
        account = channel.account;
        heldBytes = message.capacity() + MemoryLimits.CALL_OVERHEAD_BYTES + MemoryLimits.ofHeaders(channel.headers());
        memory = new CallMemory(this, channel);
        IncomingCall call = IncomingCall.accept(message, dispatcher.limits, memory);
        incoming = call;
        chunkBytes = call.needsReads() ? call.messageLength() : 0;
        xid = call.header().xid();
        cancellation = new Cancellation(dispatcher, channel);
        HandlerBinding<?, ?> likely =
                call.header().kind() == TransportHeader.Kind.MSG ? dispatcher.procedures.peek(message) : null;
        invocation = new Invocation(dispatcher.procedures, likely, channel.source, cancellation);
    }

    private IncomingCall call() {
        return Objects.requireNonNull(incoming);
    }

    @Nullable
    HandlerBinding<?, ?> binding() {
        return invocation.binding();
    }

    boolean hasBegun() {
        return invocation.hasBegun();
    }

    /** Returns how long its next step is likely to take. */
    HandlerBinding.Pace pace() {
        HandlerBinding<?, ?> binding = binding();
        return binding == null ? HandlerBinding.Pace.SLOW : binding.pace();
    }

    /**
     * Takes the next step, with a slot. It throws nothing.
     *
     * @return what to {@linkplain #proceed proceed} with once the slot has been given back, or null if the call has ended
     */
    @Nullable
    Runnable step() {
        onSlot = true;
        try {
            if (!channel.isWanted()) {
                return drop();
            }
            return hasBegun() ? respond() : begin();
        } catch (ChunkException bad) {
            return fail(bad);
        } catch (IOException | RuntimeException | Error failure) {
            return abort(failure);
        } finally {
            onSlot = false;
        }
    }

    /** Runs a part of the call that needs no slot. It throws nothing. */
    void proceed(Runnable next) {
        try {
            next.run();
        } catch (RuntimeException | Error failure) {
            abort(failure);
            dispatcher.handlers.release(this);
        }
    }

    private @Nullable Runnable begin() throws IOException {
        if (chunkBytes > 0 && mustTurnAway(dispatcher.scheduler.now())) {
            return turnAway();
        }
        if (fetchFailure != null) {
            return failFetch(fetchFailure);
        }
        boolean small = heldBytes + chunkBytes < SMALL_BYTES;
        long decoding = small ? 0 : dispatcher.scheduler.now();
        memory.setDecoding(true);
        try {
            if (!invocation.decode(call().decoder(), memory::hasTransfersDue)) {
                return drop();
            }
        } catch (CallMemory.Suspended longCall) {
            // Its message is itself a chunk.
        } finally {
            memory.setDecoding(false);
        }
        if (memory.hasTransfersDue()) {
            return () -> memory.startTransfers(true, this::onFetched);
        }
        if (invocation.hasFailed()) {
            return respond();
        }
        long now = dispatcher.scheduler.now();
        if (mustTurnAway(now) || !channel.tryBegin(xid, call().needsHandles())) {
            return turnAway();
        }
        lends = call().lends();
        CompletionStage<?> stage = handle();
        Runnable next = stage != null ? () -> await(stage) : channel.isWanted() ? respond() : drop();
        Objects.requireNonNull(binding()).took(dispatcher.scheduler.now() - (small ? now : decoding));
        return next;
    }

    private boolean mustTurnAway(long now) {
        return channel.isLate(now) || (dispatcher.handlers.turnsAway() && channel.mayBeTurnedAway());
    }

    private void onFetched(@Nullable IOException failure) {
        fetchFailure = failure;
        dispatcher.handlers.resume(this);
    }

    private @Nullable CompletionStage<?> handle() {
        HandlerThread.serve(this);
        handlerThread = Thread.currentThread();
        try {
            return invocation.handle(memory::hasFailed);
        } finally {
            handlerThread = null;
            HandlerThread.serve(null);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action throws nothing.
    private void await(CompletionStage<?> stage) {
        dispatcher.handlers.awaitStage(this);
        stage.whenComplete(this::onResult);
        if (dispatcher.handlers.awaitsStage(this)) {
            channel.onSuspended();
            if (!channel.isWanted()) {
                cancel();
            }
        }
    }

    /** The reply is made on this thread, unless it has to wait for the client or for memory. */
    private void onResult(@Nullable Object result, @Nullable Throwable failure) {
        if (dispatcher.handlers.takeFromStage(this)) {
            proceed(() -> {
                invocation.complete(result, failure, memory::hasFailed);
                Runnable next;
                try {
                    next = !channel.isWanted() ? drop() : account.isBackedUp() ? this::resume : respond();
                } catch (ChunkException bad) {
                    next = fail(bad);
                } catch (IOException cause) {
                    next = abort(cause);
                }
                if (next == null) {
                    dispatcher.handlers.release(this);
                } else {
                    next.run();
                }
            });
        }
    }

    private void resume() {
        dispatcher.handlers.resume(this);
    }

    private @Nullable Runnable respond() throws IOException {
        if (memory.hasFailed() && invocation.hasFailed()) {
            throw ChunkException.badChunk(xid, "RDMA for " + invocation + " failed");
        }
        HandlerBinding<?, ?> binding = binding();
        if (binding != null
                && binding.procedure.isOneWay()
                && !channel.acknowledgesOneWay()
                && !invocation.hasFailed()) {
            invocation.report();
            return drop();
        }
        ByteBuffer message;
        try {
            message = encode();
        } catch (CallMemory.Suspended noRoom) {
            freeReply();
            return this::resume;
        } catch (CancellationException unwanted) {
            return drop();
        }
        invocation.report();
        if (!memory.hasTransfersDue() && !memory.hasOffer()) {
            channel.reply(message);
            return finish();
        }
        closeIncoming();
        if (claim != null) {
            claim.keep(memory.stagedBytes());
        }
        return () -> {
            dispatcher.handlers.releaseChunks(this);
            if (memory.hasTransfersDue()) {
                memory.startTransfers(false, failure -> proceed(() -> send(message, failure)));
            } else {
                send(message, null);
            }
        };
    }

    private ByteBuffer encode() throws IOException {
        ByteBuffer message = tryEncode();
        if (message != null) {
            return message;
        }
        try (DirectMemoryWait wait = new DirectMemoryWait(dispatcher, memory.pooledBytes())) {
            do {
                long neededBytes = memory.stagedBytes();
                freeReply();
                if (wait.mayGoOn(neededBytes) && channel.isWanted()) {
                    park(wait::pause);
                } else {
                    String problem = "the server has no room for its result in " + DirectMemory.limit()
                            + " bytes of direct memory; raise its -XX:MaxDirectMemorySize";
                    invocation.fail(new FailureDetail(FailureDetail.Kind.NO_ROOM, 0, problem), null);
                }
            } while ((message = tryEncode()) == null);
            return message;
        }
    }

    /** Returns null if there is no direct memory for it now. */
    private @Nullable ByteBuffer tryEncode() throws IOException {
        stop = null;
        invocation.encode(this::newEncoder, xid, () -> stop != null);
        if (stop != null) {
            throw stop;
        }
        try {
            return call().writeReply(channel.inlineBytes, dispatcher.credits);
        } catch (CallMemory.NoDirectMemory none) {
            return null;
        }
    }

    private ChunkEncoder newEncoder() {
        ChunkEncoder out = call().encoder(channel.inlineBytes);
        out.beforeGrowing(capacity -> {
            encoderBytes = capacity;
            growReply(0);
        });
        return out;
    }

    /** Makes room for the encoder and so many bytes of chunks. It may wait, or throw what stops the encoding. */
    void growReply(long chunks) {
        ReplyRoom room = channel.replyRoom();
        if (room == null) {
            room = claim = claim != null ? claim : dispatcher.replies.new Claim(channel);
        }
        long bytes = encoderBytes + chunks;
        if (!room.tryGrow(bytes) && dispatcher.scheduler.hasThreads()) {
            ReplyRoom waitedFor = room;
            park(() -> waitedFor.grow(bytes));
        }
    }

    /** Only a thread with a slot may wait. */
    private void park(Runnable wait) {
        try {
            if (!onSlot) {
                throw CallMemory.Suspended.INSTANCE;
            }
            channel.beforeWaiting();
            channel.onSuspended();
            awaitsRoom = true;
            dispatcher.handlers.countParked(account, 1);
            try {
                wait.run();
            } finally {
                dispatcher.handlers.countParked(account, -1);
                awaitsRoom = false;
            }
        } catch (CallMemory.Suspended | CancellationException stopped) {
            stop = stopped;
            throw stopped;
        }
    }

    /** Sends a reply whose write chunks have been written. */
    private void send(ByteBuffer message, @Nullable IOException failure) {
        if (failure == null && memory.hasOffer()) {
            channel.offer(message, () -> {
                finish();
                dispatcher.handlers.release(this);
            });
            return;
        }
        if (failure == null) {
            channel.reply(message);
        } else if (channel.isWanted()) {
            dispatcher.reject(
                    channel,
                    ChunkException.badChunk(xid, "RDMA for " + invocation + " failed: " + failure.getMessage()));
        } else {
            channel.drop();
        }
        finish();
        dispatcher.handlers.release(this);
    }

    @Override
    public int depth() {
        return account.depth;
    }

    @Override
    public void onBlocked(boolean blocked) {
        dispatcher.handlers.setBlocked(this, blocked);
        if (blocked) {
            channel.beforeWaiting();
            channel.onSuspended();
        }
    }

    @Override
    public void countCalls(int change) {
        openCalls.addAndGet(change);
    }

    /** Returns whether its handler is parked in a socket's wait, or with calls of its own in flight, for which it most likely waits. */
    boolean seemsBlocked() {
        Thread thread = handlerThread;
        Object blocker = thread == null ? null : LockSupport.getBlocker(thread);
        return blocker instanceof WaitQueue || (blocker != null && openCalls.get() > 0);
    }

    /** Lets its handler know that nobody waits for the result. */
    void tellHandler() {
        cancellation.cancel();
    }

    /** Called when it is no longer wanted. */
    void cancel() {
        cancellation.cancel();
        if (dispatcher.handlers.withdraw(this, true) || (!lends && dispatcher.handlers.takeFromStage(this))) {
            proceed(() -> {
                drop();
                dispatcher.handlers.release(this);
            });
        }
    }

    /** Called when its deadline has passed. A result is still sent, since the client's own deadline is a little later. */
    void expire() {
        cancellation.cancel();
        turnAwayIfWaiting();
    }

    void turnAwayIfWaiting() {
        if (dispatcher.handlers.withdraw(this, false)) {
            proceed(() -> {
                turnAway();
                dispatcher.handlers.release(this);
            });
        }
    }

    /** Has the client free the memory of a call that waits with chunks, and send it again. */
    void sendBackIfWaiting() {
        if (chunkBytes > 0 && channel.retriesFetches() && dispatcher.handlers.withdraw(this, false)) {
            proceed(() -> {
                sendBack(Reason.BUSY);
                dispatcher.handlers.release(this);
            });
        }
    }

    // Each of these ends the call, and returns null for the step that does so.

    private @Nullable Runnable drop() {
        boolean late = channel.nanosLeft() <= 0;
        cancellation.cancel();
        invocation.report(late ? Reason.TIMEOUT : Reason.CANCELLED, "its client no longer waits for it");
        channel.drop();
        return finish();
    }

    @Nullable
    Runnable turnAway() {
        boolean late = channel.nanosLeft() <= 0;
        invocation.report(late ? Reason.TIMEOUT : Reason.CLOSED, "");
        channel.turnAway(xid, late ? ReplyChannel.Obstacle.DEADLINE_PASSED : ReplyChannel.Obstacle.SERVER_CLOSING);
        return finish();
    }

    @Nullable
    Runnable refuse(String reason) {
        LOG.debug("A call from {} was refused: {}", channel.source, reason);
        invocation.report(Reason.BUSY, reason);
        channel.refuse();
        return finish();
    }

    private @Nullable Runnable failFetch(IOException failure) throws ChunkException {
        if (!channel.retriesFetches()) {
            throw ChunkException.badChunk(xid, "RDMA for " + invocation + " failed: " + failure.getMessage());
        }
        return sendBack(Reason.CHUNK_ERROR);
    }

    private @Nullable Runnable sendBack(Reason reason) {
        invocation.report(reason, "");
        channel.turnAway(xid, null);
        return finish();
    }

    private @Nullable Runnable fail(ChunkException bad) {
        try {
            invocation.report(Reason.CHUNK_ERROR, String.valueOf(bad.getMessage()));
            dispatcher.reject(channel, bad);
            return finish();
        } catch (OutOfMemoryError full) {
            return abort(full);
        }
    }

    /** Tells the client of a failure as soon as the heap allows, so that the client need not wait for its deadline. */
    private @Nullable Runnable abort(Throwable failure) {
        while (true) {
            try {
                if (Heap.hasRoom() || dispatcher.handlers.isClosed()) {
                    if (failure instanceof OutOfMemoryError) {
                        LOG.warn("The heap had no room for {} from {}", invocation, channel.source);
                    } else {
                        LOG.error("Replying to {} from {} failed", invocation, channel.source, failure);
                    }
                    invocation.report(hasBegun() ? Reason.LOST : Reason.BUSY, failure.toString());
                    if (hasBegun()) {
                        channel.abort();
                    } else {
                        channel.refuse();
                    }
                    return finish();
                }
            } catch (OutOfMemoryError full) {
                // It is tried again.
            }
            letGo(); // What fills the heap may be the calls' own memory.
            Heap.pause();
        }
    }

    private @Nullable Runnable finish() {
        letGo();
        while (true) {
            try {
                channel.onFinished();
                return null;
            } catch (OutOfMemoryError full) {
                Heap.pause(); // Other calls may wait for this one's memory.
            }
        }
    }

    private void letGo() {
        closeIncoming();
        freeReply();
    }

    private void closeIncoming() {
        if (incoming != null) {
            incoming.close();
            incoming = null;
        }
    }

    private void freeReply() {
        memory.freeReply();
        encoderBytes = 0;
        if (claim != null) {
            claim.keep(0);
            claim = null;
        }
    }
}
