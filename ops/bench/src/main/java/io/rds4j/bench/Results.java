package io.rds4j.bench;

import io.rds4j.bench.Case.Figure;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Each figure's values, one per round. */
final class Results {
    /** All three are NaN for a figure that has no values. */
    record Spread(double median, double least, double most) {
        boolean overlaps(Spread other) {
            return least <= other.most && other.least <= most;
        }

        Spread times(double factor) {
            return new Spread(median * factor, least * factor, most * factor);
        }
    }

    private final Map<Figure, List<Double>> values = new LinkedHashMap<>();

    void add(Figure figure, double value) {
        values.computeIfAbsent(figure, unused -> new ArrayList<>()).add(value);
    }

    List<Double> values(Figure figure) {
        return values.getOrDefault(figure, List.of());
    }

    int unsteadyRounds(Case row) {
        return values(row.figure(Metric.UNSTEADY)).size();
    }

    Spread spread(Figure figure) {
        List<Double> sorted = values.getOrDefault(figure, List.of(Double.NaN)).stream()
                .sorted()
                .toList();
        int last = sorted.size() - 1;
        return new Spread((sorted.get(last / 2) + sorted.get((last + 1) / 2)) / 2, sorted.get(0), sorted.get(last));
    }

    /** Returns a line for each value, for another process to {@link #addLine}. */
    List<String> toLines() {
        List<String> lines = new ArrayList<>();
        values.forEach(
                (figure, all) -> all.forEach(value -> lines.add(figure.row() + "\t" + figure.metric() + "\t" + value)));
        return lines;
    }

    /** Returns false for a line that holds no value. */
    boolean addLine(String line) {
        String[] fields = line.split("\t", -1);
        if (fields.length != 3
                || BenchPlan.CASES.stream().noneMatch(row -> row.name().equals(fields[0]))) {
            return false;
        }
        add(new Figure(fields[0], Metric.valueOf(fields[1])), Double.parseDouble(fields[2]));
        return true;
    }
}
