package io.rds4j.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** One contender's turn in one round: its cases, in a fresh pair of processes. */
final class Trial {
    /** A warm-up is cut into runs, so that the code that starts and ends one is compiled before it is measured. */
    private static final int WARM_UP_RUNS = 4;

    private static final int TURNS = 15;
    private static final int IDLE_ATTEMPTS = 3;
    private static final int STEADY_ATTEMPTS = 8;

    /** The JIT shares a process's one core, and takes whole time slices from a thread that yields. */
    private static final double MOST_COMPILING = 0.05;

    private final WorkerProcess driver;
    private final WorkerProcess responder;

    private Trial(WorkerProcess driver, WorkerProcess responder) {
        this.driver = driver;
        this.responder = responder;
    }

    static void run(Contender contender, List<Case> cases, Placement placement, Results results)
            throws IOException, InterruptedException {
        try (WorkerProcess driver = new WorkerProcess(contender, Role.DRIVER, placement);
                WorkerProcess responder = new WorkerProcess(contender, Role.RESPONDER, placement)) {
            Trial trial = new Trial(driver, responder);
            List<String> addresses = trial.answers();
            driver.tell(addresses.get(1));
            responder.tell(addresses.get(0));
            for (Iterator<Case> rows = cases.iterator(); rows.hasNext(); ) {
                Case row = rows.next();
                if (row.workload() == Workload.IDLE) {
                    results.add(row.headline(), trial.idlePercent(row));
                } else if (row.paired()) {
                    trial.measureSteadily(List.of(row, rows.next()), TURNS, results);
                } else {
                    trial.measureSteadily(List.of(row), 1, results);
                }
            }
        }
    }

    private void warmUp(Case row) throws IOException, InterruptedException {
        for (int i = 0; i < WARM_UP_RUNS; i++) {
            play(row.workload(), row.warmUp().dividedBy(WARM_UP_RUNS));
        }
    }

    /** Each row's figure is the median of its turns. A measurement in which the JIT was busy counts as more warm-up. */
    private void measureSteadily(List<Case> rows, int turns, Results results) throws IOException, InterruptedException {
        for (Case row : rows) {
            warmUp(row);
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
            steady = compileMillis * 1e6 <= MOST_COMPILING * (System.nanoTime() - startNanos);
        } while (!steady && ++attempts < STEADY_ATTEMPTS);
        for (Case row : rows) {
            results.add(row.headline(), taken.spread(row.headline()).median());
            results.add(row.allocation(), taken.spread(row.allocation()).median());
        }
    }

    /** Returns the milliseconds that the two JITs worked. */
    private long measure(Case row, Duration window, Results results) throws IOException, InterruptedException {
        List<Outcome> both = play(row.workload(), window);
        Outcome driven = both.get(0);
        double millionsPerSecond = driven.messagesSent() * 1e3 / driven.nanos();
        results.add(
                row.headline(),
                switch (row.workload()) {
                    case ROUND_TRIP, CALL -> driven.medianRoundTripNanos() / 1e3;
                    case BULK, FETCH, BULK_CALLS -> millionsPerSecond * row.contender().messageBytes;
                    default -> millionsPerSecond;
                });
        double allocated = both.stream().mapToLong(Outcome::allocatedBytes).sum();
        results.add(
                row.allocation(),
                allocated / both.stream().mapToLong(Outcome::messagesSent).sum());
        return both.stream().mapToLong(Outcome::compileMillis).sum();
    }

    private double idlePercent(Case row) throws IOException, InterruptedException {
        Thread.sleep(row.warmUp().toMillis());
        for (int i = 0; i < IDLE_ATTEMPTS; i++) {
            long startNanos = System.nanoTime();
            long before = driver.cpuNanos() + responder.cpuNanos();
            Thread.sleep(row.window().toMillis());
            long used = driver.cpuNanos() + responder.cpuNanos() - before;
            if (used >= 0) { // Otherwise a thread ended and took its time with it.
                return 100.0 * used / (System.nanoTime() - startNanos);
            }
        }
        throw new IOException("threads kept ending while idle CPU time was measured");
    }

    private List<Outcome> play(Workload workload, Duration time) throws IOException, InterruptedException {
        String order = workload + " " + time.toNanos();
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
