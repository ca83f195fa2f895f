package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The values that calls return and throw. */
class ResultTest {
    @ParameterizedTest
    @CsvSource({
        "DELIVERED, true",
        "REACHED_NODE, true",
        "NO_SUCH_PORT, false",
        "CANCELLED, false",
        "EXPIRED, false",
        "UNKNOWN, false"
    })
    void aSummaryCountsOnlyConfirmedDatagramsAsDelivered(Delivery outcome, boolean success) {
        SendSummary summary = new SendSummary(0, Map.of(outcome, 3L));

        assertThat(summary.count(outcome)).isEqualTo(3);
        assertThat(summary.failed()).isEqualTo(success ? 0 : 3);
        assertThat(summary.allDelivered()).isEqualTo(success);
        assertThat(new SendSummary(1, summary.outcomes()).allDelivered()).isFalse();
    }

    @Test
    void aSummaryIsASnapshot() {
        Map<Delivery, Long> outcomes = new EnumMap<>(Delivery.class);
        SendSummary summary = new SendSummary(0, outcomes);

        outcomes.put(Delivery.UNKNOWN, 1L);

        assertThat(summary.count(Delivery.UNKNOWN)).isZero();
        assertThat(summary.outcomes()).isUnmodifiable();
    }

    @Test
    void aNotificationHasNoSource() {
        IncomingMessage message = new IncomingMessage();

        message.setResult(null, 0, 0, List.of(new ControlMessage.Receipt(1, Delivery.DELIVERED)));

        assertThat(message.isNotification()).isTrue();
        assertThatIllegalStateException().isThrownBy(message::source).withMessageContaining("isNotification()");
    }

    @Test
    void anExceptionEndsWithItsErrnoIfItHasOne() {
        assertThat(new RdsTimeoutException("nothing came")).hasMessage("nothing came (ETIMEDOUT)");
        assertThat(new RdsTimeoutException("nothing came").errno().map(Errno::number))
                .contains(110);
        assertThat(new RdsException(null, "no errno")).hasMessage("no errno");
        assertThat(new RdsException(null, "no errno").errno()).isEmpty();
    }
}
