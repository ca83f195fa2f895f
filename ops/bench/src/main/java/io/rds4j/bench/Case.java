package io.rds4j.bench;

import io.rds4j.bench.endpoint.Contender;
import java.time.Duration;
import java.util.List;

/**
 * One row of the benchmark: a contender under a workload, for a warm-up and then a measured window.
 *
 * @param table the title of the rows that it is compared with
 * @param metrics what it reports; the first is what its table is about
 * @param paired whether it takes turns with the contender's next row, so that both meet the same noise
 */
record Case(
        String table,
        String label,
        Contender contender,
        Workload workload,
        int bytes,
        List<Metric> metrics,
        Duration warmUp,
        Duration window,
        boolean paired) {
    /** Returns what {@code --only} is matched against. */
    String name() {
        return table + ": " + label;
    }

    /** Returns the same work for another contender. */
    Case by(Contender other) {
        return new Case(table, other.label, other, workload, bytes, metrics, warmUp, window, false);
    }

    /** Returns a row of the same table, whose label ends in a note on its workload. */
    Case doing(Workload other, String note) {
        return new Case(table, contender.label + ", " + note, contender, other, bytes, metrics, warmUp, window, false);
    }

    Case timed(Duration newWarmUp, Duration newWindow) {
        return new Case(table, label, contender, workload, bytes, metrics, newWarmUp, newWindow, paired);
    }

    Case pairedWithNext() {
        return new Case(table, label, contender, workload, bytes, metrics, warmUp, window, true);
    }

    Figure headline() {
        return figure(metrics.get(0));
    }

    Figure figure(Metric metric) {
        return new Figure(name(), metric);
    }

    /** Something that each round measures once. */
    record Figure(String row, Metric metric) {}
}
