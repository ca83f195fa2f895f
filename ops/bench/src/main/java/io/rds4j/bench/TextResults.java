package io.rds4j.bench;

import io.rds4j.bench.Results.Spread;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Lays out results as text. */
final class TextResults {
    private static final String FIGURE_ROW = "  %-32s %8s  %-18s %-12s %s";
    private static final String GOAL_ROW = "%-38s %8s  %-21s %-14s %s";
    private static final MathContext THREE_DIGITS = new MathContext(3);

    private TextResults() {}

    static Map<String, List<Case>> tables(List<Case> cases) {
        return cases.stream().collect(Collectors.groupingBy(Case::table, LinkedHashMap::new, Collectors.toList()));
    }

    /** A ratio is the first row's median over this row's. */
    static String figures(List<Case> cases, Results results) {
        StringBuilder text = new StringBuilder();
        tables(cases).forEach((title, rows) -> {
            Case first = rows.get(0);
            Spread ours = results.spread(first.headline());
            text.append(title + ", in " + first.headline().metric().unit + "\n");
            text.append(row(FIGURE_ROW, "", "median", "least to most", "first to it", ""));
            for (Case each : rows) {
                Spread spread = results.spread(each.headline());
                String ratio = number(ours.median() / spread.median()) + (ours.overlaps(spread) ? ", tie" : "");
                text.append(row(
                        FIGURE_ROW,
                        each.label(),
                        number(spread.median()),
                        range(spread),
                        each.equals(first) ? "" : ratio,
                        others(each, results)));
            }
            text.append('\n');
        });
        return text.toString();
    }

    private static String others(Case row, Results results) {
        StringJoiner text = new StringJoiner("; ");
        for (Metric metric : row.metrics().subList(1, row.metrics().size())) {
            Spread spread = results.spread(row.figure(metric));
            String range = metric == Metric.P99 ? " (" + range(spread) + ")" : "";
            text.add(number(spread.median()) + range + " " + metric.unit);
        }
        if (results.unsteadyRounds(row) > 0) {
            text.add("JIT still busy in " + results.unsteadyRounds(row) + " of the rounds");
        }
        return text.toString();
    }

    private static String range(Spread spread) {
        return number(spread.least()) + " to " + number(spread.most());
    }

    static String goals(List<Goal> goals, Results results) {
        StringBuilder text = new StringBuilder();
        for (Goal goal : goals) {
            text.append(row(
                    GOAL_ROW,
                    goal.label(),
                    number(goal.value(results)),
                    goal.baselines().isEmpty() ? goal.figure().metric().unit : "times",
                    (goal.isFloor() ? "at least " : "at most ") + number(goal.bound()),
                    (goal.isMet(results) ? "met" : "MISSED") + (goal.isTie(results) ? ", tie" : "")));
        }
        return text.toString();
    }

    private static String row(String layout, Object... cells) {
        return String.format(Locale.ROOT, layout, cells).stripTrailing() + "\n";
    }

    static String number(double value) {
        if (!Double.isFinite(value)) {
            return "-";
        }
        double shown = Math.rint(value * 10_000) / 10_000;
        return BigDecimal.valueOf(shown)
                .round(THREE_DIGITS)
                .stripTrailingZeros()
                .toPlainString();
    }
}
