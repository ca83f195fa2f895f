package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.IncomingCall;
import io.rds4j.rpc.message.CallHeader.Target;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.support.MemoryLimits;
import java.nio.ByteBuffer;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a carrier's messages, rejects those that are malformed or over a limit, and schedules the rest. Thread-safe. */
public final class CallDispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(CallDispatcher.class);
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(2);

    final ProcedureTable procedures;
    final int credits;
    final HandlerScheduler scheduler;

    private final ServerCarrier carrier;
    private final ChunkLimits limits;
    private final int maxCalls;

    /** The limit on the inline bytes of calls that run or wait. */
    private final long maxHeldBytes;

    private final AtomicInteger heldCalls = new AtomicInteger();
    private final AtomicLong heldBytes = new AtomicLong();
    private final AtomicBoolean closing = new AtomicBoolean();
    private final WaitQueue closers = new WaitQueue();

    CallDispatcher(ServerCarrier carrier, ProcedureTable procedures, ServerLimits settings, ExecutorService threads) {
        this.carrier = carrier;
        this.procedures = procedures;
        credits = carrier.profile().credits();
        limits = carrier.profile().limits(settings.maxMessageBytes());
        maxCalls = settings.maxCalls();
        maxHeldBytes = MemoryLimits.forInlineCalls(limits.threshold() == 0 ? limits.maxMessage() : 0);
        scheduler = new HandlerScheduler(settings, threads);
    }

    public static CallDispatcher start(ServerCarrier carrier, ProcedureTable procedures, ServerLimits settings) {
        CallDispatcher dispatcher =
                new CallDispatcher(carrier, procedures, settings, Threads.onDemand("rds4j-rpc-handler"));
        carrier.start(dispatcher);
        return dispatcher;
    }

    /** Takes ownership of a message and schedules its call. It issues no RDMA, runs no user code and does not block. */
    public void submit(ByteBuffer message, ReplyChannel channel) {
        ServerCall call = accept(message, channel);
        if (call != null) {
            scheduler.submit(call);
        }
    }

    /** As {@link #submit}, but a call that is likely to be quick is returned, for the caller to run itself. */
    public @Nullable Runnable submitUnlessQuick(ByteBuffer message, ReplyChannel channel) {
        ServerCall call = accept(message, channel);
        if (call == null) {
            return null;
        }
        try {
            if (!call.needsReads() && procedures.isQuick(Target.peek(message))) {
                return () -> scheduler.runHere(call);
            }
        } catch (OutOfMemoryError full) {
            // The call is already counted, so it must still be submitted.
        }
        scheduler.submit(call);
        return null;
    }

    /** Returns the procedure that an RPC message would call, if the server has it. */
    public @Nullable Procedure<?, ?> procedureOf(ByteBuffer rpc) {
        return procedures.procedure(Target.peek(rpc));
    }

    /** Drops a {@linkplain ReplyChannel#client client}'s waiting calls that are no longer wanted. */
    public void dropUnwanted(Object client) {
        scheduler.dropUnwanted(client);
    }

    /** Makes a work item on the server's timer thread. It is run again if it finds the heap full. */
    public Work newWork(Runnable action) {
        return scheduler.newWork(action);
    }

    private @Nullable ServerCall accept(ByteBuffer message, ReplyChannel channel) {
        int bytes = message.capacity();
        CallMemory memory = new CallMemory(channel);
        IncomingCall incoming;
        try {
            incoming = IncomingCall.accept(message, limits, memory);
        } catch (ChunkException bad) {
            reject(channel, bad);
            return null;
        }
        ServerCall call = new ServerCall(this, channel, incoming, memory, bytes);
        // Counted before closing is read, so that either close() waits for this call or this call sees the close.
        int count = heldCalls.incrementAndGet();
        boolean tooMuch = heldBytes.addAndGet(bytes) > maxHeldBytes || count > maxCalls;
        boolean closed = closing.get();
        if (!closed && !tooMuch) {
            return call;
        }
        release(bytes);
        if (closed) {
            channel.drop();
        } else {
            LOG.debug("{} is at its limit of calls, and refused one from {}", carrier.address(), channel.source);
            channel.refuse();
        }
        return null;
    }

    void reject(ReplyChannel channel, ChunkException bad) {
        LOG.debug("A message from {} was rejected: {}", channel.source, bad.getMessage());
        TransportHeader answer = bad.answer(credits);
        if (answer == null) {
            channel.drop();
        } else {
            ByteBuffer message = ByteBuffer.allocate(answer.length());
            answer.write(message);
            channel.reply(message.flip());
        }
    }

    /** Returns whether calls that come now are dropped. */
    public boolean isClosing() {
        return closing.get();
    }

    void release(int bytes) {
        heldBytes.addAndGet(-bytes);
        if (heldCalls.decrementAndGet() == 0 && closing.get()) {
            closers.wakeAll();
        }
    }

    public void close() {
        if (!closing.getAndSet(true)) {
            long deadline = Deadlines.after(LINGER_NANOS);
            try {
                closers.await(() -> heldCalls.get() == 0, deadline);
            } catch (InterruptedException endsTheWait) {
                Thread.currentThread().interrupt();
            }
            carrier.close(deadline);
            scheduler.close();
        }
    }
}
