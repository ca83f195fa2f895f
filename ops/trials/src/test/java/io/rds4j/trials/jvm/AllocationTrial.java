package io.rds4j.trials.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.TransportKind;
import io.rds4j.trials.Child;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A heap that really fills seldom fails a step halfway. Here each allocation does so in turn. */
class AllocationTrial {
    @ParameterizedTest
    @EnumSource(TransportKind.class)
    void trafficOutlivesTheFailureOfEachAllocationOfAReconnect(TransportKind kind) throws Exception {
        try (Child child = new Child(FailingAllocations.class, Reconnects.class.getName())) {
            assertThat(Integer.parseInt(child.ask(kind.name())))
                    .as("allocations that failed")
                    .isGreaterThan(100);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rds", "rds-rdma", "rdma", "tcp"})
    void aBlockingCallThrowsNoErrorWhicheverOfItsAllocationsFails(String carrier) throws Exception {
        try (Child child = new Child(FailingAllocations.class, BlockingCalls.class.getName())) {
            assertThat(Integer.parseInt(child.ask(carrier)))
                    .as("allocations that failed")
                    .isGreaterThan(10);
        }
    }
}
