package io.rds4j;

import java.nio.ByteBuffer;

/**
 * Memory that peers can use by its cookie, with no work by its owner. It belongs to the socket that made it and closes
 * with it. Any thread may use it.
 *
 * <p>A peer's writes are visible once a datagram that the peer sent after them is received. The owner's writes are
 * visible to any operation that a peer starts in response to a datagram that the owner sent after them.
 */
public interface Region extends AutoCloseable {
    RdmaCookie cookie();

    /** Returns a new view of the region's bytes, from position 0. */
    ByteBuffer buffer();

    /** Returns false once it has been closed or used up. */
    boolean isOpen();

    /**
     * Ends the region. When this returns no peer can touch it or see what is then written to its bytes. Operations that
     * had bytes left to move fail with {@link RdmaOutcome#REMOTE_ERROR}, which on TCP and loopback affects nothing else. It does
     * not wait for a peer.
     */
    @Override
    void close();
}
