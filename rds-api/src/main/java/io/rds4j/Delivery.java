package io.rds4j;

/** What became of a datagram. Each one that a socket accepts ends in exactly one of these. */
public enum Delivery {
    /** It was put in the destination socket's queue. */
    DELIVERED,
    /** It reached a Linux kernel's RDS, which does not say whether the port was bound. */
    REACHED_NODE,
    /** Not delivered: no socket had the destination port. */
    NO_SUCH_PORT,
    /** Not delivered: it was cancelled, or its socket closed, or the peer restarted after its RDMA operation, before transmission began. */
    CANCELLED,
    /**
     * Not delivered: transmission never began, and the peer stayed unreachable for the forget time, was forgotten early to
     * make room for another, or has closed and cannot return because it has no name of its own.
     */
    EXPIRED,
    /** Not delivered: the RDMA operation that it went with did not succeed. */
    OPERATION_FAILED,
    /** It was transmitted and never acknowledged, and will not be sent again. It arrived once or not at all. */
    UNKNOWN;

    /** Returns whether this is the best outcome that the peer can confirm. */
    public boolean isSuccess() {
        return this == DELIVERED || this == REACHED_NODE;
    }
}
