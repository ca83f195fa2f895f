package io.rds4j.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;

/** Lays out results as text. */
final class Report {
    private static final String FIGURE_ROW = "%-34s %8s  %-15s %-20s %s";
    private static final MathContext THREE_DIGITS = new MathContext(3);

    private Report() {}

    static String figures(List<Case> cases, Results results) {
        StringBuilder text = new StringBuilder(row(FIGURE_ROW, "", "median", "", "least to most", "bytes/datagram"));
        for (Case each : cases) {
            Results.Spread spread = results.spread(each.headline());
            text.append(row(
                    FIGURE_ROW,
                    each.label(),
                    number(spread.median()),
                    each.headline().metric().unit,
                    number(spread.least()) + " to " + number(spread.most()),
                    number(results.spread(each.allocation()).median())));
        }
        return text.toString();
    }

    /** Gives each goal's value. With verdicts, it adds the bound and whether it was met. */
    static String goals(List<Goal> goals, Results results, boolean verdicts) {
        StringBuilder text = new StringBuilder();
        for (Goal goal : goals) {
            if (verdicts || goal.baseline() != null) {
                text.append(row(
                        verdicts ? FIGURE_ROW : "%-34s %8s  %s",
                        goal.label(),
                        number(goal.value(results)),
                        goal.baseline() == null ? goal.figure().metric().unit : "times",
                        (goal.isFloor() ? "at least " : "at most ") + number(goal.bound()),
                        goal.isMet(results) ? "met" : "MISSED"));
            }
        }
        return text.toString();
    }

    private static String row(String layout, Object... cells) {
        return String.format(Locale.ROOT, layout, cells).stripTrailing() + "\n";
    }

    private static String number(double value) {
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
