package io.rds4j.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The harness works. Nothing here judges a timing. */
class HarnessTest {
    @ParameterizedTest
    @EnumSource
    void everyCaseYieldsItsFigure(Contender contender) throws Exception {
        Duration brief = Duration.ofMillis(20);
        List<Case> cases = Plan.CASES.stream()
                .filter(row -> row.contender() == contender)
                .map(row -> new Case(row.label(), contender, row.workload(), brief, brief, row.paired()))
                .toList();
        Results results = new Results();
        Trial.run(contender, cases, Placement.detect(), results);
        assertThat(cases)
                .isNotEmpty()
                .allSatisfy(row -> assertThat(results.spread(row.headline()).median())
                        .isFinite()
                        .isNotNegative());
    }

    @Test
    void aGapInTheSequenceFailsTheRun() throws Exception {
        try (Endpoint sender = new NioEndpoint();
                Endpoint receiver = new NioEndpoint()) {
            sender.connect(Role.DRIVER, receiver.address());
            receiver.connect(Role.RESPONDER, sender.address());
            for (long sequence : new long[] {0, 1, 3}) {
                sender.send(ByteBuffer.allocate(Traffic.SMALL_BYTES).putLong(0, sequence));
            }
            sender.flush();
            assertThatIOException()
                    .isThrownBy(
                            () -> new Traffic(receiver, Traffic.SMALL_BYTES).run(Role.RESPONDER, Workload.STREAM, 0))
                    .withMessageStartingWith("expected message 2 but got 3");
        }
    }

    @Test
    void allocationOnAnotherThreadIsCounted() {
        ExecutorService other = Executors.newSingleThreadExecutor();
        try {
            AllocationMeter meter = new AllocationMeter();
            meter.start();
            byte[] allocated = CompletableFuture.supplyAsync(() -> new byte[8 << 20], other)
                    .join();
            assertThat(meter.stop()).isGreaterThanOrEqualTo(allocated.length);
        } finally {
            other.shutdown();
        }
    }

    @Test
    void processesGoOnDifferentAllowedCores() {
        assertThat(Placement.among("2,4-7").prefix(Role.DRIVER)).containsExactly("taskset", "-c", "2");
        assertThat(Placement.among("2,4-7").prefix(Role.RESPONDER)).containsExactly("taskset", "-c", "7");
        assertThat(Placement.among("3").prefix(Role.DRIVER)).isEmpty();
        assertThat(Placement.among("3").description()).contains("NOT pinned");
    }
}
