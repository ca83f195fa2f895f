package io.rds4j.trials.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Delivery;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SoakTrial {
    @TempDir
    Path folder;

    @Test
    void oneRoundOfEveryFaultPasses() throws Exception {
        SoakCommand soak = new SoakCommand();
        soak.seconds = 0;
        assertThat(soak.call()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "DELIVERED, 0, 0, 2, false, false",
        "DELIVERED, 1, 0, 2, false, true",
        "DELIVERED, 1, 0, 1, false, false",
        "UNKNOWN, 0, 0, 2, false, false",
        "UNKNOWN, 1, 1, 1, false, true",
        "UNKNOWN, 1, 2, 2, false, false",
        "EXPIRED, 1, 0, 2, false, false",
        "EXPIRED, 1, 0, 2, true, true",
        "EXPIRED, 1, 2, 2, true, false",
        ", 1, 0, 2, false, false"
    })
    void aGapIsExcusedOnlyJustWhereItsReaderWasKilled(
            Delivery outcome, int laterIncarnation, int firstOpen, int sentAtDeath, boolean renamed, boolean clean) {
        Journal journal = new Journal(folder, 0, 0, 1);
        journal.setSent(3);
        journal.setOutcome(0, Delivery.DELIVERED);
        journal.setOutcome(2, Delivery.DELIVERED);
        if (outcome != null) {
            journal.setOutcome(1, outcome);
        }
        journal.onRead(0, 0);
        journal.onRead(2, laterIncarnation);
        assertThatThrownBy(() -> journal.onRead(2, 1)).hasMessageContaining("twice or late");

        Audit audit = new Audit();
        audit.add(journal, true, List.of(new Audit.Kill(0, firstOpen, sentAtDeath, 3, renamed)));
        assertThat(audit.isClean()).isEqualTo(clean);
    }
}
