package io.rds4j;

/**
 * How an RDMA operation ended. Each one that a socket accepts ends in exactly one of these. Only a read of a {@link RemoteBuffer}
 * is ever tried again.
 */
public enum RdmaOutcome {
    SUCCESS,
    /** The peer refused: a stale or foreign cookie, a range past the region, or a missing right. */
    REMOTE_ERROR,
    /** It never began: it was cancelled, its socket closed, or the peer restarted or stayed unreachable. */
    CANCELLED,
    /** The connection broke after it began. All, some or none of it happened, and no write or atomic happened twice. */
    DROPPED,
    /** It never began: the peer is a Linux kernel over TCP, or the device lacks the operation. */
    UNSUPPORTED,
    /** It failed on this node, and the log says why. */
    OTHER_ERROR
}
