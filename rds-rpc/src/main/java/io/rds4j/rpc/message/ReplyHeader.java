package io.rds4j.rpc.message;

import io.rds4j.rpc.Credential;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrEncoder;
import io.rds4j.rpc.xdr.XdrException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The RPC header of a reply. A result follows it only on success.
 *
 * @param first for a mismatch the lowest supported version, and for AUTH_ERROR the reason
 * @param second for a mismatch the highest supported version
 */
public record ReplyHeader(Status status, int first, int second) {
    /** Allows for an AUTH_SHORT verifier, which a server may return for AUTH_SYS. Our own header has 24 bytes. */
    public static final int USUAL_MAX_BYTES = 64;

    public static final ReplyHeader SUCCESS = of(Status.SUCCESS);
    public static final ReplyHeader PROGRAM_UNAVAILABLE = of(Status.PROG_UNAVAIL);
    public static final ReplyHeader PROCEDURE_UNAVAILABLE = of(Status.PROC_UNAVAIL);
    public static final ReplyHeader GARBAGE_ARGUMENTS = of(Status.GARBAGE_ARGS);
    public static final ReplyHeader SYSTEM_ERROR = of(Status.SYSTEM_ERR);
    public static final ReplyHeader TOO_WEAK = new ReplyHeader(Status.AUTH_ERROR, 5, 0);

    static final ReplyHeader BAD_CREDENTIAL = new ReplyHeader(Status.AUTH_ERROR, 1, 0);
    static final ReplyHeader BAD_VERIFIER = new ReplyHeader(Status.AUTH_ERROR, 3, 0);
    static final ReplyHeader RPC_MISMATCH =
            new ReplyHeader(Status.RPC_MISMATCH, CallHeader.RPC_VERSION, CallHeader.RPC_VERSION);

    private static final int REPLY = 1;
    private static final int ACCEPTED = 0;
    private static final int DENIED = 1;
    private static final Status[] STATUSES = Status.values();

    /** The statuses, named as in the RFC. */
    public enum Status {
        SUCCESS(ACCEPTED, 0, 0, null),
        PROG_UNAVAIL(ACCEPTED, 1, 0, Reason.PROGRAM_UNAVAILABLE),
        PROG_MISMATCH(ACCEPTED, 2, 2, Reason.VERSION_MISMATCH),
        PROC_UNAVAIL(ACCEPTED, 3, 0, Reason.PROCEDURE_UNAVAILABLE),
        GARBAGE_ARGS(ACCEPTED, 4, 0, Reason.GARBAGE_ARGUMENTS),
        SYSTEM_ERR(ACCEPTED, 5, 0, Reason.SYSTEM_ERROR),
        RPC_MISMATCH(DENIED, 0, 2, Reason.PROTOCOL_MISMATCH),
        AUTH_ERROR(DENIED, 1, 1, Reason.AUTH_ERROR);

        private final int verdict;
        private final int code;
        private final int words;
        private final @Nullable Reason reason;

        Status(int verdict, int code, int words, @Nullable Reason reason) {
            this.verdict = verdict;
            this.code = code;
            this.words = words;
            this.reason = reason;
        }
    }

    private static ReplyHeader of(Status status) {
        return new ReplyHeader(status, 0, 0);
    }

    public void write(XdrEncoder out, int xid) {
        out.putInt(xid);
        out.putInt(REPLY);
        out.putInt(status.verdict);
        if (status.verdict == ACCEPTED) {
            Auth.write(out, Credential.NONE);
        }
        out.putInt(status.code);
        if (status.words > 0) {
            out.putInt(first);
        }
        if (status.words > 1) {
            out.putInt(second);
        }
    }

    /** Throws {@link XdrException} for anything but a reply with a known status. */
    public static ReplyHeader read(XdrDecoder in) {
        in.skip(Integer.BYTES);
        if (in.getInt() != REPLY) {
            throw new XdrException("it is not marked as a reply");
        }
        int verdict = in.getInt();
        if (verdict == ACCEPTED) {
            Auth.skipVerifier(in);
        }
        int code = in.getInt();
        for (Status status : STATUSES) {
            if (status.verdict == verdict && status.code == code) {
                return new ReplyHeader(status, status.words > 0 ? in.getInt() : 0, status.words > 1 ? in.getInt() : 0);
            }
        }
        throw new XdrException("unknown status " + verdict + ", " + code);
    }

    /** Returns the reason that a caller gets for a failed reply. */
    public Reason reason() {
        return Objects.requireNonNull(status.reason, "success has no reason");
    }

    public String describe() {
        return switch (status) {
            case SUCCESS -> "it succeeded";
            case PROG_UNAVAIL -> "the server does not have the program";
            case PROG_MISMATCH -> "the server has only versions " + versions() + " of the program";
            case PROC_UNAVAIL -> "the server does not have the procedure";
            case GARBAGE_ARGS -> "the server could not decode the arguments, or they are above its limit";
            case SYSTEM_ERR -> "it failed in the server, whose log may say why";
            case RPC_MISMATCH -> "the server speaks only versions " + versions() + " of ONC RPC";
            case AUTH_ERROR -> "the server refused the caller: " + authProblem();
        };
    }

    private String versions() {
        return Integer.toUnsignedString(first) + " to " + Integer.toUnsignedString(second);
    }

    private String authProblem() {
        return switch (first) {
            case 1 -> "bad credential";
            case 2 -> "rejected credential";
            case 3 -> "bad verifier";
            case 4 -> "rejected verifier";
            case 5 -> "not good enough for this service";
            default -> "reason " + Integer.toUnsignedString(first);
        };
    }
}
