package io.rds4j.bench;

import io.rds4j.bench.Case.Figure;
import io.rds4j.bench.endpoint.Contender;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The tables that show whether one party's trouble stays its own, each with its goal. */
final class IsolationPlan {
    private static final String[] BESIDE_DEAD = {"beside 1,000 dead peers", "beside none"};
    private static final String[] BESIDE_UNREAD = {"beside 1,000 unread ports", "beside none"};
    private static final String[] ON_A_LONG_PATH = {
        "rds4j", "bare TCP", "the send limit each round trip", "the lesser of those two"
    };

    static final List<Table> TABLES = List.of(
            rate("dead peers, 100 B", trial -> trial.besideDeadPeers(1000, 100), BESIDE_DEAD),
            rate("dead peers, 60 KB", trial -> trial.besideDeadPeers(1000, 60_000), BESIDE_DEAD),
            rate("unread ports, 100 B", trial -> trial.besideUnreadPorts(1000, 100), BESIDE_UNREAD),
            rate("unread ports, 60 KB", trial -> trial.besideUnreadPorts(1000, 60_000), BESIDE_UNREAD),
            table(
                    "slow reader",
                    Workload.STREAM,
                    Metric.WRITTEN,
                    1.02,
                    trial -> trial.slowReader(1000),
                    "beside 1,000 idle peers",
                    "beside none"),
            rate("long path, 16 KiB", trial -> trial.longPath(16 << 10), ON_A_LONG_PATH),
            rate("long path, 1 MiB", trial -> trial.longPath(1 << 20), ON_A_LONG_PATH),
            table(
                    "blocked senders",
                    Workload.VIRTUAL_THREADS,
                    Metric.CPU,
                    2,
                    trial -> trial.blockedSenders(40_000, 100),
                    "40,000 virtual threads",
                    "100 virtual threads"),
            table(
                    "live peers",
                    Workload.ROUND_TRIP,
                    Metric.MEMORY,
                    256,
                    trial -> trial.hub(10_000),
                    "10,000, all served"),
            table("dialling", Workload.IDLE, Metric.IDLE_CPU, 5, trial -> trial.dialling(10_000), "10,000 dead peers"));

    private IsolationPlan() {}

    /** Gives a figure for each row of a table, in each round. */
    interface Measurement {
        List<double[]> take(IsolationTrial trial) throws IOException, InterruptedException;
    }

    /** The bound is on the first row's ratio to the last, or on the row itself if it is the only one. */
    record Table(List<Case> rows, double bound, Measurement measurement) {
        String title() {
            return rows.get(0).table();
        }

        Goal goal() {
            List<Figure> baseline = rows.size() == 1
                    ? List.of()
                    : List.of(rows.get(rows.size() - 1).headline());
            return new Goal(title(), rows.get(0).headline(), bound, baseline);
        }

        /** A stall or a failure in any round leaves the table without figures, which misses its goal. */
        void measure(Site site, int rounds, Results results) throws InterruptedException {
            try (IsolationTrial trial = new IsolationTrial(site, rounds)) {
                for (double[] round : measurement.take(trial)) {
                    for (int i = 0; i < rows.size(); i++) {
                        results.add(rows.get(i).headline(), round[i]);
                    }
                }
            } catch (IOException failure) {
                if (Signal.wasReceived()) {
                    throw new InterruptedException("stopped by a signal");
                }
                System.err.println("rds bench: " + title() + ": " + failure.getMessage());
            }
        }
    }

    private static Table rate(String title, Measurement measurement, String... labels) {
        return table(title, Workload.STREAM, Metric.BANDWIDTH, 0.8, measurement, labels);
    }

    private static Table table(
            String title, Workload workload, Metric metric, double bound, Measurement measurement, String... labels) {
        List<Case> rows = Stream.of(labels)
                .map(label -> new Case(
                        "isolation, " + title,
                        label,
                        Contender.RDS4J,
                        workload,
                        0,
                        List.of(metric),
                        Duration.ZERO,
                        Duration.ZERO,
                        false))
                .toList();
        return new Table(rows, bound, measurement);
    }
}
