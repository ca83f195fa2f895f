package io.rds4j.rpc.message;

import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrEncoder;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Why a call failed, where ONC RPC has no status for it. It follows SYSTEM_ERR in the reply, where other clients ignore it.
 *
 * @param code the application's, in a refusal
 * @param text safe to log
 */
public record FailureDetail(Kind kind, int code, String text) {
    private static final int MARK = 0x5244_5344; // "RDSD"

    /** With four bytes for each, a reply still fits the smallest inline limit. */
    private static final int MAX_CHARACTERS = 200;

    private static final XdrCodec<String> TEXT = Xdr.string(4 * MAX_CHARACTERS);
    private static final Pattern NOT_PRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");

    /** What went wrong. */
    public enum Kind {
        REFUSED(0, Reason.REFUSED),
        BAD_RESULT(1, Reason.SYSTEM_ERROR),
        NO_ROOM(2, Reason.CHUNK_ERROR),
        TOO_LATE(3, Reason.TIMEOUT);

        public final Reason reason;
        private final int number;

        Kind(int number, Reason reason) {
            this.number = number;
            this.reason = reason;
        }
    }

    public FailureDetail {
        int[] kept = text.codePoints().limit(MAX_CHARACTERS).toArray();
        text = NOT_PRINTABLE.matcher(new String(kept, 0, kept.length)).replaceAll("?");
    }

    public void write(XdrEncoder out) {
        out.putInt(MARK);
        out.putInt(kind.number);
        out.putInt(code);
        TEXT.encode(out, text);
    }

    /** Returns null if what is left of a reply is no detail of a known kind. Throws {@link XdrException} if it is a malformed one. */
    public static @Nullable FailureDetail read(XdrDecoder in) {
        if (in.remaining() < Integer.BYTES || in.getInt() != MARK) {
            return null;
        }
        int number = in.getInt();
        for (Kind kind : Kind.values()) {
            if (kind.number == number) {
                return new FailureDetail(kind, in.getInt(), TEXT.decode(in));
            }
        }
        return null;
    }
}
