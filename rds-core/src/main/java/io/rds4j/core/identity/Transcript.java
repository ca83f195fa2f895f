package io.rds4j.core.identity;

import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.spi.Secret;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The frames of one handshake between nodes that have a cluster secret. Each ends in a trailer. In a side's first frame
 * that is its random challenge. In a later one it is an HMAC of the sender's role and of all that both sides have sent.
 */
final class Transcript {
    private static final int TRAILER_BYTES = 32;

    /** Bounds what an unauthenticated peer can make us keep. */
    private static final int MAX_PAYLOAD_BYTES = 4096;

    private static final byte[] DIALLER = "rds4j dialler\0".getBytes(StandardCharsets.US_ASCII);
    private static final byte[] ACCEPTOR = "rds4j acceptor\0".getBytes(StandardCharsets.US_ASCII);

    private final Keyring keyring;
    private final RandomGenerator random;
    private final boolean dialler;
    private final ByteArrayOutputStream frames = new ByteArrayOutputStream();
    private boolean challengeSent;

    Transcript(Keyring keyring, RandomGenerator random, boolean dialler) {
        this.keyring = keyring;
        this.random = random;
        this.dialler = dialler;
    }

    boolean isChallengeSent() {
        return challengeSent;
    }

    /** Appends the trailer to the single frame in a buffer. */
    void seal(ByteBuffer out) {
        Header.write(out, 0, 0, Header.length(out, 0) + TRAILER_BYTES, 0, 0, Header.CONG_BITMAP);
        addBody(out, 0);
        byte[] trailer = challengeSent ? keyring.sign(signedBy(dialler)) : newChallenge();
        challengeSent = true;
        frames.writeBytes(trailer);
        out.put(trailer);
    }

    /** Adds the peer's first frame. */
    void addChallenge(ByteBuffer buffer, int at) throws ProtocolViolation {
        checkLength(buffer, at);
        addBody(buffer, at);
        frames.writeBytes(trailer(buffer, at));
    }

    /** Adds a later frame of the peer's. Returns the secret that it proves, or null if it proves none. */
    @Nullable
    Secret addSigned(ByteBuffer buffer, int at) throws ProtocolViolation {
        checkLength(buffer, at);
        addBody(buffer, at);
        byte[] signature = trailer(buffer, at);
        Secret proved = keyring.verify(signedBy(!dialler), signature, TRAILER_BYTES);
        frames.writeBytes(signature);
        return proved;
    }

    private byte[] newChallenge() {
        byte[] challenge = new byte[TRAILER_BYTES];
        random.nextBytes(challenge);
        return challenge;
    }

    private byte[] signedBy(boolean byDialler) {
        byte[] label = byDialler ? DIALLER : ACCEPTOR;
        return ByteBuffer.allocate(label.length + frames.size())
                .put(label)
                .put(frames.toByteArray())
                .array();
    }

    /** Adds the payload's length, which makes frame boundaries unambiguous, and then the payload up to its trailer. */
    private void addBody(ByteBuffer buffer, int at) {
        int length = Header.length(buffer, at);
        frames.writeBytes(ByteBuffer.allocate(Integer.BYTES + length - TRAILER_BYTES)
                .putInt(length)
                .put(buffer.slice(at + Header.BYTES, length - TRAILER_BYTES))
                .array());
    }

    private static byte[] trailer(ByteBuffer buffer, int at) {
        byte[] trailer = new byte[TRAILER_BYTES];
        buffer.get(at + Header.frameBytes(buffer, at) - TRAILER_BYTES, trailer);
        return trailer;
    }

    private static void checkLength(ByteBuffer buffer, int at) throws ProtocolViolation {
        int length = Header.length(buffer, at);
        if (length <= TRAILER_BYTES || length > MAX_PAYLOAD_BYTES) {
            throw new ProtocolViolation("a frame that should prove the cluster secret has " + length + " bytes");
        }
    }
}
