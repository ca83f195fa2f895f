package io.rds4j.rpc.client;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class YieldPolicyTest {
    private static final long MILLI = 1_000_000;

    private final YieldPolicy policy = new YieldPolicy(0);

    @Test
    void oneSlowYieldSuspendsYieldingOnlyBriefly() {
        policy.onYielded(0, MILLI / 2);
        assertThat(policy.allows(MILLI / 2)).isTrue();

        policy.onYielded(100 * MILLI, 105 * MILLI);

        assertThat(policy.allows(105 * MILLI)).isFalse();
        assertThat(policy.allows(106 * MILLI)).isTrue();
    }

    @Test
    void besideABusyThreadFewCallsLoseATimeSlice() {
        int slow = 0;
        for (long now = 0; now < 10_000 * MILLI; now += MILLI / 10) {
            if (policy.allows(now)) {
                policy.onYielded(now, now + 3 * MILLI);
                now += 3 * MILLI;
                slow++;
            }
        }
        assertThat(slow).isBetween(1, 50);
    }
}
