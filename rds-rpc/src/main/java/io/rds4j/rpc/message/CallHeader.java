package io.rds4j.rpc.message;

import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrEncoder;
import io.rds4j.rpc.xdr.XdrException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The RPC header of a call, which precedes its arguments. */
public record CallHeader(Target target, Credential credential) {
    static final int RPC_VERSION = 2;

    private static final int CALL = 0;
    private static final int TARGET_OFFSET = 12;

    /** The numbers that name a procedure. */
    public record Target(int program, int version, int procedure) {
        public static Target of(Procedure<?, ?> named) {
            return new Target(named.program().number(), named.program().version(), named.number());
        }

        /** Returns the procedure that an unvalidated message names, or null if the message is too short. */
        public static @Nullable Target peek(ByteBuffer message) {
            int at = message.position() + TARGET_OFFSET;
            return message.limit() - at < 12
                    ? null
                    : new Target(message.getInt(at), message.getInt(at + 4), message.getInt(at + 8));
        }
    }

    public void write(XdrEncoder out, int xid) {
        out.putInt(xid);
        out.putInt(CALL);
        out.putInt(RPC_VERSION);
        out.putInt(target.program);
        out.putInt(target.version);
        out.putInt(target.procedure);
        Auth.write(out, credential);
        Auth.write(out, Credential.NONE);
    }

    /** Reads a header. Returns null if the message is not a call, and so gets no answer. */
    public static @Nullable CallHeader read(XdrDecoder in) throws CallRejectedException {
        ReplyHeader ifMalformed = ReplyHeader.GARBAGE_ARGUMENTS;
        try {
            in.skip(Integer.BYTES);
            if (in.getInt() != CALL) {
                return null;
            }
            if (in.getInt() != RPC_VERSION) {
                throw new CallRejectedException(ReplyHeader.RPC_MISMATCH);
            }
            Target target = new Target(in.getInt(), in.getInt(), in.getInt());
            ifMalformed = ReplyHeader.BAD_CREDENTIAL;
            Credential credential = Auth.read(in);
            ifMalformed = ReplyHeader.BAD_VERIFIER;
            Auth.skipVerifier(in);
            return new CallHeader(target, credential);
        } catch (XdrException malformed) {
            throw new CallRejectedException(ifMalformed);
        }
    }
}
