package io.rds4j.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.bench.Case.Figure;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class JudgingTest {
    /** Figures that meet every goal exactly. */
    private final Map<Figure, Double> figures = new HashMap<>(Map.ofEntries(
            Map.entry(Plan.RDS_SENDS.headline(), 4.0),
            Map.entry(Plan.BARE_BATCHED.headline(), 20.0),
            Map.entry(Plan.RDS_ROUND_TRIP.headline(), 90.0),
            Map.entry(Plan.BARE_ROUND_TRIP.headline(), 90.0),
            Map.entry(Plan.RDS_SENDS.allocation(), 0.1),
            Map.entry(Plan.RDS_BATCHES.allocation(), 0.1),
            Map.entry(Plan.RDS_ROUND_TRIP.allocation(), 0.1),
            Map.entry(Plan.RDS_IDLE.headline(), 0.375),
            Map.entry(Plan.BARE_IDLE.headline(), 0.25),
            Map.entry(Plan.RDS_READS.headline(), 800.0),
            Map.entry(Plan.BARE_BULK.headline(), 1000.0),
            Map.entry(Plan.SMALL_CALLS.headline(), 13.0),
            Map.entry(Plan.TRIPS_BESIDE_CALLS.headline(), 10.0),
            Map.entry(Plan.BULK_CALLS.headline(), 800.0),
            Map.entry(Plan.READS_BESIDE_CALLS.headline(), 1000.0),
            Map.entry(Plan.SOFT_BULK.headline(), 500.0),
            Map.entry(Plan.BARE_UDP_BULK.headline(), 1000.0)));

    @Test
    void aFigureOnItsBoundMeetsTheGoal() {
        assertThat(missed()).isEmpty();
        assertThat(Main.judge(Plan.GOALS, results())).isZero();
    }

    @Test
    void eachGoalIsMissedJustPastItsBound() {
        for (Goal goal : Plan.GOALS) {
            double onBound = figures.get(goal.figure());
            figures.put(
                    goal.figure(),
                    onBound
                            * (Set.of(Metric.RATE, Metric.BANDWIDTH)
                                            .contains(goal.figure().metric())
                                    ? 0.99
                                    : 1.01));
            assertThat(missed()).containsExactly(goal);
            assertThat(Main.judge(Plan.GOALS, results())).isEqualTo(1);
            figures.put(goal.figure(), onBound);
        }
    }

    @Test
    void aMissingFigureOrAZeroBaselineIsAMiss() {
        figures.remove(Plan.RDS_IDLE.headline());
        figures.put(Plan.BARE_BATCHED.headline(), 0.0);
        assertThat(missed())
                .extracting(Goal::label)
                .containsExactly("rate, against batched NIO", "idle CPU, against idle JVMs");
    }

    @Test
    void theMedianIgnoresAnOutlier() {
        Results results = new Results();
        Figure figure = Plan.RDS_SENDS.headline();
        List.of(5.0, 100.0, 1.0).forEach(value -> results.add(figure, value));
        assertThat(results.spread(figure)).isEqualTo(new Results.Spread(5, 1, 100));
        results.add(figure, 7);
        assertThat(results.spread(figure).median()).isEqualTo(6);
    }

    @Test
    void theReportGivesEachGoalWithItsRatio() {
        figures.put(Plan.RDS_ROUND_TRIP.headline(), 135.0);
        assertThat(Report.goals(Plan.GOALS, results(), true)
                        .replaceAll(" +", " ")
                        .lines())
                .hasSameSizeAs(Plan.GOALS)
                .contains(
                        "rate, against batched NIO 0.2 times at least 0.2 met",
                        "round trip, against a bare socket 1.5 times at most 1 MISSED");
    }

    private Results results() {
        Results results = new Results();
        figures.forEach(results::add);
        return results;
    }

    private List<Goal> missed() {
        return Plan.GOALS.stream().filter(goal -> !goal.isMet(results())).toList();
    }
}
