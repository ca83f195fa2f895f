package io.rds4j.trials.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.TransportKind;
import io.rds4j.core.testing.Jdks;
import io.rds4j.trials.Child;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The scheduler may not add a second carrier, so one call that pinned its thread would hang them all. */
class VirtualThreadTrial {
    @Test
    void aThousandSendersAndAThousandReceiversFinishOnOneCarrier() throws Exception {
        List<String> oneCarrier =
                List.of("-Djdk.virtualThreadScheduler.parallelism=1", "-Djdk.virtualThreadScheduler.maxPoolSize=1");
        try (Child child = new Child(Jdks.jdk25(), oneCarrier, Crowd.class)) {
            for (TransportKind kind : TransportKind.values()) {
                assertThat(child.ask(kind + " 1000")).as("over %s", kind).isEqualTo("1000 received on 1 carrier");
            }
        }
    }
}
