package io.rds4j.bench;

import static io.rds4j.bench.Metric.ALLOCATION;
import static io.rds4j.bench.Metric.BANDWIDTH;
import static io.rds4j.bench.Metric.IDLE_CPU;
import static io.rds4j.bench.Metric.MEDIAN;
import static io.rds4j.bench.Metric.P99;
import static io.rds4j.bench.Metric.POLLS;
import static io.rds4j.bench.Metric.POSTS;
import static io.rds4j.bench.Metric.RATE;
import static io.rds4j.bench.Metric.TIME;
import static io.rds4j.bench.endpoint.Contender.AERON_BACKOFF;
import static io.rds4j.bench.endpoint.Contender.AERON_SPINNING;
import static io.rds4j.bench.endpoint.Contender.BARE_DISNI;
import static io.rds4j.bench.endpoint.Contender.BARE_UDP;
import static io.rds4j.bench.endpoint.Contender.JEROMQ;
import static io.rds4j.bench.endpoint.Contender.JGROUPS;
import static io.rds4j.bench.endpoint.Contender.JGROUPS_PROXIED;
import static io.rds4j.bench.endpoint.Contender.NETTY_INSIDE;
import static io.rds4j.bench.endpoint.Contender.NETTY_OUTSIDE;
import static io.rds4j.bench.endpoint.Contender.NIO_BATCHED;
import static io.rds4j.bench.endpoint.Contender.NIO_BLOCKING;
import static io.rds4j.bench.endpoint.Contender.NIO_SPINNING;
import static io.rds4j.bench.endpoint.Contender.RDS4J;
import static io.rds4j.bench.endpoint.Contender.RDS4J_100_PEERS;
import static io.rds4j.bench.endpoint.Contender.RDS4J_64_PEERS;
import static io.rds4j.bench.endpoint.Contender.RDS4J_BUSY;
import static io.rds4j.bench.endpoint.Contender.RDS4J_DISNI;
import static io.rds4j.bench.endpoint.Contender.RDS4J_PROXIED;
import static io.rds4j.bench.endpoint.Contender.RDS4J_READS;
import static io.rds4j.bench.endpoint.Contender.RDS4J_SOFT;
import static io.rds4j.bench.endpoint.Contender.RDS4J_THREADS;
import static io.rds4j.bench.endpoint.Endpoint.LARGE_BYTES;
import static io.rds4j.bench.endpoint.Endpoint.READ_BYTES;
import static io.rds4j.bench.endpoint.Endpoint.SMALL_BYTES;
import static java.time.Duration.ofMillis;

import io.rds4j.bench.endpoint.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** What the benchmark measures. Each constant is the first row of its table. */
final class BenchPlan {
    static final List<Contender> LIBRARIES =
            List.of(NETTY_INSIDE, NETTY_OUTSIDE, JEROMQ, JGROUPS, AERON_BACKOFF, AERON_SPINNING);

    static final Case SMALL =
            ours("64 B one way", Workload.STREAM, SMALL_BYTES, RATE, ALLOCATION).timed(ofMillis(1600), ofMillis(750));
    static final Case BATCHES = SMALL.doing(Workload.BATCHES, "batch calls");
    static final Case MEDIUM = ours("1 KiB one way", Workload.STREAM, 1 << 10, BANDWIDTH, ALLOCATION);
    static final Case LARGE = ours("64 KiB one way", Workload.STREAM, LARGE_BYTES, BANDWIDTH, ALLOCATION);
    static final Case TRIP = ours("64 B round trip", Workload.ROUND_TRIP, SMALL_BYTES, MEDIAN, P99, ALLOCATION);
    static final Case LOAD = ours("64 B one way at 50,000 a second", Workload.LOAD, SMALL_BYTES, MEDIAN, P99);

    static final Case ALONE = ours("64 B from many, or to many", Workload.STREAM, SMALL_BYTES, RATE)
            .by(RDS4J_THREADS)
            .doing(Workload.STREAM, "one thread and one peer")
            .timed(ofMillis(1600), ofMillis(900));
    static final Case THREADS = ALONE.doing(Workload.THREADS, "8 threads");
    static final Case VIRTUAL = ALONE.doing(Workload.VIRTUAL_THREADS, "1,000 virtual threads");
    static final Case PEERS = ALONE.by(RDS4J_64_PEERS).doing(Workload.PEERS, "in turn");

    static final Case RESETS = ours("A million of 64 B through five resets", Workload.RESETS, SMALL_BYTES, TIME)
            .by(RDS4J_PROXIED)
            .timed(ofMillis(2400), ofMillis(0));

    // The window is one heartbeat interval. The first idle heartbeat makes the JIT recompile, so it comes before that.
    static final Case IDLE =
            ours("Connected and idle", Workload.IDLE, SMALL_BYTES, IDLE_CPU).timed(ofMillis(2200), ofMillis(1900));

    static final Case SOFT_SMALL = ours("64 B on the soft adapter", Workload.STREAM, SMALL_BYTES, verbs(RATE))
            .by(RDS4J_SOFT)
            .timed(ofMillis(2400), ofMillis(900));
    static final Case SOFT_LARGE = ours("64 KiB on the soft adapter", Workload.STREAM, LARGE_BYTES, verbs(BANDWIDTH))
            .by(RDS4J_SOFT)
            .timed(ofMillis(3600), ofMillis(1200));
    static final Case LAB_SMALL = lab("64 B in the lab, emulated", SMALL_BYTES, RATE);
    static final Case LAB_LARGE = lab("64 KiB in the lab, emulated", LARGE_BYTES, BANDWIDTH);

    static final Case CALLS = ours("Small calls", Workload.CALL, SMALL_BYTES, MEDIAN, ALLOCATION)
            .timed(ofMillis(2400), ofMillis(900))
            .pairedWithNext();
    static final Case TRIPS_BESIDE_CALLS =
            CALLS.doing(Workload.ROUND_TRIP, "round trips").timed(ofMillis(400), ofMillis(900));
    static final Case READS = ours("RDMA reads of 1 MiB", Workload.FETCH, READ_BYTES, BANDWIDTH, ALLOCATION)
            .by(RDS4J_READS)
            .timed(ofMillis(6000), ofMillis(1200));
    static final Case BULK_CALLS = ours("Calls with 1 MiB", Workload.BULK_CALLS, READ_BYTES, BANDWIDTH, ALLOCATION)
            .by(RDS4J_READS)
            .timed(ofMillis(6000), ofMillis(1200))
            .pairedWithNext();
    static final Case READS_BESIDE_CALLS =
            BULK_CALLS.doing(Workload.FETCH, "RDMA reads").timed(ofMillis(400), ofMillis(1200));

    /** A contender's cases run in this order, in one pair of processes. */
    static final List<Case> CASES = cases();

    private BenchPlan() {}

    private static List<Case> cases() {
        List<Case> all = new ArrayList<>(List.of(SMALL, BATCHES));
        List<Contender> bare = List.of(NIO_BLOCKING, NIO_SPINNING, NIO_BATCHED);
        add(all, SMALL, LIBRARIES, bare);
        for (Case stream : List.of(MEDIUM, LARGE)) {
            add(all, stream, List.of(RDS4J), LIBRARIES, bare);
        }
        List<Contender> unbatched = bare.subList(0, 2);
        add(all, TRIP, List.of(RDS4J, RDS4J_BUSY), LIBRARIES, unbatched);
        // A schedule cannot be kept inside Netty's loop, whose timers are coarser.
        add(all, LOAD, List.of(RDS4J, RDS4J_BUSY), LIBRARIES.subList(1, LIBRARIES.size()), unbatched);
        all.addAll(List.of(ALONE, THREADS, VIRTUAL, PEERS, RESETS, RESETS.by(JGROUPS_PROXIED)));
        add(all, IDLE, List.of(RDS4J, RDS4J_100_PEERS, NETTY_INSIDE, JEROMQ, JGROUPS, AERON_BACKOFF, NIO_BLOCKING));
        all.addAll(List.of(SOFT_SMALL, SOFT_LARGE, brief(SOFT_LARGE.by(BARE_UDP))));
        all.addAll(List.of(LAB_SMALL, LAB_SMALL.by(BARE_DISNI), LAB_LARGE, LAB_LARGE.by(BARE_DISNI)));
        all.addAll(List.of(READS, brief(READS.by(NIO_BATCHED)), CALLS, TRIPS_BESIDE_CALLS));
        all.addAll(List.of(BULK_CALLS, READS_BESIDE_CALLS));
        all.addAll(RpcPlan.cases());
        return List.copyOf(all);
    }

    @SafeVarargs
    private static void add(List<Case> all, Case work, List<Contender>... groups) {
        for (List<Contender> group : groups) {
            group.forEach(contender -> all.add(work.by(contender)));
        }
    }

    private static Case ours(String table, Workload workload, int bytes, Metric... metrics) {
        return new Case(
                table, RDS4J.label, RDS4J, workload, bytes, List.of(metrics), ofMillis(600), ofMillis(750), false);
    }

    private static Case lab(String table, int bytes, Metric headline) {
        return ours(table, Workload.STREAM, bytes, verbs(headline))
                .by(RDS4J_DISNI)
                .timed(Duration.ofSeconds(6), Duration.ofSeconds(6));
    }

    /** A bare loop has little to compile. */
    private static Case brief(Case row) {
        return row.timed(ofMillis(800), row.window());
    }

    private static Metric[] verbs(Metric headline) {
        return new Metric[] {headline, ALLOCATION, POSTS, POLLS};
    }
}
