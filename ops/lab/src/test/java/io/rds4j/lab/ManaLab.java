package io.rds4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.verbs.CompletionStatus;
import org.junit.jupiter.api.Test;

/** Azure's adapter. */
class ManaLab extends DriverProfile {
    ManaLab() {
        super("mana", "!atomics & !datagrams & !manyThreads");
    }

    @Test
    void theOldCodeFailsEachInlineSend() throws Exception {
        assertThat(sendShortMessagesWithTheOldCode().finish(1))
                // Soft-RoCE fails the queue pair, and reports even the faulty request as flushed.
                .containsSubsequence("expected: 0", "but was: " + CompletionStatus.FLUSHED, "Side.perform");
    }
}
