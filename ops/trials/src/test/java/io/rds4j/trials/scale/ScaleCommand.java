package io.rds4j.trials.scale;

import io.rds4j.TransportKind;
import io.rds4j.trials.Footprint;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(name = "scale", description = "Measure one node with many peers, and one with many sockets.")
public final class ScaleCommand implements Callable<Integer> {
    static final long MOST_BYTES_A_PEER = 64 << 10;

    private static final double MIB = 1 << 20;

    @Override
    public Integer call() throws IOException {
        System.setProperty("io.rds4j.jmx", "false");
        System.out.println("transport   peers  sockets  heap MiB  direct MiB  threads  CPU ms");
        boolean passed = compare(new Load(TransportKind.TCP, 100, 1), new Load(TransportKind.TCP, 1000, 1));
        passed &= compare(new Load(TransportKind.TCP, 1, 1000), new Load(TransportKind.TCP, 1, 10_000));
        passed &= compare(new Load(TransportKind.IB, 20, 1), new Load(TransportKind.IB, 200, 1));
        System.out.println(passed ? "passed" : "FAILED");
        return passed ? 0 : 1;
    }

    private static boolean compare(Load few, Load many) throws IOException {
        Footprint small = measure(few);
        Footprint large = measure(many);
        long each = (large.total() - small.total()) / (many.peers() + many.sockets() - few.peers() - few.sockets());
        double memory = (double) large.total() / small.total();
        double time = (double) large.cpuMillis() / small.cpuMillis();
        System.out.printf(
                "  each one more: %.1f KiB; ten times as many: %.1f times the memory, %.1f times the time%n",
                each / 1024.0, memory, time);
        return memory <= 10
                && time <= 10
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
