package io.rds4j.core.identity;

import io.rds4j.spi.AddressRange;
import java.net.InetAddress;
import java.util.List;

/**
 * What a node's user has chosen about its peers.
 *
 * @param allowed the addresses that links may lead to; all, if it is empty
 * @param trustedKernels the addresses at which a kernel may link without the cluster secret
 */
public record Policy(
        long forgetNanos,
        long silenceNanos,
        List<AddressRange> allowed,
        Keyring keyring,
        List<AddressRange> trustedKernels) {
    public static final String NOT_ALLOWED = "the address is not on the allow-list";

    /** A link fails on the beat after this many silent ones. */
    public static final int SILENT_HEARTBEATS = 4;

    public boolean allows(InetAddress address) {
        return allowed.isEmpty() || allowed.stream().anyMatch(range -> range.contains(address));
    }

    /** Returns whether a party at an address may link as a kernel, which proves nothing. */
    public boolean needsNoProof(InetAddress address) {
        return keyring.isEmpty() || trustedKernels.stream().anyMatch(range -> range.contains(address));
    }

    /** A twentieth short, so that timers which run late still notice silence within the limit. */
    public long heartbeatNanos() {
        return (silenceNanos - silenceNanos / 20) / (SILENT_HEARTBEATS + 1);
    }
}
