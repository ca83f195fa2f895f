package io.rds4j.rpc.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MockClock;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.rds4j.RdsException;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RefusedException;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.contract.Nodes;
import io.rds4j.rpc.xdr.Xdr;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RpcMetricsTest {
    private static final Program PROGRAM = new Program(0x2000_0001, 1);
    private static final Procedure<Integer, Integer> GET =
            PROGRAM.procedure(1, Xdr.INT, Xdr.INT).named("get");
    private static final List<String> SIDES = List.of("client", "server");

    @RegisterExtension
    static final Nodes NODES = Nodes.tcp();

    @RegisterExtension
    final Rig rig = new Rig();

    private final MockClock clock = new MockClock();
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(
                    PrometheusConfig.DEFAULT, new PrometheusRegistry(), clock)
            .throwExceptionOnRegistrationFailure();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void bothEndsTimeCallsByOutcome(boolean overRds) throws Exception {
        RpcServer server = rig.own(metered()
                .handle(GET, (number, caller) -> {
                    clock.add(Duration.ofMillis(2));
                    return checked(number);
                })
                .open(overRds ? Carrier.rds(NODES.far()) : Carrier.tcp(), 0));
        RpcClient client = client(overRds ? Carrier.rds(NODES.near()) : Carrier.tcp());

        client.call(server.address(), GET, 1);
        Await.result(client.callAsync(server.address(), GET, 1));
        assertThatThrownBy(() -> client.call(server.address(), GET, 0)).isInstanceOf(RpcException.class);
        assertThatThrownBy(() -> client.call(server.address(), GET, -1)).isInstanceOf(RpcException.class);

        for (String side : SIDES) {
            assertThat(timer(side, "get", "ok").totalTime(TimeUnit.MILLISECONDS))
                    .isEqualTo(4);
            assertThat(timer(side, "get", "refused").count()).isOne();
            assertThat(timer(side, "get", "system_error").count()).isOne();
            assertThat(inFlight(side)).isZero();
            String bucket = "rds4j_rpc_" + side + "_calls_seconds_bucket{outcome=\"ok\",procedure=\"get\",le=";
            assertThat(registry.scrape().lines().filter(line -> line.startsWith(bucket)))
                    .hasSize(14)
                    .contains(bucket + "\"0.001\"} 0", bucket + "\"0.003\"} 2");
        }
    }

    @Test
    void callsInFlightAddUpOverInterceptorsAndFallHoweverTheyEnd() throws Exception {
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        RpcServer server = serve(metered().handleAsync(GET, (number, caller) -> answer));
        CompletableFuture<Integer> kept = client().callAsync(server.address(), GET, 1);
        CompletableFuture<Integer> cancelled = client().callAsync(server.address(), GET, 2);
        awaitInFlightAtServer(2);
        assertThat(inFlight("client")).isEqualTo(2);

        cancelled.cancel(false);
        awaitInFlightAtServer(1);
        answer.complete(7);

        assertThat(Await.result(kept)).isEqualTo(7);
        assertThat(inFlight("client")).isZero();
        assertThat(inFlight("server")).isZero();
        assertThat(timer("client", "get", "cancelled").count()).isOne();
    }

    @Test
    void aServerCountsWhatItTurnsAwayAsBusy() throws Exception {
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        RpcServer server = serve(metered().maxCalls(1).handleAsync(GET, (number, caller) -> answer));
        CompletableFuture<Integer> first = client().callAsync(server.address(), GET, 1);
        awaitInFlightAtServer(1);
        assertThat(rejected("get", "busy")).isZero();

        assertThatThrownBy(() -> client().call(server.address(), GET, 2)).isInstanceOf(RpcException.class);

        assertThat(rejected("get", "busy")).isOne();
        assertThat(timer("client", "get", "busy").count()).isOne();
        answer.complete(7);
        assertThat(Await.result(first)).isEqualTo(7);
    }

    @Test
    void aServerCountsACallWhoseDeadlinePassesBeforeItsHandlerAsLate() throws Exception {
        RpcServer server = serve(metered()
                .admit(caller -> {
                    while (caller.headers().containsKey("stall") && !caller.isCancelled()) {
                        Thread.onSpinWait();
                    }
                    return true;
                })
                .handle(GET, (number, caller) -> number));
        RpcClient client = client();
        client.call(server.address(), GET, 1);
        CallOptions stalled = CallOptions.DEFAULT.withHeader("stall", "").withTimeout(Duration.ofMillis(300));

        assertThatThrownBy(() -> client.call(server.address(), GET, 2, stalled)).isInstanceOf(RpcException.class);

        Await.until("the server has counted it", () -> rejected("get", "timeout") == 1);
        assertThat(timer("server", "get", "ok").count()).isOne();
    }

    @Test
    void neitherUsersNorPeersCanAddTagsWithoutLimit() throws Exception {
        ObservationRegistry observations = observations();
        RpcServer server = serve(metered().handle(GET, (number, caller) -> number));
        List<RpcClient> clients = List.of(observedClient(observations), observedClient(observations));
        int calls = PerProcedure.LIMIT + 44;

        for (int i = 0; i < calls; i++) {
            Procedure<Integer, Integer> missing = PROGRAM.procedure(100 + i, Xdr.INT, Xdr.INT);
            RpcClient client = clients.get(i % 2);
            assertThatThrownBy(() -> client.call(server.address(), missing, 1)).isInstanceOf(RpcException.class);
        }

        assertThat(registry.get("rds4j.rpc.client.calls.in.flight").gauges()).hasSize(257);
        assertThat(registry.get("rds4j.rpc.client").timers()).hasSize(257);
        assertThat(timer("client", "other", "procedure_unavailable").count()).isEqualTo(44);
        assertThat(timer("client", "536870913.1.100", "procedure_unavailable").count())
                .isOne();
        assertThat(registry.get("rds4j.rpc.server.calls.in.flight").gauges()).hasSize(1);
        assertThat(rejected("unknown", "procedure_unavailable")).isEqualTo(calls);
    }

    @Test
    void metersAndObservationsShareARegistry() throws Exception {
        ObservationRegistry observations = observations();
        RpcServer server = serve(metered()
                .intercept(new RpcObservations(observations))
                .handle(GET, (number, caller) -> checked(number)));
        RpcClient client = observedClient(observations);

        client.call(server.address(), GET, 1);
        assertThatThrownBy(() -> client.call(server.address(), GET, 0)).isInstanceOf(RpcException.class);

        assertThat(registry.scrape())
                .contains(
                        "rds4j_rpc_client_calls_seconds_count{outcome=\"ok\",procedure=\"get\"} 1",
                        "rds4j_rpc_server_calls_seconds_count{outcome=\"refused\",procedure=\"get\"} 1",
                        "rds4j_rpc_client_seconds_count{error=\"none\",outcome=\"ok\",procedure=\"get\"} 1",
                        "rds4j_rpc_server_seconds_count{error=\"RefusedException\",outcome=\"refused\",procedure=\"get\"} 1")
                .doesNotContain("127.0.0.1");
    }

    private static int checked(int number) {
        if (number == 0) {
            throw new RefusedException(1, "no zero");
        }
        if (number < 0) {
            throw new IllegalStateException("planted by the test");
        }
        return number;
    }

    private ObservationRegistry observations() {
        ObservationRegistry observations = ObservationRegistry.create();
        observations
                .observationConfig()
                .observationHandler(
                        DefaultMeterObservationHandler.builder(registry).build());
        return observations;
    }

    private RpcServer.Builder metered() {
        return RpcServer.builder().intercept(new RpcMetrics(registry));
    }

    private RpcServer serve(RpcServer.Builder builder) throws RdsException {
        return rig.own(builder.open(Carrier.rds(NODES.far()), 0));
    }

    private RpcClient client() throws RdsException {
        return client(Carrier.rds(NODES.near()));
    }

    private RpcClient client(Carrier carrier) throws RdsException {
        return rig.own(RpcClient.builder().intercept(new RpcMetrics(registry)).open(carrier));
    }

    private RpcClient observedClient(ObservationRegistry observations) throws RdsException {
        return rig.own(RpcClient.builder()
                .intercept(new RpcMetrics(registry))
                .intercept(new RpcObservations(observations))
                .open(Carrier.rds(NODES.near())));
    }

    private Timer timer(String side, String procedure, String outcome) {
        return registry.get("rds4j.rpc." + side + ".calls")
                .tags("procedure", procedure, "outcome", outcome)
                .timer();
    }

    private double inFlight(String side) {
        return registry.find("rds4j.rpc." + side + ".calls.in.flight").gauges().stream()
                .mapToDouble(gauge -> gauge.value())
                .sum();
    }

    private void awaitInFlightAtServer(int calls) throws Exception {
        Await.until(calls + " calls are in flight", () -> inFlight("server") == calls);
    }

    private double rejected(String procedure, String reason) {
        return registry.get("rds4j.rpc.server.calls.rejected")
                .tags("procedure", procedure, "reason", reason)
                .counter()
                .count();
    }
}
