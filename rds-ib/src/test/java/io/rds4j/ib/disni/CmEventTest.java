package io.rds4j.ib.disni;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CmEventTest {
    /** The numbers are those of {@code rdma_cm_event_type}. */
    @ParameterizedTest
    @CsvSource({
        "1, 0, no RDMA route",
        "3, 0, no RDMA route",
        "6, 0, handshake failed",
        "7, 0, does not answer",
        "8, 8, nothing listens",
        "8, 28, refused",
        "8, 10, reason 10"
    })
    void eachErrorEndsTheAttemptWithItsReason(int type, int status, String reason) {
        assertThat(CmEvent.failure(type, status, new byte[0])).hasMessageContaining(reason);
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 12, 13, 15, 99, -1})
    void anUnknownEventEndsNothing(int type) {
        assertThat(CmEvent.failure(type, -110, new byte[0])).isNull();
    }
}
