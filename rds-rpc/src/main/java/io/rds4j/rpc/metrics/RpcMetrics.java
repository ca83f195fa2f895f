package io.rds4j.rpc.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Times and counts the calls of clients and servers in Micrometer, which the application must have on its class path or module path.
 *
 * <pre>{@code
 * RpcServer.builder().intercept(new RpcMetrics(registry))
 * }</pre>
 *
 * <p>The meters' names begin with {@code rds4j.rpc.client.calls} or {@code rds4j.rpc.server.calls}, and their tag {@code procedure} is
 * the {@linkplain Procedure#name procedure's name}. A registry takes 256 names for clients and 256 for servers, and counts the rest as
 * {@code other}. No tag holds anything that a peer has sent.
 *
 * <p>Add it before interceptors that may refuse a call, or it does not see those calls. Any number of clients and servers may share one
 * or have their own: a registry shows their sum either way, and keeps the meters after they have closed. It is thread-safe.
 */
@SuppressWarnings("exports") // Micrometer is optional, so this module cannot pass it on.
public final class RpcMetrics implements Interceptor {
    private final CallMeters meters;

    /** Makes an interceptor. A procedure's meters are registered at its first call. */
    public RpcMetrics(MeterRegistry registry) {
        meters = CallMeters.of(Objects.requireNonNull(registry, "registry"));
    }

    @Override
    public Listener onCall(Call call) {
        return (call.caller().isPresent() ? meters.servers : meters.clients)
                .get(call.procedure().name())
                .begin();
    }

    @Override
    public void onRejected(@Nullable Procedure<?, ?> procedure, RpcException.Reason reason) {
        meters.servers
                .get(procedure == null ? "unknown" : procedure.name())
                .rejected(reason)
                .increment();
    }
}
