package io.rds4j.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.bench.IsolationPlan.Measurement;
import io.rds4j.bench.IsolationPlan.Table;
import io.rds4j.bench.isolation.IsolationProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class IsolationTest {
    private static final Site SITE = new Site(Site.OWN_JDK, Placement.unpinned("in a test"), Site.LOOPBACK, false);

    @Test
    void eachGoalIsJudgedAtItsBound() throws Exception {
        for (String rate :
                List.of("dead peers, 100 B", "dead peers, 60 KB", "unread ports, 100 B", "unread ports, 60 KB")) {
            assertThat(meets(rate, 80, 100)).isTrue();
            assertThat(meets(rate, 79, 100)).isFalse();
        }
        assertThat(meets("slow reader", 1.02, 1)).isTrue();
        assertThat(meets("slow reader", 1.03, 1)).isFalse();
        assertThat(meets("long path, 1 MiB", 80, 900, 100, 100)).isTrue();
        assertThat(meets("long path, 16 KiB", 79, 900, 100, 100)).isFalse();
        assertThat(meets("blocked senders", 20, 10)).isTrue();
        assertThat(meets("blocked senders", 21, 10)).isFalse();
        assertThat(meets("live peers", 256)).isTrue();
        assertThat(meets("live peers", 257)).isFalse();
        assertThat(meets("dialling", 4.9)).isTrue();
        assertThat(meets("dialling", 5.1)).isFalse();
    }

    @Test
    void aStallMissesTheGoal() throws Exception {
        assertThat(meets("dialling", trial -> {
                    throw new IOException("stalled");
                }))
                .isFalse();
    }

    @Test
    void aProcessThatDoesNotAnswerHasStalled() throws Exception {
        try (WorkerProcess worker = new WorkerProcess(
                "the receiver", Duration.ofSeconds(1), scratch -> SITE.java(IsolationProcess.class))) {
            assertThatIOException()
                    .isThrownBy(() -> worker.ask("await", 1))
                    .withMessage("the receiver stalled for 1 s at 'await'");
        }
    }

    @Test
    void oneRowSelectsItsWholeTable() {
        assertThat(selected("--only", "slow reader: beside none"))
                .isEqualTo(table("slow reader").rows());
    }

    static List<Case> selected(String... args) {
        CommandLine parser = Main.parser();
        parser.parseArgs(args);
        return parser.<Main>getCommand().selectedCases();
    }

    private static boolean meets(String title, double... figures) throws InterruptedException {
        return meets(title, trial -> List.of(figures));
    }

    private static boolean meets(String title, Measurement measurement) throws InterruptedException {
        Table table = table(title);
        Results results = new Results();
        new Table(table.rows(), table.bound(), measurement).measure(SITE, 1, results);
        return Main.judge(List.of(table.goal()), results) == 0;
    }

    private static Table table(String title) {
        return IsolationPlan.TABLES.stream()
                .filter(table -> table.title().equals("isolation, " + title))
                .findFirst()
                .orElseThrow();
    }
}
