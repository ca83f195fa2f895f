package io.rds4j.rpc.server;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.RefusedException;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.CallRejectedException;
import io.rds4j.rpc.message.FailureDetail;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.support.InterceptedCall;
import io.rds4j.rpc.xdr.XdrException;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's part of one call: who may make it, its codecs, its interceptors and its handler. One thread may use it at a time. */
final class Invocation {
    private static final Logger LOG = LoggerFactory.getLogger(Invocation.class);

    private final ProcedureTable procedures;
    private final RdsAddress source;
    private final Cancellation cancellation;
    private @Nullable HandlerBinding<?, ?> binding;
    private @Nullable Caller caller;
    private @Nullable Object arguments;
    private @Nullable InterceptedCall intercepted;
    private @Nullable Object result;

    /** The reply, unless it is the result. */
    private @Nullable ReplyHeader error;

    private @Nullable FailureDetail detail;
    private @Nullable Throwable cause;
    private boolean begun;
    private boolean reported;

    Invocation(
            ProcedureTable procedures,
            @Nullable HandlerBinding<?, ?> likely,
            RdsAddress source,
            Cancellation cancellation) {
        this.procedures = procedures;
        binding = likely;
        this.source = source;
        this.cancellation = cancellation;
    }

    /** Returns null until its procedure is known. */
    @Nullable
    HandlerBinding<?, ?> binding() {
        return binding;
    }

    /** Returns whether an interceptor or the handler has been run. */
    boolean hasBegun() {
        return begun;
    }

    /** Returns whether the reply is to be an error. */
    boolean hasFailed() {
        return error != null;
    }

    /**
     * Reads the call, which may fail it. It may be repeated if the stream has stopped it.
     *
     * @return false if the message is no call, and so gets no answer
     */
    boolean decode(ChunkDecoder in, BooleanSupplier suspended) {
        try {
            CallHeader header = CallHeader.read(in);
            if (header == null) {
                return false;
            }
            HandlerBinding<?, ?> found = binding != null ? binding : procedures.find(header.target());
            binding = found;
            if (caller == null) {
                caller = procedures.admit(found, source, header.credential(), cancellation);
            }
            arguments = found.procedure.arguments().decode(in);
            in.finish();
        } catch (CallRejectedException rejection) {
            LOG.debug("Rejected {} from {}: {}", this, source, rejection.getMessage());
            error = rejection.reply();
        } catch (OutOfMemoryError full) {
            throw full;
        } catch (RuntimeException | Error failure) {
            if (suspended.getAsBoolean()) {
                return true; // A codec may have wrapped what stopped it.
            }
            if (failure instanceof XdrException) {
                LOG.debug("Bad arguments for {} from {}: {}", this, source, failure.getMessage());
                error = ReplyHeader.GARBAGE_ARGUMENTS;
            } else {
                fail(failure);
            }
        }
        return true;
    }

    /** Runs the handler, and returns its stage if the result is to come from one. */
    @Nullable
    CompletionStage<?> handle(BooleanSupplier clientAtFault) {
        HandlerBinding<?, ?> found = Objects.requireNonNull(binding);
        Object taken = arguments;
        arguments = null;
        begun = true;
        try {
            if (procedures.intercepts(found)) {
                intercepted = new InterceptedCall(found.procedure, source, taken, caller, cancellation.headers());
                intercepted.begin(procedures.interceptors);
                if (cancellation.isCancelled()) {
                    throw new CancellationException("it was cancelled while its interceptors ran");
                }
            }
            Object returned = found.handle(taken, Objects.requireNonNull(caller));
            if (found.async) {
                return (CompletionStage<?>) returned;
            }
            complete(returned, null, clientAtFault);
        } catch (Exception | Error failure) {
            complete(null, failure, clientAtFault);
        } finally {
            if (intercepted != null) {
                intercepted.onHandlerReturned();
            }
        }
        return null;
    }

    /** Takes what the handler has returned or thrown. */
    void complete(@Nullable Object returned, @Nullable Throwable thrown, BooleanSupplier clientAtFault) {
        result = returned;
        Throwable failure = thrown;
        while ((failure instanceof CompletionException || failure instanceof ExecutionException)
                && failure.getCause() != null) {
            failure = failure.getCause();
        }
        if (failure instanceof RefusedException refusal) {
            fail(
                    new FailureDetail(FailureDetail.Kind.REFUSED, refusal.code(), String.valueOf(refusal.getMessage())),
                    failure);
        } else if (failure != null && (cancellation.isCancelled() || clientAtFault.getAsBoolean())) {
            LOG.debug("The handler of {} failed for {}, which no longer waits for it", this, source, failure);
            fail(
                    cancellation.nanosLeft() > 0
                            ? null
                            : new FailureDetail(FailureDetail.Kind.TOO_LATE, 0, "its deadline passed while it ran"),
                    failure);
        } else if (failure != null) {
            fail(failure);
        }
        cancellation.end();
    }

    private void fail(Throwable failure) {
        fail(null, failure);
        LOG.warn("The handler of {} failed for {}", this, source, failure);
    }

    void fail(@Nullable FailureDetail why, @Nullable Throwable failure) {
        error = ReplyHeader.SYSTEM_ERROR;
        detail = why;
        cause = failure;
        result = null;
    }

    /** Encodes the reply, in a stream or, if the result cannot be encoded, in a second. */
    void encode(Supplier<ChunkEncoder> streams, int xid, BooleanSupplier stopped) {
        ChunkEncoder out = streams.get();
        if (error == null) {
            try {
                ReplyHeader.SUCCESS.write(out, xid);
                Objects.requireNonNull(binding).encode(out, result);
                return;
            } catch (RuntimeException | Error failure) {
                if (stopped.getAsBoolean()) {
                    return;
                }
                LOG.warn("The result of {} for {} cannot be encoded", this, source, failure);
                // What the application's own functions say may hold its data, which is for the log alone.
                String hint = out.overflowed() ? "; see the server's maxMessageBytes" : "";
                fail(
                        failure instanceof XdrException && failure.getCause() == null
                                ? new FailureDetail(
                                        FailureDetail.Kind.BAD_RESULT,
                                        0,
                                        "its result cannot be encoded: " + failure.getMessage() + hint)
                                : null,
                        failure);
                out = streams.get();
            }
        }
        Objects.requireNonNull(error).write(out, xid);
        if (detail != null) {
            detail.write(out);
        }
    }

    /** Tells the interceptors of the reply that is about to be sent. */
    void report() {
        if (error != null) {
            report(
                    detail == null ? error.reason() : detail.kind().reason,
                    detail == null ? error.describe() : detail.text());
        } else if (!reported && intercepted != null) {
            intercepted.end(result, null);
        }
        reported = true;
        result = null;
    }

    /** Tells the interceptors of a failure. Only the first report counts. */
    void report(Reason reason, String problem) {
        if (!reported && !begun) {
            InterceptedCall.reject(procedures.interceptors, binding == null ? null : binding.procedure, reason);
        } else if (!reported && intercepted != null) {
            intercepted.end(
                    null,
                    new RpcException(
                            reason, reason != Reason.REFUSED, this + " from " + source + " failed: " + problem, cause));
        }
        reported = true;
    }

    @Override
    public String toString() {
        return binding == null ? "a call" : binding.procedure.toString();
    }
}
