package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Heap;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.chunk.ChunkDecoder;
import io.rds4j.rpc.chunk.ChunkEncoder;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.IncomingCall;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.Refusal;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call whose transport header is sound, from its RPC header to its reply, on one thread. */
final class Exchange extends Line.Member<Exchange> {
    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);

    final CallMemory memory;

    /** Those of its message. */
    final int heldBytes;

    /** The most that it may borrow to fetch its chunks. */
    final int chunkBytes;

    private final Service service;
    private final Inbound inbound;
    private final int xid;

    /** It is null after the end, since a thread keeps its first exchange while it runs others. */
    private @Nullable IncomingCall incoming;

    private @Nullable Account account;

    /** Whether its handler has begun. */
    private boolean handled;

    /** What a failure is logged as. */
    private Object subject = "a call";

    Exchange(Service service, Inbound inbound, IncomingCall call, CallMemory memory, int heldBytes) {
        this.service = service;
        this.inbound = inbound;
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
        return inbound.client();
    }

    boolean needsReads() {
        return call().needsReads();
    }

    void chargeTo(Account payer) {
        account = payer;
    }

    Account account() {
        return Objects.requireNonNull(account);
    }

    boolean isUnwanted() {
        return !inbound.isWanted();
    }

    /** Ends a call that has not run, with no answer. */
    void drop() {
        service.release(heldBytes);
        inbound.drop();
    }

    /** Ends a call that has not run, and tells its client. */
    void refuse(String reason) {
        service.release(heldBytes);
        LOG.debug("A call from {} was refused: {}", inbound.source(), reason);
        inbound.refuse();
    }

    /** Ends the call, and throws nothing. */
    void run() {
        try {
            respond();
        } catch (RuntimeException | Error failure) {
            abort(failure);
        } finally {
            incoming = null;
            service.release(heldBytes);
            finish();
        }
    }

    private void finish() {
        while (true) {
            try {
                inbound.onFinished();
                return;
            } catch (OutOfMemoryError full) {
                Heap.pause(); // Other calls may wait for this one's memory.
            }
        }
    }

    private void respond() {
        IncomingCall call = call();
        try (call) {
            ChunkEncoder reply = inbound.isWanted() ? answer() : null;
            if (reply != null && inbound.isWanted()) {
                inbound.reply(write(reply));
            } else {
                inbound.drop();
            }
        } catch (ChunkException bad) {
            service.reject(inbound, bad);
        } catch (IOException failure) {
            LOG.debug("RDMA for {} from {} failed: {}", subject, inbound.source(), failure.getMessage());
            inbound.reply(Service.bytesOf(TransportHeader.error(
                    xid, TransportHeader.VERSION, service.credits, TransportHeader.Kind.ERR_CHUNK)));
        }
    }

    /** Tells the client at once, as soon as the heap has room for that, rather than leave it to its deadline. */
    private void abort(Throwable failure) {
        while (inbound.isWanted()) {
            try {
                if (Heap.hasRoom()) {
                    if (failure instanceof OutOfMemoryError) {
                        LOG.warn("The heap had no room for {} from {}", subject, inbound.source());
                    } else {
                        LOG.error("Replying to {} from {} failed", subject, inbound.source(), failure);
                    }
                    if (handled) {
                        inbound.abort();
                    } else {
                        inbound.refuse();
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
                            service.catalogue.find(header.target()),
                            new Caller(inbound.source(), header.credential()),
                            in);
        } catch (Refusal refusal) {
            LOG.debug("Refused {} from {}: {}", subject, inbound.source(), refusal.getMessage());
            return begin(refusal.reply());
        }
    }

    private <A extends @Nullable Object, R extends @Nullable Object> @Nullable ChunkEncoder invoke(
            Binding<A, R> binding, Caller caller, ChunkDecoder in) throws Refusal, IOException {
        subject = binding.procedure;
        long start = System.nanoTime();
        try {
            service.catalogue.admit(binding, caller);
            A arguments = decode(binding, in);
            handled = true;
            R result = binding.handler.handle(arguments, caller);
            if (binding.procedure.isOneWay() && !inbound.acknowledgesOneWay()) {
                return null;
            }
            ChunkEncoder out = begin(ReplyHeader.SUCCESS);
            binding.procedure.result().encode(out, result);
            return out;
        } catch (Refusal refusal) {
            throw refusal;
        } catch (Exception | Error failure) {
            if (!handled && failure instanceof OutOfMemoryError full) {
                throw full;
            }
            if (memory.hasFailed()) {
                throw new IOException(failure.getMessage(), failure);
            }
            LOG.warn("The handler of {} failed for {}", subject, inbound.source(), failure);
            return begin(ReplyHeader.SYSTEM_ERROR);
        } finally {
            binding.took(System.nanoTime() - start);
        }
    }

    private <A extends @Nullable Object> A decode(Binding<A, ?> binding, ChunkDecoder in) throws Refusal {
        try {
            A arguments = binding.procedure.arguments().decode(in);
            in.finish();
            return arguments;
        } catch (XdrException garbage) {
            LOG.debug("Bad arguments for {} from {}: {}", subject, inbound.source(), garbage.getMessage());
            throw new Refusal(ReplyHeader.GARBAGE_ARGUMENTS);
        }
    }

    private ChunkEncoder begin(ReplyHeader header) {
        ChunkEncoder out = call().encoder();
        out.beforeGrowing(this::growReply);
        header.write(out, xid);
        return out;
    }

    private void growReply(int capacity) {
        if (!inbound.tryGrowReply(capacity)) {
            try {
                service.workers.countParked(account(), 1);
                inbound.growReply(capacity);
            } finally {
                service.workers.countParked(account(), -1);
            }
        }
    }

    /** A reply's transport header is never longer than its call's. */
    private ByteBuffer write(ChunkEncoder reply) throws IOException {
        ByteBuffer send = ByteBuffer.allocate(
                Math.min(inbound.inlineBytes(), call().header().length() + reply.length()));
        call().writeReply(send, service.credits);
        return send.flip();
    }
}
