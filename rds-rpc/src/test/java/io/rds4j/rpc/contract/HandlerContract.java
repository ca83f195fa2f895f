package io.rds4j.rpc.contract;

import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static io.rds4j.rpc.contract.Store.MOST_BYTES;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RefusedException;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.PooledBytes;
import io.rds4j.rpc.xdr.Xdr;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What handlers and interceptors can do, on any carrier. */
public abstract class HandlerContract extends OwnershipContract {
    private static final Procedure<Integer, Integer> RELAY = PROGRAM.procedure(9, Xdr.INT, Xdr.INT);

    /** The ways in which a handler waits for a call of its own. */
    enum Wait {
        CALL,
        JOIN,
        JOIN_OF_ALL
    }

    @Test
    void callsThatAwaitTheirStagesHoldNoHandler() throws Exception {
        List<Runnable> finishers = new CopyOnWriteArrayList<>();
        RdsAddress server = serve(Store.server().maxHandlers(1).handleAsync(HOLD, (number, caller) -> {
            CompletableFuture<Integer> result = new CompletableFuture<>();
            finishers.add(() -> result.complete(-number));
            return result;
        }));
        RpcClient client = clientOf(server);
        List<CompletableFuture<Integer>> calls = IntStream.range(0, pendingCalls())
                .mapToObj(i -> client.callAsync(server, HOLD, i))
                .toList();
        Await.until("all have begun", () -> finishers.size() == calls.size());

        assertWorks(client, server);

        finishers.forEach(Runnable::run);
        for (int i = 0; i < calls.size(); i++) {
            assertThat(Await.result(calls.get(i))).isEqualTo(-i);
        }
    }

    /** Returns a number of calls that is above the window, on a carrier whose begun calls leave it. */
    protected int pendingCalls() {
        return 600;
    }

    @Test
    void aStageMayGiveALongResultAndItsPooledArgumentsLastUntilThen() throws Exception {
        Procedure<PooledBytes, ByteBuffer> later = PROGRAM.procedure(9, Xdr.pooled(MOST_BYTES), Xdr.bulk(MOST_BYTES));
        RdsAddress server = serve(Store.server()
                .handleAsync(
                        later,
                        (bytes, caller) -> CompletableFuture.supplyAsync(() -> {
                            gate.handle(0, caller);
                            ByteBuffer copy = ByteBuffer.allocate(bytes.length());
                            bytes.copyTo(0, copy);
                            return copy.flip();
                        })));

        CompletableFuture<ByteBuffer> call =
                client().callAsync(server, later, PooledBytes.of(Store.direct(MOST_BYTES)));
        gate.awaitArrivals(1);
        gate.open();

        assertThat(Await.result(call)).isEqualTo(Store.direct(MOST_BYTES));
    }

    @Test
    void aRefusalReachesTheCallerAsTextAndSaysThatNothingRan() throws Exception {
        RefusedException refusal = new RefusedException(-7, "not\nprimary\u001b" + "é".repeat(1000));
        RdsAddress server = serve(Store.server()
                .handle(HOLD, (number, caller) -> {
                    throw refusal;
                })
                .handleAsync(
                        RELAY,
                        (number, caller) -> CompletableFuture.completedFuture(number)
                                .thenApplyAsync(same -> {
                                    throw number == 0 ? refusal : new IllegalStateException("as the test asks");
                                })));
        RpcClient client = client();

        for (Procedure<Integer, Integer> procedure : List.of(HOLD, RELAY)) {
            RefusedException got = assertFails(Reason.REFUSED, false, () -> client.call(server, procedure, 0))
                    .refusal()
                    .orElseThrow();
            assertThat(got.code()).isEqualTo(-7);
            assertThat(got).hasMessage("not?primary?" + "é".repeat(188));
        }
        assertThat(assertFails(Reason.SYSTEM_ERROR, true, () -> client.call(server, RELAY, 1))
                        .refusal())
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void handlersThatWaitForCallsOfTheirOwnDoNotUseUpTheServer(Wait wait) throws Exception {
        RdsAddress backend = serve(gated());
        RpcClient out = clientOf(backend);
        RdsAddress server = serve(Store.server().maxHandlers(1).handle(RELAY, (number, caller) -> switch (wait) {
            case CALL -> out.call(backend, HOLD, number);
            case JOIN -> out.callAsync(backend, HOLD, number).join();
            case JOIN_OF_ALL ->
                CompletableFuture.allOf(out.callAsync(backend, HOLD, number))
                        .thenApply(done -> number)
                        .join();
        }));
        RpcClient client = clientOf(server);
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 8)
                .mapToObj(i -> client.callAsync(server, RELAY, i))
                .toList();
        gate.awaitArrivals(8);

        assertWorks(client, server);

        gate.open();
        for (int i = 0; i < calls.size(); i++) {
            assertThat(Await.result(calls.get(i))).isEqualTo(i);
        }
    }

    @Test
    @Tag("manyThreads")
    void aHandlerCanCallOverTheClientWhoseWindowIsFullOfCallsToIt() throws Exception {
        RpcClient client = client();
        AtomicReference<RdsAddress> self = new AtomicReference<>();
        self.set(serve(Store.server()
                .maxHandlers(2)
                .handle(RELAY, (number, caller) -> client.call(self.get(), INCREMENT, number))));

        List<CompletableFuture<Integer>> calls = IntStream.range(0, 600)
                .mapToObj(i -> client.callAsync(self.get(), RELAY, i))
                .toList();

        for (int i = 0; i < calls.size(); i++) {
            assertThat(Await.result(calls.get(i))).isEqualTo(i + 1);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("manyThreads")
    void serversThatCallEachOtherTwoLevelsDeepDoNotDeadlock(boolean afterAOneWayCall) throws Exception {
        Procedure<Integer, Void> note = PROGRAM.oneWay(10, Xdr.INT);
        List<RdsAddress> servers = new CopyOnWriteArrayList<>();
        List<RpcClient> clients = List.of(client(), client());
        for (int i = 0; i < 2; i++) {
            int self = i;
            servers.add(serve(Store.server()
                    .handle(note, (number, caller) -> null)
                    .handle(
                            RELAY,
                            (hops, caller) -> hops == 0
                                    ? 0
                                    : 1 + clients.get(self).call(servers.get(1 - self), RELAY, hops - 1))));
        }
        for (int i = 0; i < 2 && afterAOneWayCall; i++) {
            clients.get(i).call(servers.get(1 - i), note, 0);
            assertWorks(clients.get(i), servers.get(1 - i));
        }

        List<CompletableFuture<Integer>> calls = IntStream.range(0, 2 * pendingCalls() + 100)
                .mapToObj(i -> clients.get(i % 2).callAsync(servers.get(1 - i % 2), RELAY, 2))
                .toList();

        for (CompletableFuture<Integer> call : calls) {
            assertThat(Await.result(call)).isEqualTo(2);
        }
    }

    @Test
    void aClientsFirstCallIsCancelledLikeAnyOtherThoughItHasNoResult() throws Exception {
        Procedure<Integer, Void> poll = PROGRAM.procedure(9, Xdr.INT, Xdr.VOID);
        CompletableFuture<Caller> begun = new CompletableFuture<>();
        RdsAddress server = serve(Store.server().handleAsync(poll, (number, caller) -> {
            begun.complete(caller);
            return new CompletableFuture<>();
        }));
        RpcClient client = client();
        assertThat(client.callAsync(server, poll, 1)).isNotDone();
        Caller caller = Await.result(begun);

        client.close();

        Await.until("it is cancelled", caller::isCancelled);
    }

    @Test
    void aResultAboveALimitNamesIt() throws Exception {
        Procedure<Integer, ByteBuffer> get = PROGRAM.procedure(9, Xdr.INT, Xdr.bulk(500_000));
        RdsAddress server = serve(
                Store.server().maxMessageBytes(400_000).handle(get, (length, caller) -> ByteBuffer.allocate(length)));
        RpcClient client = client(RpcClient.builder().maxMessageBytes(100_000));

        assertThat(assertFails(Reason.SYSTEM_ERROR, true, client.callAsync(server, get, 500_001)))
                .hasMessageContaining("limit of 500000");
        assertThat(assertFails(Reason.SYSTEM_ERROR, true, client.callAsync(server, get, 400_001)))
                .hasMessageContainingAll("400000", "server's maxMessageBytes");
        for (int length : new int[] {100_001, 300_000}) {
            assertThat(client.callAsync(server, get, length))
                    .failsWithin(Await.TIMEOUT)
                    .withThrowableThat()
                    .withMessageContaining("client's maxMessageBytes of 100000");
        }
        assertThat(client.call(server, get, 90_000).remaining()).isEqualTo(90_000);
    }

    @Test
    void interceptorsNestAroundACallAtBothEnds() throws Exception {
        List<String> events = new CopyOnWriteArrayList<>();
        RdsAddress server = serve(Store.server().intercept(noting("c", events)).intercept(noting("d", events)));
        RpcClient client =
                client(RpcClient.builder().intercept(noting("a", events)).intercept(noting("b", events)));
        List<String> expected =
                List.of("a 41", "b 41", "c 41", "d 41", "d returned", "c returned", "d 42", "c 42", "b 42", "a 42");

        assertWorks(client, server);
        assertThat(events).isEqualTo(expected);

        events.clear();
        Await.result(client.callAsync(server, INCREMENT, 41));
        assertThat(events).isEqualTo(expected);

        events.clear();
        assertFails(Reason.PROCEDURE_UNAVAILABLE, false, client.callAsync(server, HOLD, 1));
        assertThat(events)
                .containsExactly(
                        "a 1",
                        "b 1",
                        "c rejected PROCEDURE_UNAVAILABLE",
                        "d rejected PROCEDURE_UNAVAILABLE",
                        "b PROCEDURE_UNAVAILABLE",
                        "a PROCEDURE_UNAVAILABLE");
    }

    @Test
    void anInterceptorCanRefuseAndOneWhoseListenerThrowsChangesNothing() throws Exception {
        List<String> events = new CopyOnWriteArrayList<>();
        Interceptor picky = call -> {
            if (call.arguments().equals(0)) {
                throw new RefusedException(3, "zero");
            }
            return (result, failure) -> {
                throw new IllegalStateException("as the test asks");
            };
        };
        RdsAddress server = serve(gated().intercept(noting("s", events)).intercept(picky));

        assertFails(Reason.REFUSED, false, client().callAsync(server, HOLD, 0));
        assertFails(
                Reason.REFUSED,
                false,
                client(RpcClient.builder().intercept(picky)).callAsync(server, HOLD, 0));

        assertThat(events).containsExactly("s 0", "s returned", "s REFUSED");
        assertThat(gate.arrivals()).isZero();
        assertWorks(client(RpcClient.builder().intercept(picky)), server);
    }

    @Test
    void aHandlerHearsThatItsClientHasClosedAndItsStageIsNoLongerAwaited() throws Exception {
        CompletableFuture<Caller> begun = new CompletableFuture<>();
        CompletableFuture<Boolean> told = new CompletableFuture<>();
        RpcServer server = open(
                Store.server().handleAsync(HOLD, (number, caller) -> {
                    caller.onCancel(() -> told.complete(caller.isCancelled()));
                    begun.complete(caller);
                    return new CompletableFuture<>();
                }),
                0);
        RpcClient client = clientOf(server.address());
        CompletableFuture<Integer> call = client.callAsync(server.address(), HOLD, 1);
        assertThat(Await.result(begun).isCancelled()).isFalse();

        client.close();

        assertFails(Reason.CLOSED, true, call);
        assertThat(Await.result(told)).isTrue();
        rig.start(() -> server.close(Duration.ofDays(1))).join();
    }

    private static Interceptor noting(String name, List<String> events) {
        return new Interceptor() {
            @Override
            public Listener onCall(Call call) {
                events.add(name + " " + call.arguments());
                return new Listener() {
                    @Override
                    public void onHandlerReturned() {
                        events.add(name + " returned");
                    }

                    @Override
                    public void onEnded(Object result, RpcException failure) {
                        events.add(name + " " + (failure == null ? result : failure.reason()));
                    }
                };
            }

            @Override
            public void onRejected(Procedure<?, ?> procedure, Reason reason) {
                events.add(name + " rejected " + reason);
            }
        };
    }
}
