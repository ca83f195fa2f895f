package io.rds4j.ib.transport.handshake;

import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.SecretFailure;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The private data of a reject that has to do with the cluster secret. It begins as {@link PrivateData#rejection} does.
 *
 * <pre>
 * zeros (4), magic (8), verdict (1), zeros (3), and with CHALLENGE: challenge (16), signature (16)
 * </pre>
 */
public final class SecretReject {
    /** The verdict of any other reject. */
    public static final int NONE = 0;

    public static final int CHALLENGE = 1;
    static final int SECRET_REQUIRED = 2;
    static final int NO_SECRET = 3;
    static final int WRONG_SECRET = 4;
    static final int STALE = 5;
    public static final int NOT_ALLOWED = 6;

    private static final int MAGIC_AT = 4;
    private static final int VERDICT_AT = 12;
    private static final int CHALLENGE_AT = 16;
    private static final int SIGNATURE_AT = CHALLENGE_AT + ClusterSecret.BYTES;
    private static final int BYTES = SIGNATURE_AT + ClusterSecret.BYTES;

    private final byte[] bytes;

    public SecretReject(byte[] privateData) {
        bytes = Arrays.copyOf(privateData, BYTES);
    }

    public static byte[] of(int verdict) {
        return ByteBuffer.allocate(BYTES)
                .put(MAGIC_AT, SecretRequest.MAGIC)
                .put(VERDICT_AT, (byte) verdict)
                .array();
    }

    static byte[] of(byte[] challenge, byte[] signature) {
        return ByteBuffer.wrap(of(CHALLENGE))
                .put(CHALLENGE_AT, challenge)
                .put(SIGNATURE_AT, signature)
                .array();
    }

    public int verdict() {
        byte[] magic = SecretRequest.MAGIC;
        return Arrays.equals(bytes, MAGIC_AT, VERDICT_AT, magic, 0, magic.length) ? bytes[VERDICT_AT] : NONE;
    }

    /** A kernel begins with an error number, and our nodes with zeros. */
    public boolean isKernels() {
        return ByteBuffer.wrap(bytes).getInt(0) != 0;
    }

    /** Returns what the verdict means to the dialler, or null if it is no refusal over the secret. */
    @Nullable
    public SecretFailure failure() {
        return switch (verdict()) {
            case SECRET_REQUIRED -> SecretFailure.WE_HAVE_NONE;
            case NO_SECRET -> SecretFailure.PEER_HAS_NONE;
            case WRONG_SECRET -> SecretFailure.OURS_IS_WRONG;
            case STALE -> SecretFailure.STALE;
            default -> null;
        };
    }

    public byte[] challenge() {
        return Arrays.copyOfRange(bytes, CHALLENGE_AT, SIGNATURE_AT);
    }

    public byte[] signature() {
        return Arrays.copyOfRange(bytes, SIGNATURE_AT, BYTES);
    }
}
