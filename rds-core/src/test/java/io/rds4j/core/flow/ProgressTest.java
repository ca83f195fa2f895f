package io.rds4j.core.flow;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ProgressTest {
    private static final long MILLISECOND = 1_000_000;

    private long now;
    private long sequence;
    private final Progress progress = new Progress(() -> now);

    @Test
    void aWindowThatHoldsTheRateDownDoublesEachRoundTrip() {
        long window = 1 << 20;
        for (int i = 0; i < 4; i++) {
            roundTrip(window, 50 * MILLISECOND);
            assertThat(progress.longPathBytes()).isBetween(2 * window - 1, 2 * window);
            window *= 2;
        }
    }

    @Test
    void aQueueOnAShortPathIsNoReasonForAWiderWindow() {
        roundTrip(100, MILLISECOND / 10);

        roundTrip(2 << 20, 100 * MILLISECOND);

        assertThat(progress.pathBytes()).isLessThan(8 << 10);
        assertThat(progress.longPathBytes()).isZero();
    }

    @Test
    void acksVouchForAFewTimesTheirBytesAndOnlyForAWhile() {
        roundTrip(1_000, MILLISECOND);
        assertThat(progress.vouchesFor(4_000)).isTrue();
        assertThat(progress.vouchesFor(4_001)).isFalse();

        roundTrip(1_000, MILLISECOND);
        now += 200 * MILLISECOND;

        assertThat(progress.vouchesFor(1)).isFalse();
    }

    @Test
    void aLongPathIsGivenSeveralRoundTripsBeforeItCountsAsStuck() {
        roundTrip(1_000, 300 * MILLISECOND);
        progress.isStuckAt(7);

        now += 1_199 * MILLISECOND;
        assertThat(progress.isStuckAt(7)).isFalse();
        now += MILLISECOND;
        assertThat(progress.isStuckAt(7)).isTrue();
        assertThat(progress.isStuckAt(8)).isFalse();
    }

    private void roundTrip(long bytes, long nanos) {
        progress.onTransmitting(++sequence, (int) bytes);
        now += nanos;
        progress.onAck(sequence, bytes, true, now);
    }
}
