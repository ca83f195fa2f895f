package io.rds4j.bench;

import io.rds4j.bench.endpoint.Contender;
import io.rds4j.bench.endpoint.Role;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** One contender's turn in one round: its cases, in a fresh pair of processes. */
final class Trial {
    /** A warm-up is cut into runs, so that the code that starts and ends one is compiled before it is measured. */
    private static final int WARM_UP_RUNS = 4;

    private static final int TURNS = 3;
    private static final int PAIRED_TURNS = 9;
    private static final int STEADY_ATTEMPTS = 16;

    /** The JIT shares a process's one core. */
    private static final double MAX_COMPILING = 0.05;

    private static final double MAX_IDLE_COMPILING = 0.2;

    private final WorkerProcess driver;
    private final WorkerProcess responder;
    private final ResettingProxy proxy;

    private Trial(WorkerProcess driver, WorkerProcess responder, ResettingProxy proxy) {
        this.driver = driver;
        this.responder = responder;
        this.proxy = proxy;
    }

    static void run(Contender contender, List<Case> cases, Site site, Results results)
            throws IOException, InterruptedException {
        try (ResettingProxy proxy = new ResettingProxy()) {
            List<Integer> fronts =
                    contender.isProxied() ? List.of(proxy.openFront(), proxy.openFront()) : List.of(0, 0);
            try (WorkerProcess driver = new WorkerProcess(contender, Role.DRIVER, fronts.get(0), site);
                    WorkerProcess responder = new WorkerProcess(contender, Role.RESPONDER, fronts.get(1), site)) {
                Trial trial = new Trial(driver, responder, proxy);
                trial.connect(contender.isProxied(), fronts);
                trial.measureAll(cases, results);
            } catch (IOException failure) {
                throw new IOException(contender.label + ": " + failure.getMessage(), failure);
            }
        }
    }

    private void connect(boolean proxied, List<Integer> fronts) throws IOException, InterruptedException {
        List<String> ports = answers();
        if (proxied) {
            proxy.forward(0, Integer.parseInt(ports.get(0)));
            proxy.forward(1, Integer.parseInt(ports.get(1)));
            ports = fronts.stream().map(String::valueOf).toList();
        }
        responder.tell(ports.get(0));
        driver.tell(ports.get(1));
        answers();
    }

    private void measureAll(List<Case> cases, Results results) throws IOException, InterruptedException {
        for (int i = 0; i < cases.size(); i++) {
            Case row = cases.get(i);
            if (row.workload() == Workload.IDLE) {
                measureIdle(row, results);
            } else if (row.workload() == Workload.RESETS) {
                measureResets(row, results);
            } else if (row.paired() && i + 1 < cases.size()) {
                measureSteadily(List.of(row, cases.get(++i)), PAIRED_TURNS, results);
            } else {
                // Use one turn for p99, since a median of several turns would hide a stall.
                measureSteadily(List.of(row), row.metrics().contains(Metric.P99) ? 1 : TURNS, results);
            }
        }
    }

    private void warmUp(Case row, Workload workload) throws IOException, InterruptedException {
        for (int i = 0; i < WARM_UP_RUNS; i++) {
            play(workload, row.bytes(), row.warmUp().dividedBy(WARM_UP_RUNS));
        }
    }

    /** Each row's figure is the median of its turns. A measurement in which the JIT was busy counts as more warm-up. */
    private void measureSteadily(List<Case> rows, int turns, Results results) throws IOException, InterruptedException {
        for (Case row : rows) {
            warmUp(row, row.workload());
        }
        Results taken;
        boolean steady;
        int attempts = 0;
        do {
            taken = new Results();
            long startNanos = System.nanoTime();
            long compileMillis = 0;
            for (int i = 0; i < turns; i++) {
                for (Case row : rows) {
                    compileMillis += measure(row, row.window().dividedBy(turns), taken);
                }
            }
            steady = compileMillis * 1e6 <= MAX_COMPILING * (System.nanoTime() - startNanos);
        } while (!steady && ++attempts < STEADY_ATTEMPTS);
        for (Case row : rows) {
            if (!steady) {
                results.add(row.figure(Metric.UNSTEADY), 1);
            }
            for (Metric metric : row.metrics()) {
                results.add(row.figure(metric), taken.spread(row.figure(metric)).median());
            }
        }
    }

    /** Returns the milliseconds that the two JITs worked. */
    private long measure(Case row, Duration window, Results results) throws IOException, InterruptedException {
        List<Outcome> both = play(row.workload(), row.bytes(), window);
        for (Metric metric : row.metrics()) {
            results.add(row.figure(metric), Outcome.figure(metric, row, both.get(0), both.get(1)));
        }
        return both.stream().mapToLong(Outcome::compileMillis).sum();
    }

    private void measureResets(Case row, Results results) throws IOException, InterruptedException {
        warmUp(row, Workload.STREAM);
        proxy.arm();
        measure(row, row.window(), results);
        if (proxy.resetsLeft() > 0) {
            throw new IOException("the messages went around the proxy");
        }
    }

    /** Counts the driver's process alone, since the responder's may hold a hundred nodes. */
    private void measureIdle(Case row, Results results) throws IOException, InterruptedException {
        play(Workload.PEERS, row.bytes(), row.warmUp().dividedBy(2));
        Thread.sleep(row.warmUp().toMillis());
        double percent = Double.NaN;
        for (int i = 0; i < STEADY_ATTEMPTS; i++) {
            long startNanos = System.nanoTime();
            CpuTime before = driver.cpuTime();
            Thread.sleep(row.window().toMillis());
            CpuTime used = driver.cpuTime().since(before);
            if (used.nanos() >= 0) { // Negative if a thread ended, since its time is then lost.
                percent = 100.0 * used.nanos() / (System.nanoTime() - startNanos);
                if (used.compilingNanos() <= MAX_IDLE_COMPILING * used.nanos()) {
                    results.add(row.headline(), percent);
                    return;
                }
            }
        }
        results.add(row.headline(), percent);
        results.add(row.figure(Metric.UNSTEADY), 1);
    }

    private List<Outcome> play(Workload workload, int bytes, Duration time) throws IOException, InterruptedException {
        String order = workload + " " + bytes + " " + time.toNanos();
        responder.tell(order);
        driver.tell(order);
        return answers().stream().map(Outcome::parse).toList();
    }

    /** Returns the driver's line and the responder's. If one fails the other may hang, so it waits for both at once. */
    private List<String> answers() throws IOException, InterruptedException {
        CompletableFuture<String> first = driver.answer();
        CompletableFuture<String> second = responder.answer();
        try {
            CompletableFuture.anyOf(first, second).get();
            return List.of(first.get(), second.get());
        } catch (ExecutionException wrapped) {
            Throwable cause = wrapped.getCause();
            throw new IOException(
                    cause instanceof UncheckedIOException ? cause.getMessage() : "a measured process stopped answering",
                    wrapped);
        }
    }
}
