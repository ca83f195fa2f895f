package io.rds4j.ib.transport.handshake;

import io.rds4j.core.transport.ClusterSecret;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The private data of a connection request that takes part in proving the cluster secret.
 *
 * <pre>
 * magic (8), version (2), TOS (1), zeros (5), challenge (16), version (2), zeros (6), signature (16)
 * </pre>
 *
 * The versions lie where RDS has its own, over IPv4 and over IPv6. Each is 255 and the step, which kernels and older nodes reject.
 */
public final class SecretRequest {
    static final byte[] MAGIC = "rds4j-cm".getBytes(StandardCharsets.US_ASCII);

    /** The step that brings the dialler's challenge, and is always rejected. */
    public static final int ASK = 1;

    /** The step that answers the acceptor's challenge. */
    public static final int PROVE = 2;

    private static final int MAJOR = 0xFF00;
    private static final int IPV4_VERSION = 8;
    private static final int TOS = 10;
    private static final int CHALLENGE = 16;
    private static final int IPV6_VERSION = 32;
    private static final int SIGNATURE = 40;
    private static final int BYTES = SIGNATURE + ClusterSecret.BYTES;

    private final byte[] bytes;

    private SecretRequest(byte[] bytes) {
        this.bytes = bytes;
    }

    public static SecretRequest sign(
            ClusterSecret secret, DialAddresses ends, int step, int typeOfService, byte[] challenge) {
        ByteBuffer out = ByteBuffer.allocate(BYTES)
                .put(MAGIC)
                .putChar(IPV4_VERSION, (char) (MAJOR | step))
                .put(TOS, (byte) typeOfService)
                .put(CHALLENGE, challenge)
                .putChar(IPV6_VERSION, (char) (MAJOR | step));
        SecretRequest request = new SecretRequest(out.array());
        out.put(SIGNATURE, secret.sign(request.signed(ends)));
        return request;
    }

    /** Returns null for any other private data. */
    public static @Nullable SecretRequest read(byte[] privateData) {
        byte[] bytes = Arrays.copyOf(privateData, BYTES);
        ByteBuffer in = ByteBuffer.wrap(bytes);
        int version = in.getChar(IPV4_VERSION);
        boolean ours = Arrays.equals(bytes, 0, MAGIC.length, MAGIC, 0, MAGIC.length)
                && version == in.getChar(IPV6_VERSION)
                && (version == (MAJOR | ASK) || version == (MAJOR | PROVE));
        return ours ? new SecretRequest(bytes) : null;
    }

    public boolean isProof() {
        return bytes[IPV4_VERSION + 1] == PROVE;
    }

    public int typeOfService() {
        return bytes[TOS] & 0xFF;
    }

    public byte[] challenge() {
        return Arrays.copyOfRange(bytes, CHALLENGE, CHALLENGE + ClusterSecret.BYTES);
    }

    public byte[] bytes() {
        return bytes.clone();
    }

    /** See {@link ClusterSecret#verify}. */
    ClusterSecret.@Nullable Signer verify(ClusterSecret secret, DialAddresses ends) {
        return secret.verify(signed(ends), Arrays.copyOfRange(bytes, SIGNATURE, BYTES));
    }

    /** Returns what the acceptor signs when it answers this with a challenge of its own. */
    public byte[] answeredWith(DialAddresses ends, byte[] challenge) {
        return ends.message(
                "rds4j cm challenge",
                ByteBuffer.allocate(SIGNATURE + challenge.length)
                        .put(bytes, 0, SIGNATURE)
                        .put(challenge)
                        .array());
    }

    private byte[] signed(DialAddresses ends) {
        return ends.message(isProof() ? "rds4j cm proof" : "rds4j cm ask", Arrays.copyOf(bytes, SIGNATURE));
    }
}
