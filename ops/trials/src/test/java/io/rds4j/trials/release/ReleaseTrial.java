package io.rds4j.trials.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.SendStatus;
import io.rds4j.TransportKind;
import io.rds4j.trials.Child;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A node of the last release and one of today, each in its own JVM, as in a cluster that is half upgraded. */
class ReleaseTrial {
    @TempDir
    static Path folder;

    private static String releaseClassPath;

    @BeforeAll
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    static void buildTheRelease() throws Exception {
        Path trials = Path.of(Partner.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        releaseClassPath = Stream.concat(Release.build(folder).stream(), Stream.of(trials))
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** A node that does not listen makes every link itself. Where both listen, their dials cross after each reset. */
    @ParameterizedTest(name = "{0}: the release listens: {1}, today's listens: {2}")
    @CsvSource({"TCP,false,true", "TCP,true,false", "TCP,true,true", "IB,false,true", "IB,true,false", "IB,true,true"})
    void bothWaysEachDatagramComesOnceThroughResetsAndCongestionRegionsAndCallsWork(
            TransportKind kind, boolean oldListens, boolean todaysListens) throws Exception {
        Path jdk = Path.of(System.getProperty("java.home"));
        // Of two class paths, the JVM takes the last.
        try (Child old = new Child(jdk, List.of("-cp", releaseClassPath), Partner.class, kind, oldListens);
                Child todays = new Child(Partner.class, kind, todaysListens)) {
            assertThat(old.ask("origin")).contains(folder.getFileName().toString());
            assertThat(todays.ask("origin")).doesNotContain(folder.getFileName().toString());
            Child dialler = todaysListens ? old : todays;
            Child listener = todaysListens ? todays : old;
            dialler.ask("hello " + listener.ask("address"));
            listener.ask("hello " + listener.ask("meet"));
            dialler.ask("meet");
            List<Child> both = List.of(old, todays);

            expect(both, "stream", true);
            expect(both, "finish", Partner.DATAGRAMS + 1);
            assertThat(List.of(old.ask("retransmissions"), todays.ask("retransmissions")))
                    .as("the resets caught datagrams in flight")
                    .isNotEqualTo(List.of("0", "0"));
            expect(both, "lower-limit", 1);
            expect(both, "congest", SendStatus.CONGESTED);
            expect(both, "take", 0);
            expect(both, "congest", SendStatus.CONGESTED);
            expect(both, "take", 0);
            expect(both, "use-region", true);
            expect(both, "call", true);
            expect(both, "close", "closed");
        }
    }

    private static void expect(List<Child> sides, String order, Object answer) throws IOException {
        for (Child side : sides) {
            assertThat(side.ask(order))
                    .as("%s, on %s", order, side == sides.get(0) ? "the release" : "today's code")
                    .isEqualTo(answer.toString());
        }
    }
}
