package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Heap;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.marshal.IncomingCall;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.CallRefusedException;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one call with a valid transport header, on one thread: it decodes the call, runs the handler and replies. */
final class ServerCall extends IntrusiveQueue.Member<ServerCall> {
    private static final Logger LOG = LoggerFactory.getLogger(ServerCall.class);

    final CallMemory memory;

    /** The bytes of its inline message. */
    final int heldBytes;

    /** The most memory that fetching its chunks may take. */
    final int chunkBytes;

    private final CallDispatcher dispatcher;
    private final ReplyChannel channel;
    private final int xid;

    /** Cleared at the end, because a handler thread keeps a reference to its first call while it runs others. */
    private @Nullable IncomingCall incoming;

    private @Nullable ClientAccount account;

    /** Whether its handler has begun. */
    private boolean handled;

    /** Names the call in log messages. */
    private Object subject = "a call";

    ServerCall(CallDispatcher dispatcher, ReplyChannel channel, IncomingCall call, CallMemory memory, int heldBytes) {
        this.dispatcher = dispatcher;
        this.channel = channel;
        incoming = call;
        this.memory = memory;
        this.heldBytes = heldBytes;
        chunkBytes = call.needsReads() ? call.messageLength() : 0;
        xid = call.header().xid();
    }

    private IncomingCall call() {
        return Objects.requireNonNull(incoming);
    }

    Object client() {
        return channel.client;
    }

    boolean needsReads() {
        return call().needsReads();
    }

    void chargeTo(ClientAccount payer) {
        account = payer;
    }

    ClientAccount account() {
        return Objects.requireNonNull(account);
    }

    boolean isUnwanted() {
        return !channel.isWanted();
    }

    /** Ends a call that has not run, with no answer. */
    void drop() {
        dispatcher.release(heldBytes);
        channel.drop();
    }

    /** Ends a call that has not run, and tells its client. */
    void refuse(String reason) {
        dispatcher.release(heldBytes);
        LOG.debug("A call from {} was refused: {}", channel.source, reason);
        channel.refuse();
    }

    /** Ends the call, and throws nothing. */
    void run() {
        try {
            respond();
        } catch (RuntimeException | Error failure) {
            abort(failure);
        } finally {
            incoming = null;
            dispatcher.release(heldBytes);
            finish();
        }
    }

    private void finish() {
        while (true) {
            try {
                channel.onFinished();
                return;
            } catch (OutOfMemoryError full) {
                Heap.pause(); // Other calls may wait for this one's memory.
            }
        }
    }

    private void respond() {
        IncomingCall call = call();
        try (call) {
            ChunkEncoder reply = channel.isWanted() ? answer() : null;
            if (reply != null && channel.isWanted()) {
                channel.reply(write(reply));
            } else {
                channel.drop();
            }
        } catch (ChunkException bad) {
            dispatcher.reject(channel, bad);
        } catch (IOException failure) {
            dispatcher.reject(
                    channel, ChunkException.badChunk(xid, "RDMA for " + subject + " failed: " + failure.getMessage()));
        }
    }

    /** Tells the client of a failure as soon as the heap allows, so that the client need not wait for its deadline. */
    private void abort(Throwable failure) {
        while (channel.isWanted()) {
            try {
                if (Heap.hasRoom()) {
                    if (failure instanceof OutOfMemoryError) {
                        LOG.warn("The heap had no room for {} from {}", subject, channel.source);
                    } else {
                        LOG.error("Replying to {} from {} failed", subject, channel.source, failure);
                    }
                    if (handled) {
                        channel.abort();
                    } else {
                        channel.refuse();
                    }
                    return;
                }
            } catch (OutOfMemoryError full) {
                // It is tried again.
            }
            Heap.pause();
        }
    }

    /** Returns the encoded reply, or null if the message gets none. */
    private @Nullable ChunkEncoder answer() throws IOException {
        try {
            ChunkDecoder in = call().decoder();
            CallHeader header = CallHeader.read(in);
            return header == null
                    ? null
                    : invoke(
                            dispatcher.procedures.find(header.target()),
                            new Caller(channel.source, header.credential()),
                            in);
        } catch (CallRefusedException refusal) {
            LOG.debug("Refused {} from {}: {}", subject, channel.source, refusal.getMessage());
            return begin(refusal.reply());
        }
    }

    private <A extends @Nullable Object, R extends @Nullable Object> @Nullable ChunkEncoder invoke(
            HandlerBinding<A, R> binding, Caller caller, ChunkDecoder in) throws CallRefusedException, IOException {
        subject = binding.procedure;
        long start = System.nanoTime();
        try {
            dispatcher.procedures.admit(binding, caller);
            A arguments = decode(binding, in);
            handled = true;
            R result = binding.handler.handle(arguments, caller);
            if (binding.procedure.isOneWay() && !channel.acknowledgesOneWay()) {
                return null;
            }
            ChunkEncoder out = begin(ReplyHeader.SUCCESS);
            binding.procedure.result().encode(out, result);
            return out;
        } catch (CallRefusedException refusal) {
            throw refusal;
        } catch (Exception | Error failure) {
            if (!handled && failure instanceof OutOfMemoryError full) {
                throw full;
            }
            if (memory.hasFailed()) {
                throw new IOException(failure.getMessage(), failure);
            }
            LOG.warn("The handler of {} failed for {}", subject, channel.source, failure);
            return begin(ReplyHeader.SYSTEM_ERROR);
        } finally {
            binding.took(System.nanoTime() - start);
        }
    }

    private <A extends @Nullable Object> A decode(HandlerBinding<A, ?> binding, ChunkDecoder in)
            throws CallRefusedException {
        try {
            A arguments = binding.procedure.arguments().decode(in);
            in.finish();
            return arguments;
        } catch (XdrException garbage) {
            LOG.debug("Bad arguments for {} from {}: {}", subject, channel.source, garbage.getMessage());
            throw new CallRefusedException(ReplyHeader.GARBAGE_ARGUMENTS);
        }
    }

    private ChunkEncoder begin(ReplyHeader header) {
        ChunkEncoder out = call().encoder();
        out.beforeGrowing(this::growReply);
        header.write(out, xid);
        return out;
    }

    private void growReply(int capacity) {
        if (!channel.tryGrowReply(capacity)) {
            try {
                dispatcher.scheduler.countParked(account(), 1);
                channel.growReply(capacity);
            } finally {
                dispatcher.scheduler.countParked(account(), -1);
            }
        }
    }

    /** A reply's transport header is never longer than its call's. */
    private ByteBuffer write(ChunkEncoder reply) throws IOException {
        ByteBuffer send = ByteBuffer.allocate(
                Math.min(channel.inlineBytes, call().header().length() + reply.length()));
        call().writeReply(send, dispatcher.credits);
        return send.flip();
    }
}
