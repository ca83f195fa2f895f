package io.rds4j.bench;

import static io.rds4j.bench.endpoint.Contender.AERON_BACKOFF;
import static io.rds4j.bench.endpoint.Contender.AERON_SPINNING;
import static io.rds4j.bench.endpoint.Contender.BARE_DISNI;
import static io.rds4j.bench.endpoint.Contender.BARE_UDP;
import static io.rds4j.bench.endpoint.Contender.JEROMQ;
import static io.rds4j.bench.endpoint.Contender.JGROUPS_PROXIED;
import static io.rds4j.bench.endpoint.Contender.NETTY_INSIDE;
import static io.rds4j.bench.endpoint.Contender.NETTY_OUTSIDE;
import static io.rds4j.bench.endpoint.Contender.NIO_BATCHED;
import static io.rds4j.bench.endpoint.Contender.RDS4J_100_PEERS;
import static io.rds4j.bench.endpoint.Contender.RDS4J_BUSY;

import io.rds4j.bench.Case.Figure;
import io.rds4j.bench.endpoint.Contender;
import io.rds4j.bench.rpc.CodecShape;
import java.util.List;
import java.util.stream.Stream;

/** What the benchmark must show. */
final class Goals {
    /** The smallest object has 16 bytes, so this allows one per 160 datagrams, for timers and the like. */
    private static final double NO_ALLOCATION_BYTES = 0.1;

    /** At a few hundred datagrams a second, periodic allocations count for more per datagram. */
    private static final double SLOW_NO_ALLOCATION_BYTES = 4;

    private static final List<Contender> NETTY = List.of(NETTY_INSIDE, NETTY_OUTSIDE);

    private static final List<Goal> SPEED = List.of(
            against("64 B, against Netty and JeroMQ", BenchPlan.SMALL, 3, List.of(NETTY_INSIDE, NETTY_OUTSIDE, JEROMQ)),
            against("64 B, against Aeron backing off", BenchPlan.SMALL, 1, List.of(AERON_BACKOFF)),
            against("64 B batches, against Aeron spinning", BenchPlan.BATCHES, 1.2, List.of(AERON_SPINNING)),
            against("1 KiB, against the best library", BenchPlan.MEDIUM, 1, BenchPlan.LIBRARIES),
            against("1 KiB, against batched NIO", BenchPlan.MEDIUM, 0.85, List.of(NIO_BATCHED)),
            against("64 KiB, against the best library", BenchPlan.LARGE, 1, BenchPlan.LIBRARIES),
            against("64 KiB, against batched NIO", BenchPlan.LARGE, 0.85, List.of(NIO_BATCHED)),
            against("round trip, against Netty", BenchPlan.TRIP, 0.5, NETTY),
            against("round trip's p99, against Netty", BenchPlan.TRIP, Metric.P99, 0.5, NETTY),
            against("round trip, against Aeron spinning", BenchPlan.TRIP, 1.5, List.of(AERON_SPINNING)),
            against(
                    "busy polling, against Aeron spinning",
                    BenchPlan.TRIP.by(RDS4J_BUSY),
                    1.1,
                    List.of(AERON_SPINNING)),
            beside("8 threads, against one", BenchPlan.THREADS, 0.6, BenchPlan.ALONE),
            beside("1,000 virtual threads, against one", BenchPlan.VIRTUAL, 0.6, BenchPlan.ALONE),
            beside("64 peers, against one", BenchPlan.PEERS, 0.6, BenchPlan.ALONE),
            against("five resets, against JGroups", BenchPlan.RESETS, 0.25, List.of(JGROUPS_PROXIED)),
            new Goal("idle with one peer", BenchPlan.IDLE.headline(), 0.2, List.of()),
            new Goal("idle with 100 peers", BenchPlan.IDLE.by(RDS4J_100_PEERS).headline(), 1, List.of()),
            noAllocation("64 B", BenchPlan.SMALL),
            noAllocation("batch calls", BenchPlan.BATCHES),
            noAllocation("1 KiB", BenchPlan.MEDIUM),
            noAllocation("64 KiB", BenchPlan.LARGE),
            noAllocation("round trips", BenchPlan.TRIP),
            noAllocation("soft adapter, 64 B", BenchPlan.SOFT_SMALL),
            noAllocation("soft adapter, 64 KiB", BenchPlan.SOFT_LARGE),
            noAllocation("DiSNI, 64 B", BenchPlan.LAB_SMALL),
            new Goal(
                    "no allocation, DiSNI, 64 KiB",
                    BenchPlan.LAB_LARGE.figure(Metric.ALLOCATION),
                    SLOW_NO_ALLOCATION_BYTES,
                    List.of()),
            against("lab, 64 B, against bare DiSNI", BenchPlan.LAB_SMALL, 0.7, List.of(BARE_DISNI)),
            against("lab, 64 KiB, against bare DiSNI", BenchPlan.LAB_LARGE, 0.7, List.of(BARE_DISNI)),
            against("soft adapter, against bare UDP", BenchPlan.SOFT_LARGE, 0.5, List.of(BARE_UDP)),
            against("RDMA reads, against a bare stream", BenchPlan.READS, 0.8, List.of(NIO_BATCHED)),
            beside("small call, against a round trip", BenchPlan.CALLS, 1.3, BenchPlan.TRIPS_BESIDE_CALLS),
            beside("1 MiB calls, against reads", BenchPlan.BULK_CALLS, 0.8, BenchPlan.READS_BESIDE_CALLS),
            against("64 callers, against gRPC", RpcPlan.CALLERS, 5, RpcPlan.GRPC),
            beside("64 callers, against one", RpcPlan.CALLERS, 1, RpcPlan.ONE_CALLER),
            against("1,000 virtual callers, against gRPC", RpcPlan.VIRTUAL, 5, RpcPlan.GRPC),
            beside("1,000 virtual callers, against one", RpcPlan.VIRTUAL, 1, RpcPlan.ONE_CALLER),
            against("1,000 asynchronous, against gRPC", RpcPlan.ASYNC, 8, RpcPlan.GRPC),
            against("1 MiB argument, against gRPC", RpcPlan.ARGUMENT, 2.5, RpcPlan.GRPC),
            against("1 MiB result, against gRPC", RpcPlan.RESULT, 2.5, RpcPlan.GRPC),
            against("1,000 records, against gRPC", RpcPlan.LIST, 2, RpcPlan.GRPC),
            againstProtobuf("XDR list, against protobuf", CodecShape.LIST),
            againstProtobuf("XDR record, against protobuf", CodecShape.RECORD));

    static final List<Goal> ALL = Stream.concat(
                    SPEED.stream(), IsolationPlan.TABLES.stream().map(IsolationPlan.Table::goal))
            .toList();

    private Goals() {}

    private static Goal against(String label, Case row, double ratio, List<Contender> peers) {
        return against(label, row, row.headline().metric(), ratio, peers);
    }

    private static Goal against(String label, Case row, Metric metric, double ratio, List<Contender> peers) {
        List<Figure> baselines =
                peers.stream().map(peer -> row.by(peer).figure(metric)).toList();
        return new Goal(label, row.figure(metric), ratio, baselines);
    }

    private static Goal beside(String label, Case row, double ratio, Case baseline) {
        return new Goal(label, row.headline(), ratio, List.of(baseline.headline()));
    }

    private static Goal againstProtobuf(String label, CodecShape shape) {
        return beside(label, RpcPlan.xdr(shape), 1.5, RpcPlan.protobuf(shape));
    }

    private static Goal noAllocation(String label, Case row) {
        return new Goal("no allocation, " + label, row.figure(Metric.ALLOCATION), NO_ALLOCATION_BYTES, List.of());
    }
}
