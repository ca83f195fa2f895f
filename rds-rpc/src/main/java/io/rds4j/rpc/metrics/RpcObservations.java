package io.rds4j.rpc.metrics;

import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.RpcException;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a Micrometer {@code Observation} of each call of a client or a server. The application must have Micrometer on its class path or
 * module path.
 *
 * <pre>{@code
 * RpcClient.builder().intercept(new RpcObservations(registry))
 * }</pre>
 *
 * <p>The observations are {@code rds4j.rpc.client} and {@code rds4j.rpc.server}. Their contextual name is the procedure's. They have the
 * low-cardinality keys {@code procedure}, which is {@code other} after a registry's first 256 names, and {@code outcome}, and the
 * high-cardinality key {@code peer}. Their contexts are a {@code SenderContext} and a {@code ReceiverContext} whose carrier is the
 * {@link Interceptor.Call}.
 *
 * <p>A trace crosses a call in its headers, and so only over RDS. A header that does not fit is left out, and the call goes on. In a
 * client, add this after interceptors that set headers, so that theirs get the room first.
 *
 * <p>A server's observation is the current one until the handler returns, so the calls that it makes until then are its children. It
 * stops when the call ends. A call that is rejected before its handler has none. It is thread-safe.
 */
@SuppressWarnings("exports") // Micrometer is optional, so this module cannot pass it on.
public final class RpcObservations implements Interceptor {
    private static final Logger LOG = LoggerFactory.getLogger(RpcObservations.class);

    /** Shared, so that the limit on procedures holds for a registry. */
    private static final Map<ObservationRegistry, PerProcedure<KeyValue>> PROCEDURES =
            Collections.synchronizedMap(new WeakHashMap<>());

    private final ObservationRegistry registry;
    private final PerProcedure<KeyValue> procedures;

    /** Makes an interceptor. */
    public RpcObservations(ObservationRegistry registry) {
        this.registry = Objects.requireNonNull(registry, "registry");
        procedures = PROCEDURES.computeIfAbsent(
                registry, unused -> new PerProcedure<>(name -> KeyValue.of(PerProcedure.TAG, name)));
    }

    @Override
    public Listener onCall(Call call) {
        if (registry.isNoop()) {
            return Listener.NONE;
        }
        return call.caller().isPresent() ? observeServer(call) : observeClient(call);
    }

    private Listener observeClient(Call call) {
        SenderContext<Call> context =
                new SenderContext<>((carrier, name, value) -> offerHeader(call, name, value), Kind.CLIENT);
        context.setCarrier(call);
        Observation observation = start("rds4j.rpc.client", context, call);
        return (result, failure) -> stop(observation, failure, failure);
    }

    private Listener observeServer(Call call) {
        ReceiverContext<Call> context =
                new ReceiverContext<>((carrier, name) -> call.headers().get(name), Kind.SERVER);
        context.setCarrier(call);
        return new ServedCall(start("rds4j.rpc.server", context, call));
    }

    private static void offerHeader(Call call, String name, String value) {
        try {
            call.putHeader(name, value);
        } catch (IllegalArgumentException noRoom) {
            LOG.debug("A call of {} goes without the header {}: {}", call.procedure(), name, noRoom.getMessage());
        }
    }

    private Observation start(String name, Observation.Context context, Call call) {
        String procedure = call.procedure().name();
        return Observation.createNotStarted(name, () -> context, registry)
                .contextualName(procedure)
                .lowCardinalityKeyValue(procedures.get(procedure))
                .highCardinalityKeyValue("peer", call.peer().toString())
                .start();
    }

    private static void stop(Observation observation, @Nullable RpcException failure, @Nullable Throwable error) {
        try {
            observation.lowCardinalityKeyValue(CallOutcomes.TAG, CallOutcomes.NAMES.get(CallOutcomes.of(failure)));
            if (error != null) {
                observation.error(error);
            }
        } finally {
            observation.stop();
        }
    }

    /**
     * Keeps a scope open while a handler runs. If an observation handler throws, Micrometer leaves the scope on the thread, where it would
     * adopt later calls, so this puts the enclosing one back itself.
     */
    private final class ServedCall implements Listener {
        private final Observation observation;
        private final Observation.@Nullable Scope enclosing = registry.getCurrentObservationScope();
        private final Observation.Scope scope;

        ServedCall(Observation observation) {
            this.observation = observation;
            try {
                scope = observation.openScope();
            } catch (RuntimeException | Error failure) {
                registry.setCurrentObservationScope(enclosing);
                observation.error(failure).stop();
                throw failure;
            }
        }

        @Override
        public void onHandlerReturned() {
            try {
                scope.close();
            } finally {
                registry.setCurrentObservationScope(enclosing);
            }
        }

        @Override
        public void onEnded(@Nullable Object result, @Nullable RpcException failure) {
            // What the handler threw says more than the reply that it led to.
            stop(
                    observation,
                    failure,
                    failure == null ? null : Objects.requireNonNullElse(failure.getCause(), failure));
        }
    }
}
