package io.rds4j.bench;

import java.util.Arrays;

/** What one process reports of one run, as a line of numbers. */
record Outcome(long messagesSent, long nanos, long allocatedBytes, long medianRoundTripNanos, long compileMillis) {
    static Outcome parse(String line) {
        long[] numbers =
                Arrays.stream(line.split(" ", -1)).mapToLong(Long::parseLong).toArray();
        return new Outcome(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]);
    }

    String toLine() {
        return messagesSent + " " + nanos + " " + allocatedBytes + " " + medianRoundTripNanos + " " + compileMillis;
    }
}
