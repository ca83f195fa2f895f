package io.rds4j.bench;

import static io.rds4j.bench.endpoint.Contender.JEROMQ;
import static io.rds4j.bench.endpoint.Contender.NETTY_INSIDE;
import static io.rds4j.bench.endpoint.Contender.NETTY_OUTSIDE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.rds4j.bench.Case.Figure;
import java.io.StringReader;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class JudgingTest {
    private static final Goal RATE = goal("64 B, against Netty and JeroMQ");
    private static final Goal TRIP = goal("round trip, against Netty");
    private static final List<Case> ROWS = List.of(
            BenchPlan.SMALL,
            BenchPlan.SMALL.by(NETTY_INSIDE),
            BenchPlan.SMALL.by(NETTY_OUTSIDE),
            BenchPlan.SMALL.by(JEROMQ));

    @Test
    void everyGoalHasItsRows() {
        List<Case> all = IsolationTest.selected("--lab");
        assertThat(Goals.ALL).allMatch(goal -> goal.isAmong(all));
        assertThat(all).extracting(Case::name).doesNotHaveDuplicates();
    }

    @Test
    void aRateIsHeldAgainstTheFastestBaseline() {
        assertThat(Main.judge(List.of(RATE), results(RATE, 12, 2, 4, 3))).isZero();
        assertThat(Main.judge(List.of(RATE), results(RATE, 11.9, 2, 4, 3))).isOne();
    }

    @Test
    void aTimeIsHeldAgainstTheShortestBaseline() {
        assertThat(TRIP.isMet(results(TRIP, 10, 20, 50))).isTrue();
        assertThat(TRIP.isMet(results(TRIP, 10.1, 50, 20))).isFalse();
    }

    @Test
    void aMissingFigureOrAZeroBaselineIsAMiss() {
        assertThat(RATE.isMet(results(RATE, 99, 1, 1))).isFalse();
        assertThat(TRIP.isMet(results(TRIP, 1, 99))).isFalse();
        assertThat(RATE.isMet(results(RATE, 99, 0, 0, 0))).isFalse();
        assertThat(Goals.ALL).noneMatch(goal -> goal.isMet(new Results()));
    }

    @Test
    void theMedianIgnoresAnOutlier() {
        Results results = new Results();
        Figure figure = BenchPlan.SMALL.headline();
        List.of(5.0, 100.0, 1.0).forEach(value -> results.add(figure, value));
        assertThat(results.spread(figure)).isEqualTo(new Results.Spread(5, 1, 100));
        results.add(figure, 7);
        assertThat(results.spread(figure).median()).isEqualTo(6);
    }

    @Test
    void overlappingSpreadsAreATie() {
        Results results = results(RATE, 6, 2, 4, 3);
        results.add(RATE.figure(), 12);
        results.add(RATE.baselines().get(1), 6);

        assertThat((TextResults.figures(ROWS, results) + TextResults.goals(List.of(RATE), results))
                        .replaceAll(" +", " "))
                .contains(
                        "Netty, inside its loop 2 2 to 2 4.5 -",
                        "Netty, outside its loop 5 4 to 6 1.8, tie",
                        "JeroMQ 1.8 times at least 3 MISSED, tie");
    }

    @Test
    void theJsonAndTheChartParseAndHoldTheFigures() throws Exception {
        Results results = results(RATE, 12, 2, 4, 3);
        String json = JsonResults.of("a \"method\"", ROWS, List.of(RATE), results);
        try (JsonParser parser = new JsonFactory().createParser(json)) {
            parser.nextToken();
            assertThat(parser.skipChildren().nextToken()).isNull();
        }
        assertThat(json).contains("\"ratio\" : 6.0", "\"median\" : null", "\"value\" : 3.0", "\"met\" : true");

        String labels = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new InputSource(new StringReader(Chart.of(ROWS, results))))
                .getDocumentElement()
                .getTextContent();
        assertThat(labels).containsSubsequence("64 B one way", "rds4j", "12", "JeroMQ", "3");
    }

    @Test
    void resultsSurviveTheWayOutOfTheLab() {
        Results copy = new Results();
        assertThat(results(RATE, 12, 2, 4, 3).toLines()).allMatch(copy::addLine);
        assertThat(copy.addLine("round 1 of 5 in the lab")).isFalse();
        assertThat(RATE.value(copy)).isEqualTo(3);
    }

    private static Results results(Goal goal, double ours, double... baselines) {
        Results results = new Results();
        results.add(goal.figure(), ours);
        for (int i = 0; i < baselines.length; i++) {
            results.add(goal.baselines().get(i), baselines[i]);
        }
        return results;
    }

    private static Goal goal(String label) {
        return Goals.ALL.stream()
                .filter(goal -> goal.label().equals(label))
                .findFirst()
                .orElseThrow();
    }
}
