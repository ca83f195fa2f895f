package io.rds4j.ib.packet;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class IpIdRecoveryTest {
    @Test
    void aKnownIdIsRecovered() {
        int difference = Integer.reverseBytes(0xff5904c0 ^ 0x6ef020b9);

        assertThat(IpIdRecovery.idDifference(difference, 24)).isEqualTo(0x1234);
    }
}
