package io.rds4j.core.identity;

import io.rds4j.spi.AddressRange;
import java.net.InetAddress;
import java.util.List;

/**
 * A node's settings for its peers.
 *
 * @param allowed the addresses that links may lead to; all, if it is empty
 * @param trustedKernels the addresses at which a kernel may link without the cluster secret
 * @param features those that its hellos offer
 */
public record Policy(
        long forgetNanos,
        long silenceNanos,
        List<AddressRange> allowed,
        Keyring keyring,
        List<AddressRange> trustedKernels,
        long features) {
    public static final String NOT_ALLOWED = "the address is not on the allow-list";

    /** A link fails at the next heartbeat after this many silent intervals. */
    public static final int SILENT_HEARTBEATS = 4;

    public boolean allows(InetAddress address) {
        return allowed.isEmpty() || allowed.stream().anyMatch(range -> range.contains(address));
    }

    /** Returns whether a host may link without proving the cluster secret, as a kernel must. */
    public boolean needsNoProof(InetAddress address) {
        return keyring.isEmpty() || trustedKernels.stream().anyMatch(range -> range.contains(address));
    }

    /** Returns the heartbeat interval. It is 5% short, so that late timers still detect silence within the limit. */
    public long heartbeatNanos() {
        return (silenceNanos - silenceNanos / 20) / (SILENT_HEARTBEATS + 1);
    }
}
