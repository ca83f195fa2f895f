package io.rds4j.rpc.rds;

import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.contract.Ends;
import io.rds4j.rpc.contract.Messages;
import io.rds4j.rpc.contract.Store;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Deadlines, headers and calls that are given up, over RDS. */
class DeadlineTest extends Ends {
    private static final CallOptions BRIEFLY = CallOptions.DEFAULT.withTimeout(Await.BRIEFLY);

    private RdsNode near;
    private CoreNode far;

    @BeforeEach
    void openNodes() throws Exception {
        near = rig.open(Rig.dialOnly());
        far = (CoreNode) rig.open(Rig.tcp());
    }

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rds(near);
    }

    @Override
    protected Carrier serverCarrier() {
        return Carrier.rds(far);
    }

    @Test
    void aCallThatArrivesAfterItsDeadlineIsNotStarted() throws Exception {
        TcpProxy proxy = rig.proxy(far);
        RdsAddress server = proxy.address().port(serve(gated()).port());
        RpcClient client = clientOf(server);
        proxy.freeze();

        assertFails(Reason.TIMEOUT, true, () -> client.call(server, HOLD, 1, BRIEFLY));
        proxy.heal();

        assertWorks(client, server);
        assertThat(gate.arrivals()).isZero();
    }

    @Test
    void aQueuedCallOfAClientThatHasDiedIsNotStartedAfterItsDeadline() throws Exception {
        CompletableFuture<Reason> rejected = new CompletableFuture<>();
        RdsAddress server = serve(gated().maxHandlers(1).intercept(new Interceptor() {
            @Override
            public Listener onCall(Call call) {
                return Listener.NONE;
            }

            @Override
            public void onRejected(Procedure<?, ?> procedure, Reason reason) {
                rejected.complete(reason);
            }
        }));
        RpcClient client = clientOf(server);
        CompletableFuture<Integer> held = client.callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);
        RawSocket dying = rig.own(new RawSocket(near, server));
        dying.send(new SessionWire.Hello(1, 2).write());
        SessionWire.Welcome welcome = SessionWire.Welcome.read(dying.receive());
        ByteBuffer call = ByteBuffer.allocate(200);
        new SessionWire.Prefix(1, 0, false, welcome.token(), 1, welcome.clock() + Await.BRIEFLY.toNanos(), Map.of())
                .write(call, 5);

        dying.send(call.put(Messages.bytesOf(Messages.inline(5, 1), Messages.call(5, HOLD, 2)))
                .flip());

        assertThat(Notice.of(dying.receive())).isEqualTo(Notice.NOT_RUN);
        assertThat(Await.result(rejected)).isEqualTo(Reason.TIMEOUT);
        gate.open();
        Await.result(held);
        assertThat(gate.arrivals()).isOne();
    }

    @Test
    void aDeadlineIsNeverLaterOnTheServersClockWhateverItsOriginAndDrift() {
        long heardAt = 1_000;
        ServerSession session = new ServerSession(1, Long.MAX_VALUE - 5, heardAt);
        long hour = Duration.ofHours(1).toNanos();
        long slowestClock = Long.MAX_VALUE - 5 + hour - hour / 1100;

        assertThat(slowestClock - session.toServer(heardAt + hour)).isBetween(0L, hour / 1000);
        // An answer that was read a second late does not replace a better one.
        ServerSession late = new ServerSession(1, session.clock() + 1_000, heardAt + 1_000_000_000);
        assertThat(session.update(late).toServer(hour) - late.toServer(hour)).isGreaterThan(990_000_000);
    }

    @Test
    void aCallThatIsGivenUpInTheSocketIsWithdrawn() throws Exception {
        TcpProxy proxy = rig.proxy(far);
        RdsAddress server = proxy.address().port(serve(gated()).port());
        RpcClient client = clientOf(server);
        proxy.refuse();
        Await.until(
                "the link is gone", () -> near.peers().stream().noneMatch(peer -> peer.state() == PeerStatus.State.UP));

        CompletableFuture<Integer> before = client.callAsync(server, INCREMENT, 1);
        assertThat(client.callAsync(server, HOLD, 1).cancel(false)).isTrue();
        assertFails(Reason.TIMEOUT, false, () -> client.call(server, HOLD, 2, BRIEFLY));
        Task interrupted =
                rig.blocked(() -> assertFails(Reason.INTERRUPTED, false, () -> client.call(server, HOLD, 3)));
        interrupted.interrupt();
        interrupted.join();
        CompletableFuture<Integer> after = client.callAsync(server, INCREMENT, 2);
        proxy.heal();

        assertThat(List.of(Await.result(before), Await.result(after))).containsExactly(2, 3);
        assertThat(gate.arrivals()).isZero();
    }

    @Test
    void aHandlerHasTheHeadersAndTheDeadlineAndHearsWhenItPasses() throws Exception {
        CompletableFuture<Caller> seen = new CompletableFuture<>();
        CompletableFuture<Duration> told = new CompletableFuture<>();
        RdsAddress server = serve(Store.server().handleAsync(HOLD, (number, caller) -> {
            caller.onCancel(() -> told.complete(caller.timeLeft().orElseThrow()));
            seen.complete(caller);
            return new CompletableFuture<>();
        }));
        RpcClient client = client(RpcClient.builder().intercept(call -> {
            call.putHeader("trace", "7");
            return Interceptor.Listener.NONE;
        }));
        String longest = "ü".repeat(4090);
        CallOptions options =
                CallOptions.DEFAULT.withTimeout(Duration.ofHours(1)).withHeader("tenant", longest);

        CompletableFuture<Integer> call = client.callAsync(server, HOLD, 1, options);

        Caller caller = Await.result(seen);
        assertThat(caller.headers()).containsExactly(Map.entry("tenant", longest), Map.entry("trace", "7"));
        assertThat(caller.timeLeft().orElseThrow()).isBetween(Duration.ofMinutes(58), Duration.ofHours(1));
        assertThat(told).isNotDone();
        call.cancel(false);
        assertThat(Await.result(told)).isPositive();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> options.withHeader("one", "more"))
                .withMessageContaining("8192 bytes");
        try (RpcClient tcp = RpcClient.open(Carrier.tcp())) {
            assertThat(assertFails(Reason.BAD_CALL, false, tcp.callAsync(server, HOLD, 1, options)))
                    .hasMessageContaining("headers");
        }
    }

    @Test
    void aCallWaitsForANodeThatIsDownUnlessItFailsFast() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient patient = clientOf(server);
        RpcClient hasty = client(RpcClient.builder().timeout(Duration.ofDays(1)).failFast(true));
        CompletableFuture<Integer> inFlight = hasty.callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);

        far.kill();

        assertFails(Reason.LOST, true, inFlight);
        assertFails(Reason.UNREACHABLE, false, hasty.callAsync(server, INCREMENT, 1));
        CompletableFuture<Integer> waiting = patient.callAsync(server, INCREMENT, 1);
        far = (CoreNode) rig.open(Rig.tcp(server.node().toString()));
        open(Store.server(), server.port());
        assertThat(Await.result(waiting)).isEqualTo(2);
        assertWorks(hasty, server);
    }

    @Test
    void aCallThatFailsFastDoesNotWaitForANodeThatWasNeverReached() throws Exception {
        RdsAddress nobody = far.address().port(4000);
        far.close();

        assertFails(
                Reason.UNREACHABLE,
                false,
                client().callAsync(
                                nobody,
                                INCREMENT,
                                1,
                                CallOptions.DEFAULT
                                        .withTimeout(Duration.ofDays(1))
                                        .withFailFast(true)));
    }

    @Test
    void closingANodeEndsTheCallsAndTheThreadsOfWhatWasOpenedOnIt() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        RdsAddress server = serve(gated());
        RpcClient idle = clientOf(server);
        Await.result(idle.callAsync(server, INCREMENT, 1));
        CompletableFuture<Integer> call =
                client().callAsync(server, HOLD, 1, CallOptions.DEFAULT.withTimeout(Duration.ofDays(1)));
        gate.awaitArrivals(1);

        far.close();
        assertFails(Reason.LOST, true, call);
        near.close();

        Await.until(
                "their threads have ended",
                () -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().startsWith("rds4j-rpc") && !before.contains(thread)));
        assertFails(Reason.CLOSED, false, () -> idle.call(server, INCREMENT, 1));
    }

    @Test
    void aHandlerDoesNotStartIfItsDeadlinePassedInAnInterceptor() throws Exception {
        CompletableFuture<RpcException> ended = new CompletableFuture<>();
        RdsAddress server = serve(gated().intercept(call -> {
            if (!call.procedure().equals(HOLD)) {
                return Interceptor.Listener.NONE;
            }
            CompletableFuture<Boolean> late = new CompletableFuture<>();
            call.caller().orElseThrow().onCancel(() -> late.complete(true));
            late.join();
            return (result, failure) -> ended.complete(failure);
        }));
        gate.open();

        assertFails(Reason.TIMEOUT, true, clientOf(server).callAsync(server, HOLD, 1, BRIEFLY));

        assertThat(Await.result(ended)).isNotNull();
        assertThat(gate.arrivals()).isZero();
    }
}
