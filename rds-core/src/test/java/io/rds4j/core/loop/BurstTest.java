package io.rds4j.core.loop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BurstTest {
    @Test
    void aSendToAFewPeersIsNoBurstButOneToManyIsUntilAPause() {
        Burst burst = new Burst();
        long now = 1_000_000;
        for (int peer = 0; peer < 20; peer++) {
            assertThat(burst.includes(now)).isEqualTo(peer >= 8);
            now += 5 * Burst.QUIET_NANOS;
            burst.onWritten(now); // However long a write takes, it is no pause.
        }
        assertThat(burst.includes(now + Burst.QUIET_NANOS)).isFalse();
    }
}
