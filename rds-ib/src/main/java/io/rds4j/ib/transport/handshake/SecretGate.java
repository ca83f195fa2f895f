package io.rds4j.ib.transport.handshake;

import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.SecretFailure;
import org.jspecify.annotations.Nullable;

/**
 * The acceptor's side of proving the cluster secret in RDMA-CM. A queue pair can use every region of its protection domain as
 * soon as it connects, so the proof cannot wait for the link's handshake. Under the control lock.
 */
public final class SecretGate {
    private final PendingChallenges challenges = new PendingChallenges();

    /** Returns the private data with which to reject a request, or null if it may have a queue pair. */
    public byte @Nullable [] check(Acceptor acceptor, DialAddresses ends, byte[] privateData, long nowNanos) {
        ClusterSecret secret = acceptor.secret();
        SecretRequest request = SecretRequest.read(privateData);
        if (request == null) {
            if (secret == null || secret.trusts(ends.dialler())) {
                return null;
            }
            // A member that takes us for a kernel has done nothing wrong, and will ask again.
            if (!PrivateData.offersSecret(ends.acceptor(), privateData)) {
                acceptor.onRefused(ends.dialler(), SecretFailure.PEER_HAS_NONE);
            }
            return SecretReject.of(SecretReject.SECRET_REQUIRED);
        }
        if (secret == null) {
            acceptor.onRefused(ends.dialler(), SecretFailure.WE_HAVE_NONE);
            return SecretReject.of(SecretReject.NO_SECRET);
        }
        ClusterSecret.Signer signer = request.verify(secret, ends);
        if (signer == null) {
            acceptor.onRefused(ends.dialler(), SecretFailure.THEIRS_IS_WRONG);
            return SecretReject.of(SecretReject.WRONG_SECRET);
        }
        if (!request.isProof()) {
            byte[] challenge = secret.newChallenge();
            challenges.add(ends.dialler(), challenge, nowNanos);
            // Signed with the dialler's secret. If it does not accept our first, the handshake tells both sides so.
            return SecretReject.of(challenge, signer.sign(request.answeredWith(ends, challenge)));
        }
        if (!challenges.take(ends.dialler(), request.challenge(), nowNanos)) {
            acceptor.onRefused(ends.dialler(), SecretFailure.STALE);
            return SecretReject.of(SecretReject.STALE);
        }
        return null;
    }
}
