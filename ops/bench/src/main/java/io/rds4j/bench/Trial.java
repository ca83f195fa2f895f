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
                    trial.measureInTurns(List.of(row, rows.next()), results);
                } else {
                    trial.warmUp(row);
                    trial.measure(row, row.window(), results);
                }
            }
        }
    }

    private void warmUp(Case row) throws IOException, InterruptedException {
        for (int i = 0; i < WARM_UP_RUNS; i++) {
            play(row.workload(), row.warmUp().dividedBy(WARM_UP_RUNS));
        }
    }

    /** Each row's figure is the median of its turns. */
    private void measureInTurns(List<Case> rows, Results results) throws IOException, InterruptedException {
        for (Case row : rows) {
            warmUp(row);
        }
        Results turns = new Results();
        for (int i = 0; i < TURNS; i++) {
            for (Case row : rows) {
                measure(row, row.window().dividedBy(TURNS), turns);
            }
        }
        for (Case row : rows) {
            results.add(row.headline(), turns.spread(row.headline()).median());
            results.add(row.allocation(), turns.spread(row.allocation()).median());
        }
    }

    private void measure(Case row, Duration window, Results results) throws IOException, InterruptedException {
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
