package io.rds4j.bench;

import io.rds4j.bench.Case.Figure;
import org.jspecify.annotations.Nullable;

/** A bound on a median, or on its ratio to a baseline's median in the same run. */
record Goal(String label, Figure figure, @Nullable Figure baseline, boolean isFloor, double bound) {
    static Goal atLeast(String label, Figure figure, double ratio, Figure baseline) {
        return new Goal(label, figure, baseline, true, ratio);
    }

    static Goal atMost(String label, Figure figure, double ratio, Figure baseline) {
        return new Goal(label, figure, baseline, false, ratio);
    }

    static Goal atMost(String label, Figure figure, double value) {
        return new Goal(label, figure, null, false, value);
    }

    double value(Results results) {
        return results.spread(figure).median()
                / (baseline == null ? 1 : results.spread(baseline).median());
    }

    /** What was not measured is not met. */
    boolean isMet(Results results) {
        double value = value(results);
        return Double.isFinite(value) && (isFloor ? value >= bound : value <= bound);
    }
}
