package io.rds4j.bench;

import io.rds4j.bench.endpoint.Contender;
import io.rds4j.bench.endpoint.Endpoint;
import io.rds4j.bench.endpoint.Role;
import io.rds4j.bench.endpoint.Setup;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * One measured process. It prints its ports, reads its peer's, and says when it is connected. Then it answers each line of
 * {@code WORKLOAD BYTES NANOS} with an {@link Outcome}, until its input ends.
 */
public final class BenchProcess {
    private final AllocationMeter meter = new AllocationMeter();
    private final CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    private final ProcessHandle harness = ProcessHandle.current().parent().orElseThrow();
    private final Role role;
    private final Endpoint endpoint;
    private final Conversation conversation;
    private final Traffic traffic;
    private long compiledBefore;

    private BenchProcess(Role role, Endpoint endpoint, Conversation conversation) {
        this.role = role;
        this.endpoint = endpoint;
        this.conversation = conversation;
        traffic = new Traffic(endpoint, conversation);
    }

    /** Takes a {@link Contender}, and then the fields of a {@link Setup}. */
    public static void main(String[] args) {
        Conversation conversation = new Conversation();
        Setup setup =
                new Setup(Role.valueOf(args[1]), args[2], Integer.parseInt(args[3]), Path.of(args[4]), conversation);
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try {
            Endpoint endpoint = Contender.valueOf(args[0]).open(setup);
            System.out.println(endpoint.ports());
            endpoint.connect(orders.readLine());
            BenchProcess worker = new BenchProcess(setup.role(), endpoint, conversation);
            System.out.println("connected");
            for (String order; (order = worker.nextOrder(orders)) != null; ) {
                System.out.println(worker.execute(order.split(" ", -1)).toLine());
            }
        } catch (IOException | RuntimeException | LinkageError failure) {
            System.out.println(WorkerProcess.FAILURE_PREFIX + failure);
        }
        System.exit(0);
    }

    /** A spinning process cannot see the end of its input, and must not outlive the harness. */
    private @Nullable String nextOrder(BufferedReader orders) throws IOException {
        while (endpoint.rest() && !orders.ready()) {
            if (!harness.isAlive()) {
                return null;
            }
        }
        return orders.readLine();
    }

    private Outcome execute(String[] words) throws IOException {
        Workload workload = Workload.valueOf(words[0]);
        int bytes = Integer.parseInt(words[1]);
        long wantedNanos = Long.parseLong(words[2]);
        Endpoint.VerbsCalls before = endpoint.verbsCalls();
        meter.start();
        long startNanos = System.nanoTime();
        long count = traffic.run(role, workload, bytes, wantedNanos);
        long nanos = System.nanoTime() - startNanos;
        long allocated = meter.stop();
        Endpoint.VerbsCalls after = endpoint.verbsCalls();
        long compiled = compiler.getTotalCompilationTime();
        Outcome outcome = new Outcome(
                count,
                nanos,
                allocated,
                conversation.latencies.getValueAtPercentile(50),
                conversation.latencies.getValueAtPercentile(99),
                after.posts() - before.posts(),
                after.polls() - before.polls(),
                compiled - compiledBefore);
        compiledBefore = compiled;
        conversation.latencies.reset();
        return outcome;
    }
}
