package io.rds4j.cli.stress;

import java.time.Duration;

/**
 * The protocol's pauses, and our limits on waits.
 *
 * @param second the protocol's unit: a row of output, a unit of run time, the last wait, and the gap between connect retries
 * @param pause from the go bytes to the first request, and from then to the start of measuring
 * @param control for one attempt to connect, for the whole options block, and for each step of the JSON exchange
 * @param answer for a node to answer a ping
 * @param silence for the go byte, for any message, and for each ack
 */
public record Timing(Duration second, Duration pause, Duration control, Duration answer, Duration silence) {
    /** Returns the real tool's pauses. */
    public static Timing standard(Duration silence) {
        return new Timing(
                Duration.ofSeconds(1), Duration.ofSeconds(2), Duration.ofSeconds(10), Duration.ofSeconds(3), silence);
    }

    /** Returns the least time from the go byte to the end of a timed run. Clocks drift, and the real tool rounds. */
    long leastRunNanos(long runSeconds, boolean realTool) {
        long nanos = (realTool ? 1 : 2) * pause.toNanos() + runSeconds * second.toNanos();
        return nanos - nanos / 1000;
    }

    static String describe(Duration time) {
        return time.toMillis() % 1000 == 0 ? time.toSeconds() + " s" : time.toMillis() + " ms";
    }
}
