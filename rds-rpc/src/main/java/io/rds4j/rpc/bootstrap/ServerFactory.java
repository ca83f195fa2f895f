package io.rds4j.rpc.bootstrap;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.AsyncHandler;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Handler;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.rdma.RdmaServer;
import io.rds4j.rpc.rds.RdsServer;
import io.rds4j.rpc.rpcbind.RpcbindRegistration;
import io.rds4j.rpc.server.CallDispatcher;
import io.rds4j.rpc.server.HandlerBinding;
import io.rds4j.rpc.server.ProcedureTable;
import io.rds4j.rpc.server.ServerCarrier;
import io.rds4j.rpc.spi.CarrierSpec;
import io.rds4j.rpc.spi.RpcbindLocation;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.spi.ServerProvider;
import io.rds4j.rpc.tcp.TcpServer;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Opens servers. Only the RDMA branch loads classes that need {@code rds-ib}. */
public final class ServerFactory implements ServerProvider<Procedure<?, ?>, Credential, Caller, Interceptor> {
    @Override
    public Server open(
            CarrierSpec spec,
            int port,
            ServerLimits limits,
            Service<Procedure<?, ?>, Credential, Caller, Interceptor> service,
            @Nullable RpcbindLocation rpcbind)
            throws IOException {
        List<HandlerBinding<?, ?>> bindings = service.handlers().entrySet().stream()
                .<HandlerBinding<?, ?>>map(entry -> bind(entry.getKey(), entry.getValue()))
                .toList();
        ServerCarrier carrier = openCarrier(spec, port, limits);
        CallDispatcher dispatcher = CallDispatcher.start(
                carrier,
                new ProcedureTable(bindings, service.admission(), service.interceptors(), service.callers()),
                limits);
        if (rpcbind == null) {
            return new Opened(carrier.address(), dispatcher, null);
        }
        try {
            List<Program> programs = service.handlers().keySet().stream()
                    .map(Procedure::program)
                    .distinct()
                    .toList();
            RpcbindRegistration registration =
                    RpcbindRegistration.open(rpcbind, programs, ((TcpServer) carrier).bound());
            return new Opened(carrier.address(), dispatcher, registration);
        } catch (IOException | RuntimeException | Error failure) {
            dispatcher.close(0, false);
            throw failure;
        }
    }

    @SuppressWarnings("unchecked") // The builder takes a handler only with a procedure of the same types.
    private static <A extends @Nullable Object, R extends @Nullable Object> HandlerBinding<A, R> bind(
            Procedure<A, R> procedure, Served served) {
        return served.async()
                ? HandlerBinding.async(procedure, (AsyncHandler<A, R>) served.handler())
                : new HandlerBinding<>(procedure, (Handler<A, R>) served.handler());
    }

    private static ServerCarrier openCarrier(CarrierSpec spec, int port, ServerLimits limits) throws IOException {
        if (spec instanceof CarrierSpec.Rds rds) {
            return new RdsServer(rds.node().bind(port), limits);
        }
        if (spec instanceof CarrierSpec.Rdma rdma) {
            ClientFactory.requireRdsIb();
            return new RdmaServer(rdma.adapter(), rdma.local(), port, limits);
        }
        return new TcpServer(((CarrierSpec.Tcp) spec).localHost(), port, limits);
    }

    private record Opened(
            RdsAddress address,
            CallDispatcher dispatcher,
            @Nullable RpcbindRegistration registration) implements Server {
        @Override
        public void close(long nanos, boolean runsWaitingCalls) {
            if (registration != null) {
                registration.close();
            }
            dispatcher.close(nanos, runsWaitingCalls);
        }
    }
}
