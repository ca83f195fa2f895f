package io.rds4j.trials.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.TransportKind;
import io.rds4j.trials.Child;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A heap that really fills seldom fails a step halfway. Here each allocation does so in turn. */
class AllocationTrial {
    @ParameterizedTest
    @EnumSource(TransportKind.class)
    void trafficOutlivesTheFailureOfEachAllocationOfAReconnect(TransportKind kind) throws Exception {
        try (Child child = new Child(FailingAllocations.class)) {
            assertThat(Integer.parseInt(child.ask(kind.name())))
                    .as("allocations that failed")
                    .isGreaterThan(100);
        }
    }
}
