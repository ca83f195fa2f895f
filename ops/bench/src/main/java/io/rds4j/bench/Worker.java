package io.rds4j.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;

/**
 * One measured process. It prints its address and reads its peer's. Then it answers each line of
 * {@code WORKLOAD NANOS} with an {@link Outcome}, until its input ends.
 */
public final class Worker {
    private Worker() {}

    /** Takes a {@link Contender} and a {@link Role}. */
    public static void main(String[] args) {
        Role role = Role.valueOf(args[1]);
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Contender contender = Contender.valueOf(args[0]);
        try (Endpoint endpoint = contender.open()) {
            System.out.println(endpoint.address());
            String peer = orders.readLine();
            if (peer != null) {
                endpoint.connect(role, peer);
                obey(orders, role, new Traffic(endpoint, contender.messageBytes));
            }
        } catch (IOException | RuntimeException failure) {
            System.out.println(WorkerProcess.FAILURE_PREFIX + failure);
            System.exit(1);
        }
    }

    private static void obey(BufferedReader orders, Role role, Traffic traffic) throws IOException {
        AllocationMeter meter = new AllocationMeter();
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long compiledBefore = compiler.getTotalCompilationTime();
        for (String order = orders.readLine(); order != null; order = orders.readLine()) {
            String[] words = order.split(" ", -1);
            Workload workload = Workload.valueOf(words[0]);
            long wantedNanos = Long.parseLong(words[1]);
            meter.start();
            long startNanos = System.nanoTime();
            long sent = traffic.run(role, workload, wantedNanos);
            long nanos = System.nanoTime() - startNanos;
            long allocated = meter.stop();
            long compiled = compiler.getTotalCompilationTime();
            System.out.println(
                    new Outcome(sent, nanos, allocated, traffic.medianRoundTripNanos(), compiled - compiledBefore)
                            .toLine());
            compiledBefore = compiled;
        }
    }
}
