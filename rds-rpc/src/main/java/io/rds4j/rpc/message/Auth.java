package io.rds4j.rpc.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.rpc.Credential;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrEncoder;
import io.rds4j.rpc.xdr.XdrException;
import java.nio.ByteBuffer;
import java.util.List;

/** Reads and writes credentials and verifiers. */
final class Auth {
    private static final int MAX_BODY_BYTES = 400;
    private static final int NONE = 0;
    private static final int SYS = 1;
    private static final XdrCodec<byte[]> BODY = Xdr.opaque(MAX_BODY_BYTES);

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record SysBody(int stamp, byte[] machine, int uid, int gid, List<Integer> gids) {}

    private static final XdrCodec<SysBody> SYS_BODY =
            Xdr.record(SysBody.class, Xdr.INT, Xdr.opaque(255), Xdr.INT, Xdr.INT, Xdr.array(Xdr.INT, 16));

    private Auth() {}

    static void write(XdrEncoder out, Credential credential) {
        if (credential instanceof Credential.Sys sys) {
            byte[] body =
                    SYS_BODY.toBytes(new SysBody(0, sys.machine().getBytes(UTF_8), sys.uid(), sys.gid(), sys.gids()));
            out.putInt(SYS);
            out.putInt(body.length);
            out.putFixed(ByteBuffer.wrap(body));
        } else {
            out.putInt(NONE);
            out.putInt(0);
        }
    }

    /** Throws {@link XdrException} for a credential that is malformed or of another flavour. */
    static Credential read(XdrDecoder in) {
        int flavour = in.getInt();
        if (flavour == NONE) {
            skipBody(in);
            return Credential.NONE;
        }
        if (flavour != SYS) {
            throw new XdrException("unknown flavour " + Integer.toUnsignedString(flavour));
        }
        SysBody body = SYS_BODY.fromBytes(BODY.decode(in));
        try {
            return new Credential.Sys(new String(body.machine, UTF_8), body.uid, body.gid, body.gids);
        } catch (IllegalArgumentException grewWhenRepaired) {
            throw new XdrException("the machine's name is not UTF-8", grewWhenRepaired);
        }
    }

    /** Neither flavour has anything to verify. */
    static void skipVerifier(XdrDecoder in) {
        in.skip(Integer.BYTES);
        skipBody(in);
    }

    private static void skipBody(XdrDecoder in) {
        int length = in.getInt();
        if (length < 0 || length > MAX_BODY_BYTES) {
            throw new XdrException("a credential or verifier has over " + MAX_BODY_BYTES + " bytes");
        }
        in.skip(length);
    }
}
