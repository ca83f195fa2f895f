package io.rds4j.core.identity;

import io.rds4j.spi.Secret;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import javax.crypto.Mac;
import org.jspecify.annotations.Nullable;

/** A node's cluster secrets, if it has any. The first one signs, and all are accepted. Under the control lock. */
public final class Keyring {
    private List<Secret> secrets;
    private @Nullable Mac mac;

    public Keyring(List<Secret> secrets) {
        this.secrets = secrets;
        if (!isEmpty()) {
            var unused = sign(new byte[0]); // Loads the JDK's classes now, and not under the lock or in a full heap.
        }
    }

    public boolean isEmpty() {
        return secrets.isEmpty();
    }

    public boolean accepts(Secret secret) {
        return secrets.contains(secret);
    }

    /** Replaces the secrets, and returns whether any old one was dropped. */
    public boolean replace(List<Secret> next) {
        boolean dropped = !next.containsAll(secrets);
        secrets = next;
        return dropped;
    }

    byte[] sign(byte[] message) {
        return hmac(secrets.get(0), message);
    }

    /** Returns the secret that a message was signed with, or null. The signature is the HMAC cut to {@code length}. */
    @Nullable
    Secret verify(byte[] message, byte[] signature, int length) {
        for (Secret secret : secrets) {
            if (MessageDigest.isEqual(Arrays.copyOf(hmac(secret, message), length), signature)) {
                return secret;
            }
        }
        return null;
    }

    byte[] hmac(Secret secret, byte[] message) {
        try {
            mac = mac != null ? mac : Mac.getInstance(Secret.ALGORITHM);
            mac.init(secret.key());
            return mac.doFinal(message);
        } catch (GeneralSecurityException unusable) {
            throw new IllegalStateException("this JDK cannot compute " + Secret.ALGORITHM, unusable);
        }
    }
}
