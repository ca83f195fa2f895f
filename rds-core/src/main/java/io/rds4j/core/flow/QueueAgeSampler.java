package io.rds4j.core.flow;

import java.util.ArrayList;
import java.util.List;

/**
 * Tells the age of a send log's oldest datagram from occasional looks at the log, so that no send has to read the clock.
 * A datagram is as old as the first look that found it.
 */
public final class QueueAgeSampler {
    static final int MOST = 64;

    /** Every sequence below {@code next} had been used at that time. */
    private record Sample(long next, long nanos) {}

    private final List<Sample> samples = new ArrayList<>(0);

    /** Makes one that has seen nothing. */
    public QueueAgeSampler() {}

    /** Takes note of a log that holds the sequences from {@code oldest} to before {@code next}, and returns the age. */
    public long look(long oldest, long next, long nowNanos) {
        samples.removeIf(sample -> sample.next() <= oldest);
        if (oldest >= next) {
            return 0;
        }
        if (samples.size() == MOST) {
            // The first stays, since it dates the oldest datagram. The datagrams of the others just seem younger.
            for (int i = MOST - 1; i > 0; i -= 2) {
                samples.remove(i);
            }
        }
        if (samples.isEmpty() || samples.get(samples.size() - 1).next() < next) {
            samples.add(new Sample(next, nowNanos));
        }
        return nowNanos - samples.get(0).nanos();
    }
}
