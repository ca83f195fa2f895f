package io.rds4j.core.identity;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether two nodes still share a history. Each draws an epoch for the other, and loses it by restarting or
 * forgetting. A peer that shows another epoch has lost what we sent it, so nothing transmitted may be sent again.
 *
 * <p>An epoch is the hash of a secret key. An acceptor shows the epoch to anyone, but a dialler must show the key, so
 * that nobody can pass for a peer with what its hellos give away.
 */
public final class Epochs {
    /** Made once. Each new one goes through reflection, whose classes a full heap can break for good as they load. */
    private static @Nullable MessageDigest sha256;

    private final RandomGenerator random;
    private @Nullable UUID incarnation;
    private long theirs;
    private long key;

    /** Drawn ahead, so that a newcomer is offered the same one however many of its handshakes fail. */
    private long keyForNewcomer;

    public Epochs(RandomGenerator random) {
        this.random = random;
        keyForNewcomer = random.nextLong();
    }

    public boolean hasHistory() {
        return incarnation != null;
    }

    public boolean isWith(UUID peer) {
        return peer.equals(incarnation);
    }

    /** Returns whether this is the history that we have. */
    public boolean isWith(UUID peer, long epoch) {
        return isWith(peer) && epoch == theirs;
    }

    public long keyFor(UUID peer) {
        return isWith(peer) ? key : keyForNewcomer;
    }

    public long oursFor(UUID peer) {
        return of(keyFor(peer));
    }

    /** Returns the epoch of a key: the first 8 bytes of its SHA-256. */
    public static synchronized long of(long key) {
        try {
            sha256 = sha256 != null ? sha256 : MessageDigest.getInstance("SHA-256");
            sha256.reset();
            byte[] bytes = ByteBuffer.allocate(Long.BYTES).putLong(key).array();
            return ByteBuffer.wrap(sha256.digest(bytes)).getLong();
        } catch (NoSuchAlgorithmException impossible) {
            throw new LinkageError("SHA-256 is missing", impossible);
        }
    }

    public long theirsFor(UUID peer) {
        return isWith(peer) ? theirs : 0;
    }

    /** Records a finished handshake, and returns whether it ended an earlier history. */
    public boolean commit(UUID peer, long epoch) {
        boolean restarted = hasHistory() && !isWith(peer, epoch);
        if (!isWith(peer)) {
            // The previous incarnation may still live. If it returns, it must see that we have forgotten it.
            key = keyForNewcomer;
            keyForNewcomer = random.nextLong();
        }
        incarnation = peer;
        theirs = epoch;
        return restarted;
    }
}
