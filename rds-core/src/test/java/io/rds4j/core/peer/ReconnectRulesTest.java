package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.concurrent.Backoff;
import io.rds4j.core.identity.Epochs;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ReconnectRulesTest {
    private static final UUID FIRST = new UUID(1, 1);
    private static final UUID SECOND = new UUID(2, 2);

    private final Epochs epochs = new Epochs(new Random(3));

    @Test
    void onlyAnotherEpochOrIncarnationIsARestart() {
        assertThat(epochs.commit(FIRST, 11)).isFalse();
        assertThat(epochs.commit(FIRST, 11)).isFalse();
        assertThat(epochs.commit(FIRST, 13)).isTrue();
        assertThat(epochs.commit(SECOND, 13)).isTrue();
    }

    @Test
    void theEpochOfferedInAHandshakeIsTheOneKept() {
        epochs.commit(FIRST, 11);
        long offered = epochs.oursFor(SECOND);

        epochs.commit(SECOND, 13);

        assertThat(epochs.oursFor(SECOND)).isEqualTo(offered);
    }

    @Test
    void anIncarnationThatWasDisplacedSeesANewEpoch() {
        epochs.commit(FIRST, 11);
        long before = epochs.oursFor(FIRST);

        epochs.commit(SECOND, 13);

        assertThat(epochs.oursFor(FIRST)).isNotEqualTo(before);
    }

    @Test
    void backoffIsImmediateAtFirstThenJitteredBelowADoublingCeiling() {
        Backoff backoff = new Backoff(new Random(4));
        assertThat(backoff.nextNanos()).isZero();

        Set<Long> waits = new HashSet<>();
        for (int i = 0; i < 40; i++) {
            long wait = backoff.nextNanos();
            assertThat(wait).isBetween(0L, Math.min(700_000_000L, 1_000_000L << i));
            waits.add(wait);
        }

        assertThat(waits).hasSize(40).anyMatch(wait -> wait > 500_000_000L);
        backoff.reset();
        assertThat(backoff.nextNanos()).isZero();
    }
}
