package io.rds4j.rpc.client;

import io.rds4j.RdsAddress;
import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.marshal.LocalMemory;
import io.rds4j.rpc.marshal.OutgoingCall;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.support.FullHeap;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One call. The calling side encodes it before it begins, and takes its result after it has ended, both without the lock.
 */
public final class ClientCall<R extends @Nullable Object> implements LocalMemory {
    /** How long a call waits for direct memory when no other call holds any. Later calls wait behind it. */
    private static final long SHORTAGE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** How a call ended. */
    sealed interface Ending {}

    record Reply(TransportHeader header, ByteBuffer body) implements Ending {}

    record Failure(Reason reason, String problem, @Nullable Throwable cause) implements Ending {}

    private record Written() implements Ending {}

    /** The end of a one-way call that gets no reply. */
    static final Ending WRITTEN = new Written();

    /** The xid, boxed once, so that ending the call allocates nothing. */
    final Integer key;

    final RdsAddress server;
    final Procedure<?, R> procedure;
    final long timeoutNanos;
    final long deadline;

    /** When the call ends, either the waiter is woken or the future is completed. */
    @Nullable
    Thread waiter;

    @Nullable
    CallFuture<R> future;

    @Nullable
    CallQueue queue;

    /** How many times it was sent and may have been run. */
    int deliveries;

    private final int xid;
    private final int maxMessageBytes;
    private final ClientCarrier carrier;
    private final OutgoingCall outgoing;
    private final ChunkEncoder encoder;
    private final BorrowedBuffers staged = new BorrowedBuffers();

    private StagingMemory.@Nullable Exhausted shortage;
    private long shortageDeadline;
    private volatile @Nullable Ending ending;

    ClientCall(
            int xid,
            RdsAddress server,
            Procedure<?, R> procedure,
            long timeoutNanos,
            ChunkLimits limits,
            ClientCarrier carrier) {
        this.xid = xid;
        key = xid;
        this.server = server;
        this.procedure = procedure;
        this.timeoutNanos = timeoutNanos;
        this.carrier = carrier;
        maxMessageBytes = limits.maxMessage();
        deadline = Deadlines.after(timeoutNanos);
        outgoing = new OutgoingCall(xid, limits, this);
        encoder = outgoing.encoder(carrier.profile().inlineBytes());
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // RpcClient takes only arguments of the procedure's type.
    ClientCall<R> encode(@Nullable Object arguments, Credential credential, List<ByteBuffer> resultBuffers)
            throws RpcException {
        try {
            new CallHeader(CallHeader.Target.of(procedure), credential).write(encoder, xid);
            ((XdrCodec<@Nullable Object>) procedure.arguments()).encode(encoder, arguments);
            for (ByteBuffer buffer : resultBuffers) {
                outgoing.offerResult(buffer);
            }
        } catch (XdrException | IllegalArgumentException | UncheckedIOException bad) {
            String hint = encoder.overflowed() ? "; see maxMessageBytes" : "";
            throw exception(Reason.BAD_CALL, false, bad.getMessage() + hint, bad);
        } catch (OutOfMemoryError full) {
            throw exception(Reason.BUSY, false, FullHeap.REASON, full);
        }
        outgoing.expect(ReplyHeader.USUAL_MAX_BYTES, procedure.result().size());
        return this;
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

    /** Returns how many times it has been sent. */
    public int attempt() {
        return deliveries;
    }

    public RdsAddress server() {
        return server;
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
    public boolean writeTo(ByteBuffer send, int credits, int replyLimit) throws IOException {
        try {
            outgoing.writeTo(send, credits, replyLimit);
            shortage = null;
            return true;
        } catch (StagingMemory.Exhausted now) {
            if (!now.heldByCalls && (shortage == null || shortage.heldByCalls)) {
                // Only a collection can free memory now. The JDK also collects before it refuses a buffer.
                DirectMemory.onDiscarded();
                DirectMemory.requestCollection();
                shortageDeadline = Deadlines.after(SHORTAGE_NANOS);
            } else if (!now.heldByCalls && shortageDeadline - System.nanoTime() < 0) {
                throw now;
            }
            shortage = now;
            return false;
        }
    }

    boolean awaitsMemory() {
        return shortage != null;
    }

    @Override
    public int largestOffer() {
        return queue().staging.largestOffer();
    }

    @Override
    public ByteBuffer allocate(int length) throws IOException {
        return queue().staging.allocate(length, staged);
    }

    @Override
    public void freeAll() {
        queue().staging.freeAll(staged);
    }

    @Override
    public Exposure expose(ByteBuffer buffer, boolean writable) throws IOException {
        return carrier.expose(buffer, writable);
    }

    /** Revokes its handles and frees its staging memory. It can then be written again. */
    public void withdraw() {
        outgoing.close();
    }

    public long nanosLeft() {
        return deadline - System.nanoTime();
    }

    /** Returns whether the calling thread should keep waiting. Only that thread may ask. */
    public boolean isAwaited() {
        return ending == null && !Thread.currentThread().isInterrupted() && nanosLeft() > 0;
    }

    /** Parks the calling thread, which may wake spuriously. */
    public void park() {
        LockSupport.parkNanos(this, nanosLeft());
    }

    public boolean hasReply() {
        return ending instanceof Reply;
    }

    boolean hasEnded() {
        return ending != null;
    }

    /** The handles are revoked first, because the caller may reuse its buffers as soon as it sees the ending. */
    void end(Ending how) {
        outgoing.revoke();
        ending = how;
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
            outgoing.close();
        }
    }

    private R decode(Reply reply) throws RpcException {
        checkTransport(reply.header);
        try {
            ChunkDecoder in = outgoing.reply(reply.header, reply.body);
            ReplyHeader header = ReplyHeader.read(in);
            if (header.status() != ReplyHeader.Status.SUCCESS) {
                boolean ran = deliveries > 1 || header.status() == ReplyHeader.Status.SYSTEM_ERR;
                throw exception(header.reason(), ran, header.describe(), null);
            }
            R result = procedure.result().decode(in);
            in.finish();
            return result;
        } catch (ChunkException | XdrException bad) {
            throw exception(Reason.BAD_REPLY, true, "the reply cannot be decoded: " + bad.getMessage(), bad);
        } catch (OutOfMemoryError full) {
            throw exception(Reason.BUSY, true, "the JVM's heap has no room for its result", full);
        }
    }

    private void checkTransport(TransportHeader header) throws RpcException {
        if (header.kind() == TransportHeader.Kind.ERR_CHUNK) {
            String problem = "the server could not use its chunks, as when the arguments are above the server's limit"
                    + " or the result does not fit the room offered";
            if (largestOffer()
                    < Math.min(maxMessageBytes, procedure.result().size().whole())) {
                problem += ", which -XX:MaxDirectMemorySize keeps to " + largestOffer() + " bytes";
            }
            throw exception(Reason.CHUNK_ERROR, true, problem, null);
        }
        if (header.kind() == TransportHeader.Kind.ERR_VERS) {
            String problem = "the server speaks only versions " + Integer.toUnsignedString(header.lowVersion()) + " to "
                    + Integer.toUnsignedString(header.highVersion()) + " of RPC-over-RDMA";
            throw exception(Reason.PROTOCOL_MISMATCH, deliveries > 1, problem, null);
        }
    }

    /** Uses the xid, because a new object's identity hash costs a call into the JVM. */
    @Override
    public int hashCode() {
        return xid;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other;
    }

    RpcException exception(Reason reason, boolean mayHaveRun, String problem, @Nullable Throwable cause) {
        return new RpcException(
                reason, mayHaveRun, "the call of " + procedure + " at " + server + " failed: " + problem, cause);
    }
}
