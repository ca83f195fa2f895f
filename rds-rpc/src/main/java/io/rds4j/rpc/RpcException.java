package io.rds4j.rpc;

import io.rds4j.Errno;
import io.rds4j.RdsException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A call ended without a result. Its buffers are the caller's again, and no peer can touch them. */
public final class RpcException extends RdsException {
    private static final long serialVersionUID = 1L;

    /** Why a call failed. Later releases may add reasons, so a {@code switch} over them needs a default. */
    public enum Reason {
        /** The server does not have the program: PROG_UNAVAIL. */
        PROGRAM_UNAVAILABLE,
        /** The server has only other versions of the program, which the message names: PROG_MISMATCH. */
        VERSION_MISMATCH,
        /** The program does not have the procedure: PROC_UNAVAIL. */
        PROCEDURE_UNAVAILABLE,
        /** The server could not decode the arguments, or over TCP they are above its limit: GARBAGE_ARGS. */
        GARBAGE_ARGUMENTS,
        /** The handler failed, or its result could not be encoded: SYSTEM_ERR. The server's log says why. */
        SYSTEM_ERROR,
        /** The server speaks another version of ONC RPC or of RPC-over-RDMA: RPC_MISMATCH or ERR_VERS. */
        PROTOCOL_MISMATCH,
        /** The server refused the credential: AUTH_ERROR. */
        AUTH_ERROR,
        /** The server could not use the call's chunks, as when the result is larger than the memory offered for it: ERR_CHUNK. */
        CHUNK_ERROR,
        /** The arguments could not be encoded, or the buffers could not be offered. */
        BAD_CALL,
        /** The reply could not be decoded, or over TCP it is above the client's limit. */
        BAD_REPLY,
        /** No server is at the address, or no connection to it could be made. */
        UNREACHABLE,
        /** No reply will come: the server closed or restarted, or the connection broke and the call is not sent again. */
        LOST,
        /** The client or the server is at its limit of calls, or has no memory for this one. */
        BUSY,
        /** The deadline passed. */
        TIMEOUT,
        /** The calling thread was interrupted. Its interrupt status is still set. */
        INTERRUPTED,
        /** The client is closed. */
        CLOSED,
        /** The handler or an interceptor threw a {@link RefusedException}, which {@link #refusal} returns. */
        REFUSED,
        /** The call's future was cancelled, or its client gave it up. Only an {@link Interceptor} sees this. */
        CANCELLED
    }

    private final Reason reason;
    private final boolean mayHaveRun;

    /** Makes an exception, whose message goes on to say whether the call may have run. */
    public RpcException(Reason reason, boolean mayHaveRun, String message, @Nullable Throwable cause) {
        super(errno(reason), message + (mayHaveRun ? "; it may have run" : "; it did not run"), cause);
        this.reason = reason;
        this.mayHaveRun = mayHaveRun;
    }

    /** Returns why the call failed. */
    public Reason reason() {
        return reason;
    }

    /** Returns false only if the handler has refused this call, or has not run for it and never will. It is then safe to make it again. */
    public boolean mayHaveRun() {
        return mayHaveRun;
    }

    /** Returns the refusal, if the reason is {@link Reason#REFUSED}. */
    public Optional<RefusedException> refusal() {
        return reason == Reason.REFUSED && getCause() instanceof RefusedException refusal
                ? Optional.of(refusal)
                : Optional.empty();
    }

    private static @Nullable Errno errno(Reason reason) {
        return switch (reason) {
            case AUTH_ERROR -> Errno.EACCES;
            case BAD_CALL -> Errno.EINVAL;
            case BUSY -> Errno.ENOBUFS;
            case TIMEOUT -> Errno.ETIMEDOUT;
            case INTERRUPTED -> Errno.EINTR;
            case CLOSED -> Errno.EBADF;
            default -> null;
        };
    }
}
