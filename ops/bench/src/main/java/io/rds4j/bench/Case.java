package io.rds4j.bench;

import java.time.Duration;

/** One row of the benchmark: a contender under a workload, for a warm-up and then a measured window. */
record Case(String label, Contender contender, Workload workload, Duration warmUp, Duration window) {
    Figure headline() {
        return new Figure(this, workload.headline);
    }

    Figure allocation() {
        return new Figure(this, Metric.ALLOCATION);
    }

    /** Something that each round measures once. */
    record Figure(Case row, Metric metric) {}
}
