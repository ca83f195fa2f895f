package io.rds4j.bench;

import static java.time.Duration.ofMillis;

import io.rds4j.bench.endpoint.Contender;
import io.rds4j.bench.rpc.CallService;
import io.rds4j.bench.rpc.CodecShape;
import java.util.List;
import java.util.stream.Stream;

/** The tables that compare calls with gRPC's, and XDR with protobuf. Each constant is the first row of its table. */
final class RpcPlan {
    static final List<Contender> GRPC = List.of(Contender.GRPC, Contender.GRPC_DIRECT);

    static final Case ONE_CALLER = echoes("one caller", Workload.ECHO);
    static final Case CALLERS = echoes("64 callers", Workload.ECHO_THREADS);
    static final Case VIRTUAL = echoes("1,000 virtual callers", Workload.ECHO_VIRTUAL_THREADS);
    static final Case ASYNC = echoes("1,000 asynchronous", Workload.ECHO_ASYNC);
    static final Case ARGUMENT = calls("1 MiB argument", Workload.PUT, CallService.BLOCK_BYTES, Metric.BANDWIDTH);
    static final Case RESULT = calls("1 MiB result", Workload.GET, CallService.BLOCK_BYTES, Metric.BANDWIDTH);
    static final Case LIST = calls("1,000 records", Workload.LIST, 0, Metric.CALL_RATE);

    private RpcPlan() {}

    static List<Case> cases() {
        return Stream.concat(
                        Stream.of(ONE_CALLER, CALLERS, VIRTUAL, ASYNC, ARGUMENT, RESULT, LIST)
                                .flatMap(row -> Stream.concat(
                                        Stream.of(row), GRPC.stream().map(row::by))),
                        CodecShape.ALL.stream().flatMap(shape -> Stream.of(xdr(shape), protobuf(shape))))
                .toList();
    }

    static Case xdr(CodecShape shape) {
        return codec(shape, "XDR", Workload.XDR).pairedWithNext();
    }

    static Case protobuf(CodecShape shape) {
        return codec(shape, "protobuf", Workload.PROTOBUF);
    }

    private static Case echoes(String title, Workload workload) {
        return calls(title, workload, CallService.ECHO_BYTES, Metric.CALL_RATE);
    }

    private static Case calls(String title, Workload workload, int bytes, Metric metric) {
        Contender ours = Contender.RDS4J_RPC;
        return new Case(
                "RPC, " + title,
                ours.label,
                ours,
                workload,
                bytes,
                List.of(metric),
                ofMillis(2000),
                ofMillis(1500),
                false);
    }

    private static Case codec(CodecShape shape, String label, Workload workload) {
        return new Case(
                "RPC codec, " + shape.label,
                label,
                Contender.RDS4J_RPC,
                workload,
                CodecShape.ALL.indexOf(shape),
                List.of(Metric.VALUE_RATE, Metric.ALLOCATION),
                ofMillis(400),
                ofMillis(450),
                false);
    }
}
