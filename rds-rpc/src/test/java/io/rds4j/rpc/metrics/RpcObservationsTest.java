package io.rds4j.rpc.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import brave.Span.Kind;
import brave.Tracing;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BravePropagator;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.brave.bridge.W3CPropagation;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.rds4j.RdsException;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.contract.Nodes;
import io.rds4j.rpc.xdr.Xdr;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Traces calls with Brave and W3C headers. */
class RpcObservationsTest {
    private static final Program PROGRAM = new Program(0x2000_0001, 1);
    private static final Procedure<Integer, Integer> FRONT =
            PROGRAM.procedure(1, Xdr.INT, Xdr.INT).named("front");
    private static final Procedure<Integer, Integer> BACK =
            PROGRAM.procedure(2, Xdr.INT, Xdr.INT).named("back");

    @RegisterExtension
    static final Nodes NODES = Nodes.tcp();

    @RegisterExtension
    final Rig rig = new Rig();

    private final ObservationRegistry registry = ObservationRegistry.create();
    private final List<MutableSpan> spans = new CopyOnWriteArrayList<>();

    /** For each handler that has returned, whether its thread was left with no scope. */
    private final List<Boolean> cleanThreads = new CopyOnWriteArrayList<>();

    private RpcClient client;

    @BeforeEach
    void trace() throws RdsException {
        Tracing tracing = rig.own(Tracing.newBuilder()
                .propagationFactory(new W3CPropagation())
                .supportsJoin(false)
                .traceId128Bit(true)
                .addSpanHandler(new SpanHandler() {
                    @Override
                    public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                        return spans.add(span);
                    }
                })
                .build());
        Tracer tracer = new BraveTracer(tracing.tracer(), new BraveCurrentTraceContext(tracing.currentTraceContext()));
        BravePropagator propagator = new BravePropagator(tracing);
        registry.observationConfig()
                .observationHandler(new ObservationHandler.FirstMatchingCompositeObservationHandler(
                        new PropagatingSenderTracingObservationHandler<>(tracer, propagator),
                        new PropagatingReceiverTracingObservationHandler<>(tracer, propagator),
                        new DefaultTracingObservationHandler(tracer)));
        client = client(Carrier.rds(NODES.near()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTraceCrossesTwoHops(boolean async) throws Exception {
        RpcServer back = serve(observed().handle(BACK, (number, caller) -> number + 1));
        RpcServer front = serve(
                async
                        ? observed()
                                .handleAsync(FRONT, (number, caller) -> client.callAsync(back.address(), BACK, number))
                        : observed().handle(FRONT, (number, caller) -> client.call(back.address(), BACK, number)));

        int result = Observation.createNotStarted("request", registry)
                .observeChecked(() -> client.call(front.address(), FRONT, 1));

        assertThat(result).isEqualTo(2);
        List<MutableSpan> chain = List.of(
                span("request", null),
                span("front", Kind.CLIENT),
                span("front", Kind.SERVER),
                span("back", Kind.CLIENT),
                span("back", Kind.SERVER));
        assertThat(spans).hasSameSizeAs(chain);
        for (int i = 1; i < chain.size(); i++) {
            assertThat(chain.get(i).traceId()).isEqualTo(chain.get(0).traceId());
            assertThat(chain.get(i).parentId()).isEqualTo(chain.get(i - 1).id());
            assertThat(chain.get(i).tag("outcome")).isEqualTo("ok");
        }
        assertThat(chain.get(1).tag("peer")).isEqualTo(front.address().toString());
        assertThat(cleanThreads).containsExactly(true, true);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bothEndsRecordAFailure(boolean async) throws Exception {
        Exception planted = new IllegalStateException("planted by the test");
        RpcServer server = serve(
                async
                        ? observed().handleAsync(BACK, (number, caller) -> CompletableFuture.failedFuture(planted))
                        : observed().handle(BACK, (number, caller) -> {
                            throw planted;
                        }));

        assertThatThrownBy(() -> client.call(server.address(), BACK, 1))
                .isSameAs(span("back", Kind.CLIENT).error());

        assertThat(span("back", Kind.SERVER).error()).isSameAs(planted);
        assertThat(spans).map(span -> span.tag("outcome")).containsExactly("system_error", "system_error");
        assertThat(cleanThreads).containsExactly(true);
    }

    @Test
    void anAsynchronousHandlersObservationOutlastsItsScope() throws Exception {
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        RpcServer server = serve(observed().handleAsync(BACK, (number, caller) -> answer));

        CompletableFuture<Integer> call = client.callAsync(server.address(), BACK, 1);
        Await.until("the handler has returned", () -> !cleanThreads.isEmpty());

        assertThat(cleanThreads).containsExactly(true);
        assertThat(registry.getCurrentObservation()).isNull();
        assertThat(spans).isEmpty();
        answer.complete(7);
        assertThat(Await.result(call)).isEqualTo(7);
        assertThat(spans).hasSize(2);
    }

    @Test
    void aCallWhoseHeadersAreFullGoesWithoutItsTrace() throws Exception {
        RpcServer server = serve(
                observed().handle(BACK, (number, caller) -> caller.headers().size()));
        CallOptions many = CallOptions.DEFAULT;
        for (int i = 0; i < 32; i++) {
            many = many.withHeader("h" + i, "");
        }

        assertThat(client.call(server.address(), BACK, 0, many)).isEqualTo(32);
        assertThat(client.call(server.address(), BACK, 0, CallOptions.DEFAULT.withHeader("h", "x".repeat(8191))))
                .isOne();

        assertThat(spans).hasSize(4).allMatch(span -> span.parentId() == null);
    }

    @Test
    void aMalformedTraceHeaderStartsANewTrace() throws Exception {
        RpcServer server = serve(observed().handle(BACK, (number, caller) -> number));
        RpcClient plain = rig.own(RpcClient.open(Carrier.rds(NODES.near())));

        assertThat(plain.call(server.address(), BACK, 1, CallOptions.DEFAULT.withHeader("traceparent", "00-no")))
                .isOne();

        assertThat(span("back", Kind.SERVER).parentId()).isNull();
    }

    @Test
    void overACarrierWithNoHeadersEachEndHasItsOwnTrace() throws Exception {
        RpcServer server =
                rig.own(observed().handle(BACK, (number, caller) -> number).open(Carrier.tcp(), 0));

        assertThat(client(Carrier.tcp()).call(server.address(), BACK, 1)).isOne();

        assertThat(spans).hasSize(2).allMatch(span -> span.parentId() == null);
    }

    @Test
    void anObservationHandlerThatThrowsLeavesNoScopeOnTheThread() throws Exception {
        registry.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }

            @Override
            public void onScopeClosed(Observation.Context context) {
                throw new IllegalStateException("planted by the test");
            }
        });
        RpcServer server = serve(observed().handle(BACK, (number, caller) -> number));

        assertThat(client.call(server.address(), BACK, 1)).isOne();

        assertThat(cleanThreads).containsExactly(true);
    }

    private RpcServer.Builder observed() {
        Interceptor.Listener threadCheck = new Interceptor.Listener() {
            @Override
            public void onHandlerReturned() {
                cleanThreads.add(registry.getCurrentObservationScope() == null);
            }

            @Override
            public void onEnded(Object result, RpcException failure) {}
        };
        return RpcServer.builder().intercept(call -> threadCheck).intercept(new RpcObservations(registry));
    }

    private RpcServer serve(RpcServer.Builder builder) throws RdsException {
        return rig.own(builder.open(Carrier.rds(NODES.far()), 0));
    }

    private RpcClient client(Carrier carrier) throws RdsException {
        return rig.own(
                RpcClient.builder().intercept(new RpcObservations(registry)).open(carrier));
    }

    private MutableSpan span(String name, Kind kind) {
        return spans.stream()
                .filter(span -> name.equals(span.name()) && span.kind() == kind)
                .findFirst()
                .orElseThrow();
    }
}
