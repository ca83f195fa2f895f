package io.rds4j.trials.soak;

import io.rds4j.core.testing.TcpProxy;
import io.rds4j.trials.Footprint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "soak",
        description = "Run five processes through resets, partitions, pauses, kills and replacements, and audit them.")
public final class SoakCommand implements Callable<Integer> {
    private static final long HEAP_GROWTH_BYTES = 1 << 20;
    private static final double MIB = 1 << 20;

    @Option(names = "--seconds", description = "How long the faults go on. Default: 600.")
    long seconds = 600;

    @Option(names = "--seed", description = "Chooses the faults. Default: 1.")
    long seed = 1;

    private enum Fault {
        RESET,
        PARTITION,
        ONE_WAY_PARTITION,
        PAUSE,
        KILL,
        REPLACE_AT_NEW_ADDRESS,
        REPLACE_AT_INHERITED_ADDRESS
    }

    private final Map<Fault, Integer> made = new TreeMap<>();

    /** Of member 0, which is never killed. */
    private final List<Footprint> samples = new ArrayList<>();

    private SplittableRandom random;

    @Override
    public Integer call() throws Exception {
        random = new SplittableRandom(seed);
        Path folder = Files.createTempDirectory("rds4j-soak");
        try (Cluster cluster = new Cluster(folder)) {
            cluster.start();
            long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
            do {
                for (Fault fault : Fault.values()) {
                    strike(cluster, fault);
                    cluster.awaitProgress();
                    made.merge(fault, 1, Integer::sum);
                    Thread.sleep(random.nextInt(1000));
                    samples.add(Footprint.parse(cluster.member(0).ask("measure")));
                }
                System.err.println("faults so far: " + made);
            } while (System.nanoTime() - end < 0);
            return report(cluster.finish()) ? 0 : 1;
        } finally {
            try (Stream<Path> files = Files.list(folder)) {
                for (Path file : files.toList()) {
                    Files.delete(file);
                }
            }
            Files.delete(folder);
        }
    }

    private void strike(Cluster cluster, Fault fault) throws Exception {
        int one = random.nextInt(Cluster.SIZE);
        int other = Cluster.others(one).get(random.nextInt(Cluster.SIZE - 1));
        List<TcpProxy> between = List.of(cluster.proxy(one, other), cluster.proxy(other, one));
        switch (fault) {
            case RESET -> {
                for (int i = 0; i < 20; i++) {
                    between.forEach(TcpProxy::reset);
                    Thread.sleep(random.nextInt(50));
                }
            }
            case PARTITION -> {
                between.forEach(TcpProxy::freeze);
                endure();
            }
            case ONE_WAY_PARTITION -> {
                between.get(0).swallow(TcpProxy.Direction.TO_TARGET);
                between.get(1).swallow(TcpProxy.Direction.FROM_TARGET);
                endure();
            }
            case PAUSE -> {
                cluster.member(one).signal("STOP");
                endure();
                cluster.member(one).signal("CONT");
            }
            case KILL -> kill(cluster, Math.max(one, other), false, random.nextBoolean());
            case REPLACE_AT_NEW_ADDRESS -> kill(cluster, 1 + random.nextInt(Cluster.LAST - 1), true, false);
            case REPLACE_AT_INHERITED_ADDRESS -> kill(cluster, Math.max(one, other), true, true);
        }
        between.forEach(TcpProxy::heal);
    }

    private void kill(Cluster cluster, int victim, boolean renamed, boolean inherits) throws Exception {
        if (!cluster.member(victim).isAlive()) {
            throw new IOException("member " + victim + " has failed");
        }
        cluster.restart(victim, random.nextInt(2000), renamed, inherits);
    }

    /** In a long run, a third of the faults outlast the silence limit. */
    private void endure() throws InterruptedException {
        Thread.sleep(seconds >= 60 && random.nextInt(3) == 0 ? 12_000 : random.nextInt(2000));
    }

    private boolean report(Audit audit) {
        System.out.println("faults: " + made);
        audit.fates.forEach((fate, count) -> System.out.printf("%,15d %s%n", count, fate));
        // The least in each part leaves out the receipts that a fault keeps open.
        int third = Math.max(1, samples.size() / 3);
        long early = least(samples.subList(0, third), Footprint::heap);
        long late = least(samples.subList(samples.size() - third, samples.size()), Footprint::heap);
        long moreThreads = least(samples.subList(samples.size() - third, samples.size()), Footprint::threads)
                - least(samples.subList(0, third), Footprint::threads);
        long direct = -least(samples, sample -> -sample.direct());
        System.out.printf(
                "member 0: heap %.1f MiB in the first third and %.1f in the last; direct memory at most %.1f MiB%n",
                early / MIB, late / MIB, direct / MIB);
        boolean passed = audit.isClean()
                && late - early < HEAP_GROWTH_BYTES
                && moreThreads <= 0
                && direct < Member.MEMORY_LIMIT * 5L / 4;
        System.out.println(passed ? "passed" : "FAILED");
        return passed;
    }

    private static long least(List<Footprint> part, ToLongFunction<Footprint> measure) {
        return part.stream().mapToLong(measure).min().orElseThrow();
    }
}
