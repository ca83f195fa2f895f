package io.rds4j.rpc.spi;

import io.rds4j.RdsAddress;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Opens servers. The type parameters are {@code Procedure}, {@code Credential}, {@code Caller} and {@code Interceptor}. */
public interface ServerProvider<P, D, C, I> {
    /** Opens a server, and registers it with rpcbind unless that is null. If it throws, nothing stays open. */
    Server open(
            CarrierSpec carrier,
            int port,
            ServerLimits limits,
            Service<P, D, C, I> service,
            @Nullable RpcbindLocation rpcbind)
            throws IOException;

    /**
     * What the application gives a server.
     *
     * @param handlers each a {@code Handler} or an {@code AsyncHandler} of its procedure's types
     */
    record Service<P, D, C, I>(
            Map<P, Served> handlers, Predicate<C> admission, List<I> interceptors, CallerFactory<D, C> callers) {}

    /** One object may be both kinds of handler, so its type does not say which is meant. */
    record Served(Object handler, boolean async) {}

    interface CallerFactory<D, C> {
        C create(RdsAddress address, D credential, CallContext context);
    }

    interface Server {
        RdsAddress address();

        /** Closes within about a time. Calls that wait for a handler are turned away at once, or else only when the time is up. */
        void close(long nanos, boolean runsWaitingCalls);
    }
}
