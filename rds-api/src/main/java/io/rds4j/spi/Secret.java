package io.rds4j.spi;

import java.security.MessageDigest;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** A copy of one cluster secret, which prints nothing of itself. Not for applications. */
public final class Secret {
    /** One recorded handshake allows offline guessing, so a secret must be long enough for 128 random bits. */
    public static final int MIN_BYTES = 16;

    public static final int MAX_BYTES = 1024;
    public static final String ALGORITHM = "HmacSHA256";

    private final byte[] bytes;

    /** Copies the bytes, and throws {@link IllegalArgumentException} if they are too few or too many. */
    public Secret(byte[] bytes) {
        if (bytes.length < MIN_BYTES || bytes.length > MAX_BYTES) {
            throw new IllegalArgumentException(
                    "a cluster secret must have " + MIN_BYTES + " to " + MAX_BYTES + " bytes, not " + bytes.length);
        }
        this.bytes = bytes.clone();
    }

    public SecretKeySpec key() {
        return new SecretKeySpec(bytes, ALGORITHM);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Secret secret && MessageDigest.isEqual(bytes, secret.bytes);
    }

    /** A constant, since hash codes get printed and would help an attacker guess the secret. */
    @Override
    public int hashCode() {
        return 0;
    }

    @Override
    public String toString() {
        return "(hidden)";
    }
}
