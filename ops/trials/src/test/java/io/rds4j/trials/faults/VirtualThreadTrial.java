package io.rds4j.trials.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.TransportKind;
import io.rds4j.core.testing.Jdks;
import io.rds4j.trials.Child;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The scheduler may not add a second carrier, so one call that pinned its thread would hang them all. */
class VirtualThreadTrial {
    private static final List<String> ONE_CARRIER =
            List.of("-Djdk.virtualThreadScheduler.parallelism=1", "-Djdk.virtualThreadScheduler.maxPoolSize=1");

    @Test
    void aThousandSendersAndAThousandReceiversFinishOnOneCarrier() throws Exception {
        try (Child child = new Child(Jdks.jdk25(), ONE_CARRIER, Crowd.class)) {
            for (TransportKind kind : TransportKind.values()) {
                assertThat(child.ask(kind + " 1000")).as("over %s", kind).isEqualTo("1000 received on 1 carrier");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(TransportKind.class)
    void aSenderThatLosesItsCarrierHoldsUpNoPlatformThread(TransportKind kind) throws Exception {
        try (Child child = new Child(Jdks.jdk25(), ONE_CARRIER, CarrierHog.class)) {
            assertThat(Integer.parseInt(child.ask(kind + " 102")))
                    .as("rounds in which a sender lost the carrier")
                    .isPositive();
        }
    }

    @Test
    void aSenderThatWaitsForAMonitorOfTheJdkKeepsItsCarrier() throws Exception {
        try (Child child = new Child(Jdks.jdk25(), ONE_CARRIER, MonitorHog.class)) {
            assertThat(child.ask("send")).isEqualTo("kept");
        }
    }
}
