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
 * that a peer's hellos reveal nothing with which to impersonate it.
 */
public final class Epochs {
    /** Cached: getInstance uses reflection, whose classes break for good if they load while the heap is full. */
    private static @Nullable MessageDigest sha256;

    private final RandomGenerator random;
    private @Nullable UUID incarnation;
    private long theirs;
    private long key;

    /** Drawn in advance, so that a new incarnation is offered the same epoch however many of its handshakes fail. */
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

    /** Returns whether both the incarnation and the epoch are the ones on record. */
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

    /** Records a finished handshake, and returns whether the peer has restarted or forgotten us. */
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
