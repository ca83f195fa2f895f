package io.rds4j.bench;

import static io.rds4j.bench.Contender.BARE_SOCKET;
import static io.rds4j.bench.Contender.BARE_STREAM;
import static io.rds4j.bench.Contender.BARE_UDP;
import static io.rds4j.bench.Contender.RDS4J;
import static io.rds4j.bench.Contender.RDS4J_READS;
import static io.rds4j.bench.Contender.RDS4J_SOFT;
import static java.time.Duration.ofMillis;

import java.util.List;

/** What the benchmark measures, and what it must show. */
final class Plan {
    static final Case RDS_SENDS =
            new Case("rds4j, one send each", RDS4J, Workload.STREAM, ofMillis(3600), ofMillis(700));
    static final Case RDS_BATCHES =
            new Case("rds4j, batch calls", RDS4J, Workload.BATCHES, ofMillis(1600), ofMillis(700));
    static final Case BARE_BATCHED =
            new Case("bare NIO, batched writes", BARE_SOCKET, Workload.STREAM, ofMillis(1200), ofMillis(700));
    static final Case RDS_ROUND_TRIP =
            new Case("rds4j, round trip", RDS4J, Workload.ROUND_TRIP, ofMillis(1200), ofMillis(600));
    static final Case BARE_ROUND_TRIP = new Case(
            "bare blocking socket, round trip", BARE_SOCKET, Workload.ROUND_TRIP, ofMillis(800), ofMillis(600));
    // The window is one heartbeat interval. The first idle heartbeat makes the JIT recompile, so it comes before that.
    static final Case RDS_IDLE =
            new Case("rds4j, connected and idle", RDS4J, Workload.IDLE, ofMillis(2500), ofMillis(2000));
    static final Case BARE_IDLE =
            new Case("bare socket, connected and idle", BARE_SOCKET, Workload.IDLE, ofMillis(2500), ofMillis(2000));

    static final Case SOFT_BULK =
            new Case("rds4j, soft adapter, 64 KiB", RDS4J_SOFT, Workload.BULK, ofMillis(12000), ofMillis(1400));
    static final Case BARE_UDP_BULK =
            new Case("bare UDP, same packets, 64 KiB", BARE_UDP, Workload.BULK, ofMillis(1600), ofMillis(1400));

    static final Case RDS_READS =
            new Case("rds4j, RDMA reads of 1 MiB", RDS4J_READS, Workload.FETCH, ofMillis(18000), ofMillis(1400));
    static final Case BARE_BULK =
            new Case("bare socket, streaming 1 MiB", BARE_STREAM, Workload.FETCH, ofMillis(1200), ofMillis(1400));

    static final Case SMALL_CALLS =
            new Case("rds4j, small call", RDS4J, Workload.CALL, ofMillis(5000), ofMillis(1200)).pairedWithNext();
    static final Case TRIPS_BESIDE_CALLS =
            new Case("  round trip, in turns with it", RDS4J, Workload.ROUND_TRIP, ofMillis(400), ofMillis(1200));
    static final Case BULK_CALLS = new Case(
                    "rds4j, calls with 1 MiB arguments",
                    RDS4J_READS,
                    Workload.BULK_CALLS,
                    ofMillis(12000),
                    ofMillis(1800))
            .pairedWithNext();
    static final Case READS_BESIDE_CALLS =
            new Case("  RDMA reads, in turns with them", RDS4J_READS, Workload.FETCH, ofMillis(1200), ofMillis(1800));

    /** A contender's cases run in this order, in one pair of processes. Idling comes after traffic has connected them. */
    static final List<Case> CASES = List.of(
            RDS_SENDS,
            RDS_BATCHES,
            BARE_BATCHED,
            RDS_ROUND_TRIP,
            BARE_ROUND_TRIP,
            RDS_IDLE,
            BARE_IDLE,
            SMALL_CALLS,
            TRIPS_BESIDE_CALLS,
            SOFT_BULK,
            BARE_UDP_BULK,
            RDS_READS,
            BARE_BULK,
            BULK_CALLS,
            READS_BESIDE_CALLS);

    /** The smallest object has 16 bytes, so this allows one per 160 datagrams, for timers and the like. */
    private static final double NO_ALLOCATION_BYTES = 0.1;

    /** A JVM that runs nothing still wakes twenty times a second, and what that costs varies this much between rounds. */
    private static final double NO_CPU_RATIO = 1.5;

    static final List<Goal> GOALS = List.of(
            Goal.atLeast("rate, against batched NIO", RDS_SENDS.headline(), 0.2, BARE_BATCHED.headline()),
            Goal.atMost("round trip, against a bare socket", RDS_ROUND_TRIP.headline(), 1, BARE_ROUND_TRIP.headline()),
            Goal.atMost("no allocation, one send each", RDS_SENDS.allocation(), NO_ALLOCATION_BYTES),
            Goal.atMost("no allocation, batch calls", RDS_BATCHES.allocation(), NO_ALLOCATION_BYTES),
            Goal.atMost("no allocation, round trips", RDS_ROUND_TRIP.allocation(), NO_ALLOCATION_BYTES),
            Goal.atMost("idle CPU, against idle JVMs", RDS_IDLE.headline(), NO_CPU_RATIO, BARE_IDLE.headline()),
            Goal.atLeast("soft adapter, against bare UDP", SOFT_BULK.headline(), 0.5, BARE_UDP_BULK.headline()),
            Goal.atLeast("RDMA reads, against a bare socket", RDS_READS.headline(), 0.8, BARE_BULK.headline()),
            Goal.atMost("small call, against a round trip", SMALL_CALLS.headline(), 1.3, TRIPS_BESIDE_CALLS.headline()),
            Goal.atLeast("1 MiB arguments, against reads", BULK_CALLS.headline(), 0.8, READS_BESIDE_CALLS.headline()));

    private Plan() {}
}
