package io.rds4j.rpc.client;

import io.rds4j.RdsAddress;
import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.TimerWheel;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RefusedException;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.marshal.LocalMemory;
import io.rds4j.rpc.marshal.OfferedReply;
import io.rds4j.rpc.marshal.OutgoingCall;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.FailureDetail;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.spi.CallSettings;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.support.FullHeap;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.rpc.support.InterceptedCall;
import io.rds4j.rpc.support.MemoryLimits;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One call. The calling side encodes it before it begins, and takes its result after it has ended, both without the lock. */
public final class ClientCall<R extends @Nullable Object> {
    /** How long a call waits for direct memory when no other call holds any. */
    private static final long SHORTAGE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How a call ended. */
    sealed interface Ending {}

    record Reply(
            TransportHeader header,
            ByteBuffer body,
            @Nullable OfferedReply fetched) implements Ending {}

    record Failure(Reason reason, String problem, @Nullable Throwable cause) implements Ending {}

    private record Written() implements Ending {}

    /** The end of a one-way call that gets no reply. */
    static final Ending WRITTEN = new Written();

    final RdsAddress server;
    final Procedure<?, R> procedure;
    final CallSettings<Credential> settings;
    final long deadline;

    /** The handler that has made it. */
    final HandlerThread.@Nullable Served maker = HandlerThread.served();

    /** Its place among its queue's calls. */
    final Ring.Link<ClientCall<?>> place = new Ring.Link<>(this);

    /** When the call ends, either the waiter is woken or the future is completed. */
    @Nullable
    Thread waiter;

    @Nullable
    CallFuture<R> future;

    /** Its deadline, unless its caller's thread keeps that. */
    TimerWheel.@Nullable Timer<ClientCall<?>> timer;

    /** Whether a blocking call gets a timer. */
    boolean hasTimer;

    /** Whether the waiter needs waking. */
    volatile boolean parked;

    /** The next of the ended calls that have yet to be woken. */
    @Nullable
    ClientCall<?> nextToWake;

    @Nullable
    CallQueue queue;

    int attempts;

    /** The number of attempts that may have run, or may yet. */
    int deliveries;

    boolean inWindow;

    /** Whether a closing server has turned it away, so that it waits for the next one. */
    boolean awaitsRestart;

    // What it holds of the heap, as CallLimits counts it.
    List<ByteBuffer> heapItems = List.of();
    int ownBytes;
    long itemBytes;
    int countedItems;

    /** What its link knows of its latest attempt. */
    public @Nullable Object transit;

    private final CallTable calls;
    private final int xid;
    private final OutgoingCall outgoing;
    private final ChunkEncoder encoder;
    private Map<String, String> headers;
    private @Nullable InterceptedCall intercepted;
    private StagingMemory.@Nullable Exhausted shortage;
    private long shortageDeadline;
    private int arrivedBytes;
    private volatile @Nullable Ending ending;

    ClientCall(CallTable calls, RdsAddress server, Procedure<?, R> procedure, CallSettings<Credential> settings) {
        this.calls = calls;
        this.server = server;
        this.procedure = procedure;
        this.settings = settings;
        xid = calls.nextXid();
        headers = settings.headers();
        deadline = calls.now() + settings.timeoutNanos();
        outgoing = new OutgoingCall(xid, calls.limits);
        encoder = outgoing.encoder(calls.carrier.profile().inlineBytes());
    }

    /** Shows the call to the interceptors, and encodes it. */
    @SuppressWarnings({"unchecked", "NullAway"}) // RpcClient takes only arguments of the procedure's type.
    void prepare(@Nullable Object arguments) throws RpcException {
        if (!calls.interceptors.isEmpty()) {
            intercept(arguments);
        }
        if (!settings.headers().isEmpty() && !calls.carrier.hasHeaders()) {
            throw exception(Reason.BAD_CALL, false, "only calls over RDS can have headers", null);
        }
        try {
            new CallHeader(CallHeader.Target.of(procedure), settings.credential()).write(encoder, xid);
            ((XdrCodec<@Nullable Object>) procedure.arguments()).encode(encoder, arguments);
            for (int i = 0; i < settings.results().size(); i++) {
                outgoing.offerResult(settings.results().get(i));
            }
            heapItems = outgoing.heapItems();
        } catch (XdrException | IllegalArgumentException | UncheckedIOException bad) {
            String hint = encoder.overflowed() ? "; see maxMessageBytes" : "";
            throw exception(Reason.BAD_CALL, false, bad.getMessage() + hint, bad);
        } catch (OutOfMemoryError full) {
            throw exception(Reason.BUSY, false, FullHeap.REASON, full);
        }
        ownBytes = MemoryLimits.CALL_OVERHEAD_BYTES + encoder.capacity() + MemoryLimits.ofHeaders(headers);
        for (int i = 0; i < heapItems.size(); i++) {
            itemBytes += heapItems.get(i).remaining();
        }
        outgoing.expect(ReplyHeader.USUAL_MAX_BYTES, procedure.result().size());
    }

    private void intercept(@Nullable Object arguments) throws RpcException {
        intercepted = new InterceptedCall(procedure, server, arguments, null, headers);
        try {
            intercepted.begin(calls.interceptors);
            headers = intercepted.headers();
        } catch (RefusedException refusal) {
            throw exception(Reason.REFUSED, false, "an interceptor refused it: " + refusal.getMessage(), refusal);
        } catch (RuntimeException failure) {
            throw exception(Reason.BAD_CALL, false, "an interceptor failed: " + failure, failure);
        }
    }

    /** Tells the interceptors of the end. */
    void report(@Nullable Object result, @Nullable Throwable failure) {
        if (intercepted != null) {
            intercepted.end(
                    result,
                    failure == null || failure instanceof RpcException
                            ? (RpcException) failure
                            : exception(
                                    hasEnded() ? Reason.BAD_REPLY : Reason.BAD_CALL,
                                    deliveries > 0,
                                    failure.toString(),
                                    failure));
        }
    }

    void reportCancelled() {
        if (intercepted != null) {
            intercepted.end(null, exception(Reason.CANCELLED, deliveries > 0, "it was cancelled", null));
        }
    }

    public int xid() {
        return xid;
    }

    public Program program() {
        return procedure.program();
    }

    public boolean isOneWay() {
        return procedure.isOneWay();
    }

    public boolean failsFast() {
        return settings.failFast();
    }

    public boolean isAsync() {
        return waiter == null;
    }

    /** Returns whether this thread is the one that waits for it. */
    public boolean isCallersThread() {
        return Thread.currentThread().equals(waiter);
    }

    /** Returns how many times it has been sent. */
    public int attempts() {
        return attempts;
    }

    public Map<String, String> headers() {
        return headers;
    }

    /** Returns its deadline, on the client's clock. */
    public long deadline() {
        return deadline;
    }

    public long timeoutNanos() {
        return settings.timeoutNanos();
    }

    /** Returns the queue of a call that has begun. */
    public CallQueue queue() {
        return Objects.requireNonNull(queue);
    }

    /** Returns the bytes of its RPC message that are not in chunks. */
    public int inlineLength() {
        return encoder.length();
    }

    /** As {@link OutgoingCall#writeTo}, but returns false if it must wait for memory. */
    public boolean writeTo(ServerLink link, ByteBuffer send, int credits, int replyLimit) throws IOException {
        try {
            outgoing.writeTo(send, credits, replyLimit, new Loan(link));
            shortage = null;
            return true;
        } catch (StagingMemory.Exhausted now) {
            if (!now.heldByCalls && (shortage == null || shortage.heldByCalls)) {
                // No call holds any, so it is the application's. The JDK also collects before it refuses a buffer.
                DirectMemory.onDiscarded();
                DirectMemory.requestCollection();
                shortageDeadline = calls.now() + SHORTAGE_NANOS;
            } else if (!now.heldByCalls && shortageDeadline - calls.now() < 0) {
                throw now;
            }
            shortage = now;
            return false;
        }
    }

    boolean awaitsMemory() {
        return shortage != null;
    }

    /** Returns whether the server can reach any of its memory. */
    public boolean isExposed() {
        return outgoing.isExposed();
    }

    /** Returns whether its reply depends on the handles that it has now. */
    public boolean offersRoom() {
        return outgoing.offersRoom();
    }

    /** As {@link OutgoingCall#detach}. The result must be run under the lock. */
    public @Nullable Runnable detachHandles() {
        return outgoing.detach();
    }

    /** Revokes its handles and frees its staging memory. It can then be written again. */
    public void revoke() {
        outgoing.close();
    }

    public long nanosLeft() {
        return deadline - calls.now();
    }

    /** Returns whether the calling thread should keep waiting. Only that thread may ask. */
    public boolean isAwaited() {
        return ending == null && !Thread.currentThread().isInterrupted() && nanosLeft() > 0;
    }

    /** Keeps the calling thread for as long as it should wait. Before it sleeps, it may look for replies with a batch of its own. */
    public void park(@Nullable Runnable look) {
        if (!hasTimer && ending == null) {
            yieldToOthers(look);
        }
        parked = true;
        while (isAwaited()) {
            if (hasTimer) {
                LockSupport.park(this);
            } else {
                LockSupport.parkNanos(this, nanosLeft());
            }
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed alone.
    private void yieldToOthers(@Nullable Runnable look) {
        long now = calls.now();
        for (int i = 0; i < YieldPolicy.MAX_YIELDS && ending == null && calls.yields.allows(now); i++) {
            long began = now;
            Thread.yield();
            if (ending == null && look != null) {
                calls.batch.tryRun(look);
            }
            now = calls.now();
            calls.yields.onYielded(began, now);
        }
    }

    boolean hasEnded() {
        return ending != null;
    }

    /** The handles are revoked first, because the caller may reuse its buffers as soon as it sees the ending. */
    void end(Ending how) {
        if (how instanceof Reply && outgoing.offersRoom()) {
            outgoing.revoke();
        } else {
            outgoing.close();
        }
        if (how instanceof Reply reply) {
            int bytes = reply.fetched == null ? reply.body.capacity() : reply.fetched.length();
            if (bytes > ResultMemory.UNCOUNTED_BYTES) {
                arrivedBytes = bytes;
                calls.results.countArrived(bytes);
            }
        }
        ending = how;
    }

    /** Frees all that an ended call holds. Idempotent. */
    void release() {
        outgoing.close();
        if (arrivedBytes > 0) {
            calls.results.countArrived(-arrivedBytes);
            arrivedBytes = 0;
        }
    }

    /** Returns the result of a call that has ended, and frees what it borrowed. */
    R take() throws RpcException {
        try {
            if (ending instanceof Reply reply) {
                return decode(reply);
            }
            if (ending instanceof Written) {
                return procedure.result().fromBytes(new byte[0]);
            }
            Failure failure = (Failure) Objects.requireNonNull(ending);
            throw exception(failure.reason, deliveries > 0, failure.problem, failure.cause);
        } finally {
            release();
        }
    }

    private R decode(Reply reply) throws RpcException {
        checkTransport(reply.header);
        try {
            ChunkDecoder in = outgoing.reply(reply.header, reply.body, reply.fetched);
            ReplyHeader header = ReplyHeader.read(in);
            if (header.status() != ReplyHeader.Status.SUCCESS) {
                throw failureOf(
                        header, header.status() == ReplyHeader.Status.SYSTEM_ERR ? FailureDetail.read(in) : null);
            }
            R result = procedure.result().decode(in);
            in.finish();
            return result;
        } catch (RpcException failure) {
            throw failure;
        } catch (IOException | XdrException bad) {
            Reason reason = outgoing.overflowedBuffer() ? Reason.CHUNK_ERROR : Reason.BAD_REPLY;
            throw exception(reason, true, "the reply cannot be decoded: " + bad.getMessage(), bad);
        } catch (OutOfMemoryError full) {
            throw exception(Reason.BUSY, true, "the JVM's heap has no room for its result", full);
        }
    }

    private RpcException failureOf(ReplyHeader header, @Nullable FailureDetail detail) {
        if (detail == null) {
            return exception(
                    header.reason(),
                    deliveries > 1 || header.status() == ReplyHeader.Status.SYSTEM_ERR,
                    header.describe(),
                    null);
        }
        if (detail.kind() != FailureDetail.Kind.REFUSED) {
            return exception(detail.kind().reason, true, detail.text(), null);
        }
        String problem = "the server refused it with code " + detail.code() + ": " + detail.text();
        return exception(Reason.REFUSED, deliveries > 1, problem, new RefusedException(detail.code(), detail.text()));
    }

    private void checkTransport(TransportHeader header) throws RpcException {
        if (header.kind() == TransportHeader.Kind.ERR_CHUNK) {
            String problem =
                    "the server could not use its chunks: the call is above the server's maxMessageBytes, or the result is above "
                            + outgoing.describeRoom();
            throw exception(Reason.CHUNK_ERROR, true, problem, null);
        }
        if (header.kind() == TransportHeader.Kind.ERR_VERS) {
            String problem = "the server speaks only versions " + Integer.toUnsignedString(header.lowVersion()) + " to "
                    + Integer.toUnsignedString(header.highVersion()) + " of RPC-over-RDMA";
            throw exception(Reason.PROTOCOL_MISMATCH, deliveries > 1, problem, null);
        }
    }

    RpcException exception(Reason reason, boolean mayHaveRun, String problem, @Nullable Throwable cause) {
        return new RpcException(
                reason, mayHaveRun, "the call of " + procedure + " at " + server + " failed: " + problem, cause);
    }

    /** The staging memory of one attempt, which may outlive the call. */
    private final class Loan implements LocalMemory {
        private final ServerLink link;
        private @Nullable BorrowedBuffers buffers;

        Loan(ServerLink link) {
            this.link = link;
        }

        @Override
        public int largestOffer() {
            return calls.staging.largestOffer;
        }

        /** A copy can stay exposed after the call is given up. It is made only if there is room for it. */
        @Override
        public boolean exposesInPlace(long bytes) {
            return !link.isBrokenByStaleHandles()
                    || bytes > 2L * largestOffer()
                    || (shortage != null && !shortage.heldByCalls);
        }

        @Override
        public boolean fetchesReplies() {
            return link.fetchesReplies();
        }

        @Override
        public ByteBuffer allocate(int length) throws IOException {
            if (queue().hasEarlierStarved()) {
                throw new StagingMemory.Exhausted(true);
            }
            buffers = buffers == null ? new BorrowedBuffers() : buffers;
            return queue().staging.allocate(length, buffers);
        }

        @Override
        public void freeAll() {
            if (buffers != null) {
                queue().staging.freeAll(buffers);
            }
        }

        @Override
        public Exposure expose(ByteBuffer buffer, boolean writable) throws IOException {
            return calls.carrier.expose(buffer, writable);
        }
    }
}
