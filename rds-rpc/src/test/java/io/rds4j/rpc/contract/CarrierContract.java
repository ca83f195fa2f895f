package io.rds4j.rpc.contract;

import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.RpcServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The contract of every carrier. It adds the calls that fail or are given up to those that get replies. */
public abstract class CarrierContract extends RestartContract {
    static final CallOptions BRIEFLY = CallOptions.DEFAULT.withTimeout(Await.BRIEFLY);

    @Test
    void aDeadlineEndsACallAndItsLateReplyIsIgnored() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient client = clientOf(server);
        CompletableFuture<Integer> patient = client.callAsync(server, HOLD, 1);
        assertFails(Reason.TIMEOUT, true, () -> client.call(server, HOLD, 2, BRIEFLY));
        assertFails(Reason.TIMEOUT, true, client.callAsync(server, HOLD, 3, BRIEFLY));
        CallOptions passed = CallOptions.DEFAULT.withTimeout(Duration.ZERO);
        assertFails(Reason.TIMEOUT, false, () -> client.call(server, HOLD, 4, passed));
        gate.open();
        assertThat(Await.result(patient)).isEqualTo(1);
        assertWorks(client, server);
    }

    @Test
    void anInterruptEndsOnlyItsOwnCall() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient client = clientOf(server);
        Task interrupted = rig.start(() -> assertFails(Reason.INTERRUPTED, true, () -> client.call(server, HOLD, 1)));
        gate.awaitArrivals(1);
        Task other = rig.start(() -> assertThat(client.call(server, HOLD, 2)).isEqualTo(2));
        gate.awaitArrivals(2);
        interrupted.interrupt();
        interrupted.join();
        assertThat(interrupted.endedInterrupted()).isTrue();
        Thread.currentThread().interrupt();
        assertFails(Reason.INTERRUPTED, false, () -> client.call(server, HOLD, 3));
        assertThat(Thread.interrupted()).isTrue();
        gate.open();
        other.join();
    }

    @Test
    void cancelledCallsThatAreNeverAnsweredDoNotUseUpTheWindow() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient client = clientOf(server);
        List<CompletableFuture<Integer>> held = new ArrayList<>();
        for (int i = 0; i < 32; i++) {
            held.add(client.callAsync(server, HOLD, i));
        }
        gate.awaitArrivals(32);
        held.forEach(call -> assertThat(call.cancel(false)).isTrue());
        assertWorks(client, server);
    }

    @Test
    void closingAClientFailsItsCalls() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient client = clientOf(server);
        Task blocked = rig.start(() -> assertFails(Reason.CLOSED, true, () -> client.call(server, HOLD, 1)));
        gate.awaitArrivals(1);
        CompletableFuture<Integer> future = client.callAsync(server, HOLD, 2);
        client.close();
        blocked.join();
        assertFails(Reason.CLOSED, true, future);
        assertFails(Reason.CLOSED, false, client.callAsync(server, INCREMENT, 1));
    }

    @Test
    void aPortWithNoServerIsUnreachableUntilItHasOne() throws Exception {
        RpcServer gone = open(Store.server(), 0);
        gone.close();
        RpcClient client = client();
        assertFails(Reason.UNREACHABLE, false, () -> client.call(gone.address(), INCREMENT, 1));
        assertWorks(client, open(Store.server(), gone.address().port()).address());
    }

    @Test
    void aRestartLosesCallsButIdempotentOnesAreSentAgain() throws Exception {
        RpcServer first = open(gated(), 0);
        RdsAddress server = first.address();
        RpcClient client = clientOf(server);
        CompletableFuture<Integer> once = client.callAsync(server, HOLD, 1);
        CompletableFuture<Integer> again = client.callAsync(server, HOLD.idempotent(), 2);
        gate.awaitArrivals(2);
        abort(first);
        assertFails(Reason.LOST, true, once);
        open(Store.server().handle(HOLD, (number, caller) -> number * 100), server.port());
        assertThat(Await.result(again)).isEqualTo(200);
        assertWorks(client, server);
    }

    @Test
    void aClosingServerAnswersTheCallsThatItHas() throws Exception {
        RpcServer server = open(gated(), 0);
        CompletableFuture<Integer> call = client().callAsync(server.address(), HOLD, 1);
        gate.awaitArrivals(1);
        Task closing = rig.blocked(server::close);
        gate.open();
        closing.join();
        assertThat(Await.result(call)).isEqualTo(1);
    }

    @Test
    void aClientKeepsToItsLimits() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient client = client(RpcClient.builder().maxCalls(1).maxMessageBytes(100_000));
        assertThat(assertFails(Reason.BAD_CALL, false, client.callAsync(server, ECHO, Store.direct(100_000))))
                .hasMessageContaining("maxMessageBytes");
        CompletableFuture<Integer> held = client.callAsync(server, HOLD, 1);
        assertFails(Reason.BUSY, false, client.callAsync(server, INCREMENT, 1));
        gate.open();
        Await.result(held);
        assertWorks(client, server);
    }

    @Test
    void oneClientCannotTakeEveryHandler() throws Exception {
        RdsAddress server = serve(gated().maxHandlers(4));
        RpcClient greedy = clientOf(server);
        List<CompletableFuture<Integer>> held = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            held.add(greedy.callAsync(server, HOLD, i));
        }
        gate.awaitArrivals(3);
        assertWorks(client(), server);
        assertThat(gate.arrivals()).isEqualTo(3);
        gate.open();
        for (int i = 0; i < held.size(); i++) {
            assertThat(Await.result(held.get(i))).isEqualTo(i);
        }
    }
}
