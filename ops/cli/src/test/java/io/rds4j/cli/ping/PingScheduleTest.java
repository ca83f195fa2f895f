package io.rds4j.cli.ping;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cli.console.Converters;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PingScheduleTest {
    private static final long SECOND = 1_000_000_000;
    private static final long START = Long.MAX_VALUE - SECOND; // The clock wraps during each test.

    @ParameterizedTest
    @CsvSource({
        "2, PT2S",
        "0.25, PT0.25S",
        ".5s, PT0.5S",
        "20ms, PT0.02S",
        "1.5us, PT0.0000015S",
        "0, PT0S",
        "10msec, PT0.01S",
        "2usec, PT0.000002S"
    })
    void intervalsAreWrittenAsForRdsPing(String text, Duration expected) {
        assertThat(Converters.time(text)).isEqualTo(expected);
    }

    @Test
    void theFirstReplyMayTakeAsLongAsAConnection() {
        PingSchedule schedule = new PingSchedule(1, Duration.ofMillis(1), START);
        schedule.onPing(START);
        assertThat(schedule.nanosUntilEnd(START, false)).isEqualTo(10 * SECOND);
        schedule.onFailedAttempt(at(1));
        schedule.onFailedAttempt(at(2));
        assertThat(schedule.nanosUntilEnd(at(2), false)).isEqualTo(2 * SECOND);
        schedule.onReply(at(3));
        assertThat(schedule.nanosUntilEnd(at(3), false)).isZero();
    }

    @Test
    void itEndsOneIntervalAfterTheLastPing() {
        PingSchedule schedule = new PingSchedule(2, Duration.ofSeconds(2), START);
        schedule.onPing(START);
        schedule.onReply(START);
        assertThat(schedule.nanosUntilPing(at(1))).isEqualTo(SECOND);
        assertThat(schedule.onPing(at(2))).isEqualTo(2);
        assertThat(schedule.nanosUntilPing(at(9))).isEqualTo(Long.MAX_VALUE);
        assertThat(schedule.nanosUntilEnd(at(2), false)).isEqualTo(2 * SECOND);
    }

    @Test
    void aStallEndsOnlyACountedRun() {
        PingSchedule counted = new PingSchedule(100, Duration.ZERO, START);
        PingSchedule endless = new PingSchedule(0, Duration.ZERO, START);
        counted.onReply(START);
        assertThat(counted.nanosUntilEnd(at(10), true)).isZero();
        assertThat(endless.nanosUntilEnd(at(1000), true)).isPositive();
    }

    private static long at(long seconds) {
        return START + seconds * SECOND;
    }
}
