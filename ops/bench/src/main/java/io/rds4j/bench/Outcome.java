package io.rds4j.bench;

import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** What one process reports of one run, as a line of numbers. */
record Outcome(
        long count,
        long nanos,
        long allocatedBytes,
        long medianNanos,
        long p99Nanos,
        long posts,
        long polls,
        long compileMillis) {
    static Outcome parse(String line) {
        long[] numbers =
                Arrays.stream(line.split(" ", -1)).mapToLong(Long::parseLong).toArray();
        return new Outcome(
                numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5], numbers[6], numbers[7]);
    }

    String toLine() {
        return LongStream.of(count, nanos, allocatedBytes, medianNanos, p99Nanos, posts, polls, compileMillis)
                .mapToObj(Long::toString)
                .collect(Collectors.joining(" "));
    }

    /** Returns a figure from the outcomes of the two ends. */
    static double figure(Metric metric, Case row, Outcome driver, Outcome responder) {
        Outcome timed = row.workload() == Workload.LOAD ? responder : driver;
        double count = driver.count + responder.count;
        return switch (metric) {
            case RATE -> driver.count * 1e3 / driver.nanos;
            case CALL_RATE, VALUE_RATE -> driver.count * 1e6 / driver.nanos;
            case BANDWIDTH -> driver.count * 1e3 / driver.nanos * row.bytes();
            case MEDIAN -> timed.medianNanos / 1e3;
            case P99 -> timed.p99Nanos / 1e3;
            case TIME -> driver.nanos / 1e6;
            case ALLOCATION -> (driver.allocatedBytes + responder.allocatedBytes) / count;
            case POSTS -> (driver.posts + responder.posts) / count;
            case POLLS -> (driver.polls + responder.polls) / count;
            case IDLE_CPU, CPU, WRITTEN, MEMORY, UNSTEADY ->
                throw new IllegalArgumentException(metric + " is measured from outside");
        };
    }
}
