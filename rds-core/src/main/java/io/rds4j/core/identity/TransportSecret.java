package io.rds4j.core.identity;

import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.spi.Secret;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A transport's view of the {@link Keyring}. */
public record TransportSecret(Policy policy, RandomGenerator random) implements ClusterSecret {
    /** Returns null for a node with no secret. */
    public static @Nullable ClusterSecret of(Policy policy, RandomGenerator random) {
        return policy.keyring().isEmpty() ? null : new TransportSecret(policy, random);
    }

    @Override
    public boolean trusts(InetAddress address) {
        return policy.needsNoProof(address);
    }

    @Override
    public byte[] newChallenge() {
        byte[] challenge = new byte[BYTES];
        random.nextBytes(challenge);
        return challenge;
    }

    @Override
    public byte[] sign(byte[] message) {
        return Arrays.copyOf(policy.keyring().sign(message), BYTES);
    }

    @Override
    public @Nullable Signer verify(byte[] message, byte[] signature) {
        Keyring keyring = policy.keyring();
        Secret proved = keyring.verify(message, signature, BYTES);
        return proved == null ? null : answer -> Arrays.copyOf(keyring.hmac(proved, answer), BYTES);
    }
}
