package io.rds4j.bench;

import io.rds4j.bench.Case.Figure;
import io.rds4j.bench.Results.Spread;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A bound on a median, or on its ratio to the best of some baselines' medians in the same run. */
record Goal(String label, Figure figure, double bound, List<Figure> baselines) {
    boolean isFloor() {
        return figure.metric().moreIsBetter();
    }

    /** Returns whether these cases have all that it needs. */
    boolean isAmong(Collection<Case> cases) {
        return Stream.concat(Stream.of(figure), baselines.stream())
                .allMatch(needed -> cases.stream().anyMatch(row -> row.name().equals(needed.row())));
    }

    double value(Results results) {
        return results.spread(figure).median() / baseline(results).median();
    }

    /** A goal that was not measured is not met. */
    boolean isMet(Results results) {
        double value = value(results);
        return Double.isFinite(value) && (isFloor() ? value >= bound : value <= bound);
    }

    /** Returns whether the rounds fell on both sides of the bound, so that another run could judge otherwise. */
    boolean isTie(Results results) {
        return results.spread(figure).overlaps(baseline(results).times(bound));
    }

    private Spread baseline(Results results) {
        // A missing figure is NaN, which sorts last and makes the ratio NaN.
        return baselines.stream()
                .map(results::spread)
                .max(Comparator.comparingDouble(spread -> isFloor() ? spread.median() : -spread.median()))
                .orElse(new Spread(1, 1, 1));
    }
}
