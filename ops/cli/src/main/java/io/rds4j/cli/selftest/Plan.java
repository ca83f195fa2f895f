package io.rds4j.cli.selftest;

import io.rds4j.NodeAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked to test.
 *
 * @param local the address of this side, or null for the device's own or the one that leads to the peer
 * @param peer the side that waits, if this one leads
 * @param waits whether this side waits for a peer
 */
public record Plan(
        @Nullable String adapter,
        @Nullable NodeAddress local,
        @Nullable NodeAddress peer,
        boolean waits,
        Duration timeout) {
    boolean isOneMachine() {
        return peer == null && !waits;
    }

    /** Returns how long a single wait may last before it counts as a stall. */
    Duration stallTimeout() {
        return Duration.ofSeconds(Math.max(1, timeout.toSeconds() / 4));
    }
}
