package io.rds4j.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.bench.endpoint.Contender;
import io.rds4j.bench.endpoint.Role;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The harness works. Nothing here judges a timing. */
class HarnessTest {
    /** JGroups takes many seconds to get through the resets. */
    static Stream<Contender> contenders() {
        return Arrays.stream(Contender.values()).filter(each -> !each.needsLab() && each != Contender.JGROUPS_PROXIED);
    }

    @ParameterizedTest
    @MethodSource("contenders")
    void everyCaseYieldsItsFigures(Contender contender) throws Exception {
        Site site = new Site(Site.findJdk(), Placement.detect(), Site.LOOPBACK, false);
        List<Case> cases = BenchPlan.CASES.stream()
                .filter(row -> row.contender() == contender && site.canRun(row))
                .map(row -> row.timed(Duration.ofMillis(4), Duration.ofMillis(3)))
                .toList();
        Results results = new Results();
        Trial.run(contender, cases, site, results);
        assertThat(cases.stream().flatMap(row -> row.metrics().stream().map(row::figure)))
                .isNotEmpty()
                .allSatisfy(figure ->
                        assertThat(results.spread(figure).median()).isFinite().isNotNegative());
    }

    @Test
    void everyMicrobenchmarkRuns() throws Exception {
        Runner runner = new Runner(new OptionsBuilder()
                .forks(0)
                .warmupIterations(0)
                .measurementIterations(1)
                .measurementTime(TimeValue.milliseconds(1))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
        assertThat(runner.run()).hasSize(8);
    }

    @Test
    void aGapARepeatOrACutMessageFailsTheRun() throws Exception {
        Conversation sender = new Conversation();
        Conversation receiver = new Conversation();
        ByteBuffer first = arrived(sender);
        ByteBuffer second = arrived(sender);
        receiver.take(first, null);

        assertThatIOException().isThrownBy(() -> receiver.take(first, null)).withMessageContaining("1 but got 0");
        assertThatIOException()
                .isThrownBy(() -> new Conversation().take(second, null))
                .withMessageContaining("0 but got 1");
        assertThatIOException()
                .isThrownBy(() -> new Conversation().take(first.position(63), null))
                .withMessageContaining("63 bytes");
    }

    private static ByteBuffer arrived(Conversation from) {
        return ByteBuffer.allocate(64).put(from.next(64, BenchMessage.PLAIN, 0));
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

    @Test
    void badOptionsFailBeforeAnythingRuns() {
        assertThat(Main.run("--rounds", "0")).isEqualTo(2);
        assertThat(Main.run("--only", "no such row")).isEqualTo(2);
        assertThat(Main.run("--only", "(")).isEqualTo(2);
        assertThat(Main.run("--json", "no/such/directory/out.json")).isEqualTo(1);
    }
}
