package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cli.stress.Hosts;
import io.rds4j.core.testing.Await;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real processes with the protocol's real pauses, which is why the runs share one test. */
@Tag("cluster")
class StressIT extends Commands {
    private static final String ROW = " *[0-9]+ +[0-9]+ +[0-9]+( +[0-9]+\\.[0-9]{2}){5} +-?[0-9]+\\.[0-9]{2}";
    private static final String TABLE = "tsks   tx/s .* cpu %\n(" + ROW + "\n)*-{45}\n" + ROW + "  \\(average\\)\n";

    private record Sides(Run active, Run passive) {}

    @Test
    void activeAndPassiveProcessesRunTogether() throws Exception {
        String shared = Hosts.next();
        Sides verified = start(Hosts.next(), Hosts.next(), "--transport tcp", "-t 2 -d 2 -q 5000 -v -T 1 -c -M 1");
        Sides killed = start(shared + "@7001", shared + "@7002", "--transport tcp -d 2", "");
        Sides overTcp = start(Hosts.next(), Hosts.next(), "--transport tcp", "-v -D 64k -d 2");
        Sides overSoft = start(Hosts.next(), Hosts.next(), "--transport ib --adapter soft", "-v -D 8k");

        awaitRow(killed.active, 1);
        killed.passive.process().destroyForcibly();
        for (Sides sides : List.of(overTcp, overSoft)) {
            awaitRow(sides.active, 4);
            awaitRow(sides.passive, 5);
            sides.active.terminate();
        }

        assertThat(killed.active.exits(1).err()).contains("rds stress: the passive side ended the run or died");
        assertThat(killed.passive.err()).contains("warning: -d has no effect on the passive side");
        for (Sides sides : List.of(verified, overTcp, overSoft)) {
            assertThat(sides.active.exits(0).out()).matches(TABLE);
            assertThat(sides.passive.exits(0).out()).matches(TABLE);
            assertThat(sides.active.err() + sides.passive.err()).doesNotContain("WARN", "ERROR");
        }
        assertThat(verified.active.out()).hasLineCount(4).doesNotContain("-1.00");
        assertThat(verified.active.err()).contains("warning: -M has no effect without -D");
    }

    @Test
    void thePassiveSideListensOnLoopbackUnlessItIsToldMore() throws Exception {
        Run plain = rds("stress -p 0");
        Run everywhere = rds("stress -p 0 -r 0.0.0.0");

        assertThat(plain.ready().err()).contains("listening on 127.0.0.1:");
        assertThat(everywhere.ready().err()).contains("listening on 0.0.0.0:");
    }

    private Sides start(String active, String passive, String both, String flags) throws Exception {
        return new Sides(
                rds("stress -r %s -s %s --connect-retries 60 %s %s"
                        .formatted(active, passive, both, flags)
                        .strip()),
                rds("stress -r " + passive + " " + both));
    }

    /** Waits for a row in which a column is above zero. */
    private static void awaitRow(Run side, int column) throws Exception {
        Await.until(
                "column " + column + " shows traffic",
                () -> !side.process().isAlive()
                        || side.out()
                                .lines()
                                .filter(line -> line.matches(ROW))
                                .anyMatch(
                                        line -> Double.parseDouble(line.strip().split(" +", -1)[column]) > 0));
        assertThat(side.process().isAlive())
                .as("running; it said: %s", side.err())
                .isTrue();
    }
}
