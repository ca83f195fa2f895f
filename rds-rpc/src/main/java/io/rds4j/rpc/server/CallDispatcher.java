package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.support.InterceptedCall;
import io.rds4j.rpc.support.MemoryLimits;
import io.rds4j.rpc.support.Scheduler;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a carrier's messages, rejects those that are malformed, and schedules the rest. Thread-safe. */
public final class CallDispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(CallDispatcher.class);

    public final Scheduler scheduler;
    final ProcedureTable procedures;
    final ChunkLimits limits;
    final int credits;
    final long transferNanos;
    final HandlerScheduler handlers;
    final ReplyBudget replies;
    private final Shutdown shutdown;

    CallDispatcher(
            ServerCarrier carrier,
            ProcedureTable procedures,
            ServerLimits settings,
            Scheduler scheduler,
            Scheduler.Pool threads) {
        this.procedures = procedures;
        this.scheduler = scheduler;
        credits = carrier.profile().credits();
        limits = carrier.profile().limits(settings.maxMessageBytes());
        transferNanos = settings.transferNanos();
        long maxHeldBytes = MemoryLimits.forInlineCalls(limits.threshold() == 0 ? limits.maxMessage() : 0);
        handlers = new HandlerScheduler(carrier, settings, maxHeldBytes, scheduler, threads);
        replies = new ReplyBudget(settings.maxMessageBytes());
        shutdown = new Shutdown(carrier, handlers, scheduler);
    }

    public static CallDispatcher start(ServerCarrier carrier, ProcedureTable procedures, ServerLimits settings) {
        Scheduler scheduler = new Scheduler(carrier.stepper());
        CallDispatcher dispatcher =
                new CallDispatcher(carrier, procedures, settings, scheduler, scheduler.newPool("rds4j-rpc-handler"));
        carrier.start(dispatcher);
        return dispatcher;
    }

    /** Takes ownership of a message and schedules its call. It issues no RDMA, runs no handler and does not block. */
    public void submit(ByteBuffer message, ReplyChannel channel) {
        ServerCall call;
        try {
            call = new ServerCall(this, channel, message);
        } catch (ChunkException bad) {
            InterceptedCall.reject(procedures.interceptors, null, Reason.CHUNK_ERROR);
            reject(channel, bad);
            return;
        }
        channel.call = call;
        handlers.submit(call);
    }

    /** Returns the procedure that an RPC message would call, if the server has it. */
    public @Nullable Procedure<?, ?> procedureOf(ByteBuffer rpc) {
        HandlerBinding<?, ?> binding = procedures.peek(rpc);
        return binding == null ? null : binding.procedure;
    }

    public boolean hasOneWayProcedures() {
        return procedures.hasOneWay();
    }

    /** Cancels a client's calls that are no longer wanted. */
    public void dropUnwanted(ClientAccount client) {
        for (ServerCall call : handlers.callsOf(client)) {
            if (!call.channel.isWanted()) {
                call.cancel();
            }
        }
    }

    /** Counts bytes of a client's replies that begin or end a wait to be sent. While there are many, its calls do not run. */
    public void countUnsent(ClientAccount client, long change) {
        handlers.countUnsent(client, change);
    }

    /** Returns whether calls of other clients wait for memory: for their chunks, or else for their replies. */
    public boolean othersAwaitMemory(ClientAccount client, boolean forChunks) {
        return handlers.othersAwaitMemory(client, forChunks);
    }

    /** Makes a work item on the server's timer thread. It is run again if it finds the heap full. */
    public Work newWork(Runnable action) {
        return scheduler.newWork(action);
    }

    synchronized void startEvents() {
        scheduler.startEvents();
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

    /** Returns whether calls that come now are turned away. */
    public boolean isClosing() {
        return !handlers.admits();
    }

    /** As {@link ServerProvider.Server#close}. */
    public void close(long nanos, boolean runsWaitingCalls) {
        shutdown.run(nanos, runsWaitingCalls);
    }
}
