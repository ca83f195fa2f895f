package io.rds4j;

/** What peers may do with a {@link Region}, and when it ends. A region grants only the rights that are named. */
public enum RegionOption {
    /** Peers may read it. */
    READ,
    /** Peers may write it. */
    WRITE,
    /**
     * Peers may run atomics on its aligned 64-bit words, which are in this machine's byte order. A buffer that maps a file
     * cannot have this right.
     */
    ATOMIC,
    /**
     * The region closes when its socket gets a datagram that was sent with a read or write of the region. It closes
     * before that datagram can be received. A silent operation or an atomic does not close it.
     */
    USE_ONCE,
    /**
     * Matters with {@link #USE_ONCE} and a Linux kernel, whose datagram can overtake its read. Without this option, the
     * cookie then works for another second, or until {@link RdsSocket#flushRegions} or {@link Region#close}. With it,
     * the cookie stops working at once, as it always does after a datagram from an rds4j node.
     */
    INVALIDATE
}
