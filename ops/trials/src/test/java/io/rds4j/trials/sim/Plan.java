package io.rds4j.trials.sim;

import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * What one seed is about. Each leaves out some kinds of fault, so that no kind is always hidden by another.
 *
 * @param roce whether nodes use the soft adapter, and not streams
 * @param bulky whether datagrams are large and limits high, so that the nodes' own memory runs out
 * @param ioThreads how many I/O loops each node spreads its lanes over
 * @param secret whether nodes at fixed addresses have a cluster secret
 * @param olderPercent how many of the nodes that start lack the credit feature
 */
public record Plan(
        int nodes,
        int actions,
        boolean roce,
        boolean bulky,
        int ioThreads,
        boolean secret,
        int olderPercent,
        Set<Fault> faults,
        Duration forgetTime,
        Duration mostDelay,
        double packetLoss) {
    static final long MEMORY_LIMIT = 8 << 20;
    static final Duration SILENCE_LIMIT = Duration.ofSeconds(10);

    enum Fault {
        CUT,
        RESET,
        PARTITION,
        PAUSE,
        CRASH,
        CLOSE,
        REBIND,
        CANCEL,
        SLOW_READER
    }

    static Plan draw(long seed, SplittableRandom random) {
        Set<Fault> faults = EnumSet.allOf(Fault.class);
        faults.removeIf(fault -> random.nextInt(5) < 2);
        int olderPercent = List.of(0, 0, 0, 50, 50, 50, 100).get(Math.floorMod(seed, 7));
        // Only nodes without credit can overrun a receiver, so theirs are the seeds that reach the throttle.
        boolean bulky = random.nextInt(10) == 0 || olderPercent == 100;
        if (olderPercent == 100) {
            faults.add(Fault.SLOW_READER);
        }
        return new Plan(
                2 + random.nextInt(3),
                bulky ? 100 + random.nextInt(200) : 100 + random.nextInt(700),
                random.nextInt(5) == 0,
                bulky,
                seed % 3 == 0 ? 1 : 3,
                seed % 4 == 3,
                olderPercent,
                faults,
                random.nextInt(5) == 0 ? Duration.ofSeconds(2 + random.nextInt(15)) : Duration.ofDays(1),
                Duration.ofNanos(1000L << random.nextInt(16)),
                random.nextInt(3) == 0 ? 0 : random.nextDouble(0.1));
    }

    boolean forgets() {
        return forgetTime.toMinutes() == 0;
    }
}
