package io.rds4j.core.connection;

import io.rds4j.spi.AddressRange;
import java.net.InetAddress;
import java.util.List;

/**
 * What a node's user has chosen about its peers.
 *
 * @param allowed the addresses that links may lead to; all, if it is empty
 */
public record Policy(long forgetNanos, long silenceNanos, List<AddressRange> allowed) {
    static final String NOT_ALLOWED = "the address is not on the allow-list";

    /** A link fails on the beat after this many silent ones. */
    static final int SILENT_BEATS = 4;

    boolean allows(InetAddress address) {
        return allowed.isEmpty() || allowed.stream().anyMatch(range -> range.contains(address));
    }

    /** A twentieth short, so that timers which run late still notice silence within the limit. */
    long beatNanos() {
        return (silenceNanos - silenceNanos / 20) / (SILENT_BEATS + 1);
    }
}
