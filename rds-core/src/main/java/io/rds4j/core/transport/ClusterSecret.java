package io.rds4j.core.transport;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * A node's cluster secrets, for a transport whose links give access to memory before their handshake. A message must
 * begin with a label that no other signed message has. Under the control lock.
 */
public interface ClusterSecret {
    /** The length of a challenge, and of a signature, which is a truncated HMAC. */
    int BYTES = 16;

    /** Returns whether an address is a trusted kernel's, so that a party there need prove nothing. */
    boolean trusts(InetAddress address);

    byte[] newChallenge();

    /** Signs with the node's first secret. */
    byte[] sign(byte[] message);

    /** Returns a signer with the secret that a message was signed with, or null if the node does not accept that one. */
    @Nullable
    Signer verify(byte[] message, byte[] signature);

    /** Signs with one secret. */
    interface Signer {
        byte[] sign(byte[] message);
    }
}
