package io.rds4j.trials.sim;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "simulate", description = "Run clusters under faults on a virtual clock, and check every promise.")
public final class SimulateCommand implements Callable<Integer> {
    private static final int MOST_FAILURES_SHOWN = 10;

    @Option(names = "--seeds", description = "How many seeds to run. Default: 10000.")
    long seeds = 10_000;

    @Option(names = "--first", description = "The first of them. Default: 0.")
    long first;

    @Option(names = "--replay", paramLabel = "SEED", description = "Run one seed, and print all that happens.")
    Long replay;

    private final Map<String, Long> totals = new TreeMap<>();

    @Override
    public Integer call() {
        if (replay != null) {
            Simulation.run(replay, System.out);
            return 0;
        }
        List<String> failures = LongStream.range(first, first + seeds)
                .parallel()
                .mapToObj(this::failureOf)
                .filter(Objects::nonNull)
                .toList();
        failures.stream().limit(MOST_FAILURES_SHOWN).forEach(System.out::println);
        totals.forEach((what, count) -> System.out.printf("%,15d %s%n", count, what));
        System.out.printf("%d of %d seeds passed%n", seeds - failures.size(), seeds);
        return failures.isEmpty() ? 0 : 1;
    }

    private String failureOf(long seed) {
        try {
            Map<String, Long> counts = Simulation.run(seed, null).counts();
            synchronized (totals) {
                counts.forEach((what, count) -> totals.merge(what, count, Long::sum));
            }
            return null;
        } catch (AssertionError failure) {
            return failure.getMessage();
        }
    }
}
