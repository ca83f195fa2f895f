package io.rds4j.trials.scale;

import io.rds4j.TransportKind;
import io.rds4j.trials.Footprint;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(name = "scale", description = "Measure one node with many peers, and one with many sockets.")
public final class ScaleCommand implements Callable<Integer> {
    static final long MOST_BYTES_A_PEER = 64 << 10;

    /** What the JVM costs by itself would hide growth worse than linear. Without it, linear is 10, and the rest is for noise. */
    private static final double MOST_NET_RATIO = 15;

    private static final double MIB = 1 << 20;

    @Override
    public Integer call() throws IOException {
        System.setProperty("io.rds4j.jmx", "false");
        System.out.println("transport   peers  sockets  heap MiB  direct MiB  threads  CPU ms");
        boolean passed = compare(new Load(TransportKind.TCP, 100, 1), new Load(TransportKind.TCP, 1000, 1));
        passed &= compare(new Load(TransportKind.TCP, 1, 1000), new Load(TransportKind.TCP, 1, 10_000));
        // The first row's registered memory has room for ten peers, so the second needs many more to show their cost.
        passed &= compare(new Load(TransportKind.IB, 50, 1), new Load(TransportKind.IB, 500, 1));
        System.out.println(passed ? "passed" : "FAILED");
        return passed ? 0 : 1;
    }

    private static boolean compare(Load few, Load many) throws IOException {
        Footprint one = measure(new Load(few.kind(), 1, 1));
        Footprint small = measure(few);
        Footprint large = measure(many);
        long each = (large.total() - small.total()) / (many.peers() + many.sockets() - few.peers() - few.sockets());
        double memory = (double) large.total() / small.total();
        double time = (double) large.cpuMillis() / small.cpuMillis();
        double netMemory = (double) (large.total() - one.total()) / (small.total() - one.total());
        double netTime = (double) (large.cpuMillis() - one.cpuMillis()) / (small.cpuMillis() - one.cpuMillis());
        System.out.printf(
                "  each one more: %.1f KiB; ten times as many: %.1f times the memory, %.1f times the time;"
                        + " beyond the first row, %.1f and %.1f times%n",
                each / 1024.0, memory, time, netMemory, netTime);
        return memory <= 10
                && time <= 10
                && Math.max(netMemory, netTime) <= MOST_NET_RATIO
                && large.threads() == small.threads()
                && (each < MOST_BYTES_A_PEER || many.kind() == TransportKind.IB);
    }

    private static Footprint measure(Load load) throws IOException {
        Footprint used = load.measure();
        System.out.printf(
                "%-9s %7d %8d %9.1f %11.1f %8d %7d%n",
                load.kind(),
                load.peers(),
                load.sockets(),
                used.heap() / MIB,
                used.direct() / MIB,
                used.threads(),
                used.cpuMillis());
        return used;
    }
}
