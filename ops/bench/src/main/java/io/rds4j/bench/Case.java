package io.rds4j.bench;

import java.time.Duration;

/**
 * One row of the benchmark: a contender under a workload, for a warm-up and then a measured window.
 *
 * @param paired whether it takes turns with the contender's next row, so that both meet the same noise
 */
record Case(String label, Contender contender, Workload workload, Duration warmUp, Duration window, boolean paired) {
    Case(String label, Contender contender, Workload workload, Duration warmUp, Duration window) {
        this(label, contender, workload, warmUp, window, false);
    }

    Case pairedWithNext() {
        return new Case(label, contender, workload, warmUp, window, true);
    }

    Figure headline() {
        return new Figure(this, workload.headline);
    }

    Figure allocation() {
        return new Figure(this, Metric.ALLOCATION);
    }

    /** Something that each round measures once. */
    record Figure(Case row, Metric metric) {}
}
