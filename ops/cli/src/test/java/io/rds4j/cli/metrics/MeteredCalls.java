package io.rds4j.cli.metrics;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.rds4j.RdsException;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RefusedException;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.metrics.RpcMetrics;
import io.rds4j.rpc.xdr.Xdr;

/** A client and a server that have made one meter of each kind, as no command does. */
public final class MeteredCalls implements AutoCloseable {
    private static final Program PROGRAM = new Program(0x2000_0001, 1);
    private static final Procedure<Integer, Integer> ECHO = PROGRAM.procedure(1, Xdr.INT, Xdr.INT);
    private static final Procedure<Integer, Integer> REFUSE = PROGRAM.procedure(2, Xdr.INT, Xdr.INT);

    private final RpcServer server;
    private final RpcClient client;

    public MeteredCalls(MeterRegistry registry) throws RdsException {
        RpcMetrics metrics = new RpcMetrics(registry);
        server = RpcServer.builder()
                .intercept(metrics)
                .handle(ECHO, (number, caller) -> number)
                .handle(REFUSE, (number, caller) -> {
                    throw new RefusedException(1, "always");
                })
                .open(Carrier.tcp(), 0);
        client = RpcClient.builder().intercept(metrics).open(Carrier.tcp());
        call();
        assertThatThrownBy(() -> client.call(server.address(), REFUSE, 1)).isInstanceOf(RpcException.class);
    }

    /** Makes a call that succeeds. */
    public void call() throws RpcException {
        client.call(server.address(), ECHO, 1);
    }

    @Override
    public void close() {
        client.close();
        server.close();
    }
}
