package io.rds4j.bench;

/** A kind of figure. */
enum Metric {
    RATE("M datagrams/s"),
    CALL_RATE("thousand calls/s"),
    VALUE_RATE("thousand values/s"),
    BANDWIDTH("MB/s"),
    MEDIAN("us, median"),
    P99("us, p99"),
    TIME("ms"),
    IDLE_CPU("% of a core"),
    CPU("us of CPU each"),
    WRITTEN("bytes written for each byte of payload"),
    MEMORY("MiB"),
    ALLOCATION("bytes allocated each"),
    POSTS("posts each"),
    POLLS("polls each"),
    /** 1 for a round that was measured while the JIT was still busy. */
    UNSTEADY("rounds");

    final String unit;

    Metric(String unit) {
        this.unit = unit;
    }

    boolean moreIsBetter() {
        return this == RATE || this == CALL_RATE || this == VALUE_RATE || this == BANDWIDTH;
    }
}
