package io.rds4j.rpc.contract;

import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Servers that close in good order, on any carrier. */
public abstract class RestartContract extends HandlerContract {
    @Test
    void aClosingServerFinishesWhatHasBegunAndTheRestGoesToTheNext() throws Exception {
        RpcServer first = open(gated().maxHandlers(1), 0);
        RdsAddress server = first.address();
        RpcClient client = clientOf(server);
        CompletableFuture<Integer> begun = client.callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);
        CompletableFuture<Integer> queued = client.callAsync(server, HOLD, 2);
        CompletableFuture<ByteBuffer> bulky = client.callAsync(server, ECHO, Store.direct(200_000));

        Task closing = rig.blocked(() -> first.close(Await.TIMEOUT));
        CompletableFuture<Integer> late = client.callAsync(server, HOLD, 3);
        gate.open();
        closing.join();

        assertThat(Await.result(begun)).isEqualTo(1);
        open(Store.server().handle(HOLD, (number, caller) -> number * 100), server.port());
        assertThat(List.of(Await.result(queued), Await.result(late))).containsExactly(200, 300);
        assertThat(Await.result(bulky)).isEqualTo(Store.direct(200_000));
        assertThat(gate.arrivals()).isOne();
    }

    @Test
    void whenTheGraceRunsOutOnlyWhatHadBegunIsLost() throws Exception {
        CompletableFuture<Boolean> told = new CompletableFuture<>();
        RpcServer first = open(
                Store.server().maxHandlers(1).handle(HOLD, (number, caller) -> {
                    caller.onCancel(() -> told.complete(true));
                    return gate.handle(number, caller);
                }),
                0);
        RdsAddress server = first.address();
        RpcClient client = clientOf(server);
        CompletableFuture<Integer> begun = client.callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);
        CompletableFuture<Integer> queued = client.callAsync(server, INCREMENT, 2);
        CompletableFuture<Integer> hasty =
                client.callAsync(server, INCREMENT, 2, CallOptions.DEFAULT.withFailFast(true));

        first.close(Await.BRIEFLY);

        assertFails(Reason.LOST, true, begun);
        assertFails(Reason.UNREACHABLE, false, hasty);
        assertThat(Await.result(told)).isTrue();
        open(Store.server(), server.port());
        assertThat(Await.result(queued)).isEqualTo(3);
    }

    @Test
    void restartsUnderLoadFailNoCallAndRunNoneTwice() throws Exception {
        List<Integer> ran = Collections.synchronizedList(new ArrayList<>());
        RpcServer.Builder builder = Store.server().handle(HOLD, (number, caller) -> ran.add(number) ? number : 0);
        RpcServer running = open(builder, 0);
        RdsAddress server = running.address();
        RpcClient client = clientOf(server);
        AtomicInteger made = new AtomicInteger();
        AtomicBoolean loading = new AtomicBoolean(true);
        List<Task> callers = IntStream.range(0, 4)
                .mapToObj(i -> rig.start(() -> {
                    while (loading.get()) {
                        int number = made.incrementAndGet();
                        assertThat(client.call(server, HOLD, number)).isEqualTo(number);
                    }
                }))
                .toList();

        for (int restart = 0; restart < 5; restart++) {
            int before = ran.size();
            Await.until(
                    "calls are served",
                    () -> ran.size() > before + 20 || callers.stream().anyMatch(Task::isDone));
            running.close(Await.TIMEOUT);
            running = open(builder, server.port());
        }

        loading.set(false);
        for (Task caller : callers) {
            caller.join();
        }
        assertThat(ran).hasSize(made.get()).doesNotHaveDuplicates();
    }

    @Test
    void restartsLoseNoOneWayCallAndKeepTheirOrder() throws Exception {
        Procedure<Integer, Void> append = Store.PROGRAM.oneWay(9, Xdr.INT);
        List<Integer> ran = Collections.synchronizedList(new ArrayList<>());
        RpcServer.Builder builder = Store.server().handle(append, (number, caller) -> {
            ran.add(number);
            return null;
        });
        RpcServer running = open(builder, 0);
        RdsAddress server = running.address();
        RpcClient client = clientOf(server);
        AtomicInteger made = new AtomicInteger();
        AtomicBoolean loading = new AtomicBoolean(true);
        Task caller = rig.start(() -> {
            while (loading.get()) {
                client.call(server, append, made.getAndIncrement());
                if (made.get() % 500 == 0) {
                    assertWorks(client, server);
                }
            }
        });

        for (int restart = 0; restart < 5; restart++) {
            int before = ran.size();
            Await.until("calls are served", () -> ran.size() > before + 20 || caller.isDone());
            running.close(Await.TIMEOUT);
            running = open(builder, server.port());
        }

        loading.set(false);
        caller.join();
        assertWorks(client, server);
        assertThat(ran).isEqualTo(IntStream.range(0, made.get()).boxed().toList());
    }

    @Test
    void callsThatComeDuringTheGraceAreToldThatTheyHaveNotRun() throws Exception {
        RpcServer first = open(gated(), 0);
        RdsAddress server = first.address();
        RpcClient client = clientOf(server);
        CompletableFuture<Integer> begun = client.callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);
        Task closing = rig.blocked(() -> first.close(Await.TIMEOUT));

        CompletableFuture<Integer> ofANewClient = client().callAsync(server, INCREMENT, 1);
        CallOptions failFast = CallOptions.DEFAULT.withFailFast(true);
        assertFails(Reason.UNREACHABLE, false, client.callAsync(server, INCREMENT, 1, failFast));
        assertFails(Reason.UNREACHABLE, false, client().callAsync(server, INCREMENT, 1, failFast));
        assertFails(
                Reason.TIMEOUT,
                false,
                client.callAsync(server, INCREMENT, 1, CallOptions.DEFAULT.withTimeout(Await.BRIEFLY)));

        gate.open();
        closing.join();
        open(Store.server(), server.port());
        assertThat(List.of(Await.result(begun), Await.result(ofANewClient))).containsExactly(1, 2);
    }

    @Test
    void restartsFailNoLargeCall() throws Exception {
        RpcServer running = open(Store.server(), 0);
        RdsAddress server = running.address();
        RpcClient client = clientOf(server);
        ByteBuffer value = Store.direct(900_000);
        AtomicInteger answered = new AtomicInteger();
        AtomicBoolean loading = new AtomicBoolean(true);
        List<Task> callers = IntStream.range(0, 8)
                .mapToObj(i -> rig.start(() -> {
                    while (loading.get()) {
                        assertThat(client.call(server, ECHO, value).equals(value))
                                .isTrue();
                        answered.incrementAndGet();
                    }
                }))
                .toList();

        for (int restart = 0; restart < 4; restart++) {
            int before = answered.get();
            Await.until(
                    "calls are served",
                    () -> answered.get() > before || callers.stream().anyMatch(Task::isDone));
            running.close(Await.TIMEOUT);
            running = open(Store.server(), server.port());
        }

        loading.set(false);
        for (Task caller : callers) {
            caller.join();
        }
    }
}
