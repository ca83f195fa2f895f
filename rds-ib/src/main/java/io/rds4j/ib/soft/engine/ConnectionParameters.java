package io.rds4j.ib.soft.engine;

/**
 * What the two ends of a connection agreed.
 *
 * @param soft whether the peer is a soft adapter too, so that acks carry windows
 * @param readsOut the most READs and atomics that we may have in flight
 * @param retryTimeoutNanos how long the peer may leave a packet unanswered
 * @param rnrRetries how often a SEND that finds no receive is repeated, or {@link #ENDLESS}
 */
public record ConnectionParameters(
        UdpDestination peer,
        boolean soft,
        int remoteQp,
        int mtu,
        int sendPsn,
        int receivePsn,
        int readsOut,

        long retryTimeoutNanos,
        int rnrRetries) {
    public static final int ENDLESS = 7;

    /** Returns how many packets carry this many bytes. */
    public int packets(long bytes) {
        return (int) Math.max(1, (bytes + mtu - 1) / mtu);
    }
}
