package io.rds4j.bench;

import io.rds4j.bench.Case.Figure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Each figure's values, one per round. */
final class Results {
    /** All three are NaN for a figure that has no values. */
    record Spread(double median, double least, double most) {}

    private final Map<Figure, List<Double>> values = new HashMap<>();

    void add(Figure figure, double value) {
        values.computeIfAbsent(figure, unused -> new ArrayList<>()).add(value);
    }

    Spread spread(Figure figure) {
        List<Double> sorted = values.getOrDefault(figure, List.of(Double.NaN)).stream()
                .sorted()
                .toList();
        int last = sorted.size() - 1;
        return new Spread((sorted.get(last / 2) + sorted.get((last + 1) / 2)) / 2, sorted.get(0), sorted.get(last));
    }
}
