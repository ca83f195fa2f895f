package io.rds4j.trials.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import io.rds4j.trials.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls on each carrier, in a JVM that is short of memory. Any uncaught error ends that JVM. */
class CallMemoryTrial {
    private static final String SMALL_DIRECT = "-XX:MaxDirectMemorySize=10M";

    @ParameterizedTest
    @ValueSource(strings = {"rds", "rdma", "tcp"})
    void callsShareTenMebibytesOfDirectMemory(String carrier) throws Exception {
        try (Child child = callers(carrier, SMALL_DIRECT, "-Xmx512m")) {
            assertThat(child.ask("burst bulk")).isEqualTo("all right");
            assertThat(child.ask("burst pooled")).isEqualTo("all right");
            assertThat(child.ask("echo 2000000")).isEqualTo("right");
            assertThat(child.ask("allocate 5000000"))
                    .as("the application's own buffer")
                    .isEqualTo("done");
        }
    }

    @Test
    void repliesGetTheDirectMemoryOfCallsThatWaitBehindThem() throws Exception {
        try (Child child = callers("rds", SMALL_DIRECT, "-Xmx512m")) {
            assertThat(child.ask("expand")).isEqualTo("all right");
            Await.until("all pooled memory is back", () -> child.ask("lent").equals("0"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rds", "rdma"})
    void whatCannotFitIsRefusedWithItsCause(String carrier) throws Exception {
        try (Child child = callers(carrier, SMALL_DIRECT, "-Xmx512m")) {
            assertThat(child.ask("echo 12000000")).startsWith("BUSY").contains("MaxDirectMemorySize", "did not run");
            // Over RDS no room is offered beforehand, so only the result's real size counts.
            String tooLong = carrier.equals("rds") ? "get 12000000" : "get 3000000";
            assertThat(child.ask(tooLong)).startsWith("CHUNK_ERROR").contains("MaxDirectMemorySize");
            assertThat(child.ask("echo 1000000")).isEqualTo("right");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rds", "rdma", "tcp"})
    void bothEndsFitOneHeapOf128MebibytesWithNoHelpFromTheCollector(String carrier) throws Exception {
        try (Child child = callers(carrier, "-Xmx128m", "-XX:+DisableExplicitGC")) {
            assertThat(child.ask("flood 20000 30000")).isEqualTo("right or busy");
            assertThat(child.ask("flood 1000 700000")).isEqualTo("right or busy");
            assertThat(child.ask("gets 6000000")).isEqualTo("all right");
            for (int bytes = 1_000_000; bytes < 6_000_000; bytes += 250_001) {
                assertThat(child.ask("echo " + bytes)).isEqualTo("right");
            }
            Await.until("all pooled memory is back", () -> child.ask("lent").equals("0"));
        }
    }

    @Test
    void headersCountTowardsTheBytesOfWaitingCalls() throws Exception {
        try (Child child = callers("rds", "-Xmx128m")) {
            assertThat(child.ask("headers")).isEqualTo("BUSY");
            assertThat(child.ask("echo 1000000")).isEqualTo("right");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rds", "rdma", "tcp"})
    void callsWorkAgainAfterTheHeapWasFullUnderLoad(String carrier) throws Exception {
        try (Child child = callers(carrier, "-Xmx64m", "-XX:-ExitOnOutOfMemoryError")) {
            assertThat(child.ask("fill")).isEqualTo("no call threw an error or hung, and no thread died");
            assertThat(child.ask("calls")).isEqualTo("all right");
            Await.until("all pooled memory is back", () -> child.ask("lent").equals("0"));
            assertThat(child.ask("echo 1000000")).isEqualTo("right");
        }
    }

    private static Child callers(String carrier, String... options) throws IOException {
        return new Child(Path.of(System.getProperty("java.home")), List.of(options), Callers.class, carrier);
    }
}
