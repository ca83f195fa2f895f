package io.rds4j.rpc.rds;

import static io.rds4j.rpc.contract.Messages.bytesOf;
import static io.rds4j.rpc.contract.Messages.call;
import static io.rds4j.rpc.contract.Messages.inline;
import static io.rds4j.rpc.contract.Messages.success;
import static io.rds4j.rpc.contract.Messages.words;
import static io.rds4j.rpc.contract.Messages.wordsOf;
import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static io.rds4j.rpc.contract.Store.PUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsStatistics;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.contract.Nodes;
import io.rds4j.rpc.contract.RawPeer;
import io.rds4j.rpc.contract.Store;
import io.rds4j.rpc.contract.WireContract;
import io.rds4j.rpc.xdr.DeferredBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Bad peers and broken links, over RDS sockets. */
class RdsFaultTest extends WireContract {
    @RegisterExtension
    static final Nodes NODES = Nodes.tcp();

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rds(NODES.near());
    }

    @Override
    protected Carrier serverCarrier() {
        return Carrier.rds(NODES.far());
    }

    @Override
    protected RawSocket rawClient(RdsAddress server) throws IOException {
        return new RawSocket(NODES.near(), server);
    }

    @Override
    protected RawSocket rawServer() throws IOException {
        return new RawSocket(NODES.far(), null);
    }

    @Override
    protected int credits() {
        return 128;
    }

    @Override
    protected long rdmaTraces(RawPeer client) {
        return operations();
    }

    private static long operations() {
        RdsStatistics statistics = NODES.far().statistics();
        return statistics.get(Counter.RDMA_SUCCEEDED) + statistics.get(Counter.RDMA_FAILED);
    }

    @Test
    void aHandleThatDoesNotExistIsAChunkError() throws Exception {
        RawSocket client = rig.own(rawClient(serve(Store.server())));
        long traces = rdmaTraces(client);
        client.send(bytesOf(words(9, 1, 1, 0, 1, 44, 0x1234, 8, 0, 0, 0, 0, 0), call(9, ECHO, 8)));
        assertThat(wordsOf(client.receive())).containsExactly(9, 1, 128, 4, 2);
        assertThat(rdmaTraces(client)).isEqualTo(traces + 1);
        assertServes(client);
    }

    @Test
    void onlyTheServerCanAnswerACall() throws Exception {
        RawSocket server = rig.own(rawServer());
        CompletableFuture<Integer> call = client().callAsync(server.address(), INCREMENT, 1);
        int xid = server.receive().getInt();
        RawSocket outsider = rig.own(new RawSocket(NODES.far(), server.peer));
        outsider.send(bytesOf(inline(xid, 1), success(xid, 666)));
        outsider.send(Notice.UNKNOWN.about(xid, 1));
        outsider.socket.drain(Await.TIMEOUT);
        server.send(bytesOf(inline(xid, 1), success(xid, 2)));
        assertThat(Await.result(call)).isEqualTo(2);
    }

    @Test
    void aProbeIsAnsweredOnlyForACallThatTheServerDoesNotHave() throws Exception {
        RawSocket client = rig.own(rawClient(serve(gated())));
        client.send(bytesOf(inline(8, 1), call(8, HOLD, 1)));
        client.send(bytesOf(words(8, 1, 1)));
        client.send(bytesOf(words(9, 1, 7)));
        assertThat(wordsOf(client.receive())).containsExactly(9, 2, 7);
    }

    @Test
    void aLateAnswerToAnEarlierProbeDoesNotLoseTheRepeat() throws Exception {
        RawSocket server = rig.own(rawServer());
        RpcClient client = client();
        CompletableFuture<Integer> call =
                client.callAsync(server.address(), PUT.idempotent(), DeferredBytes.of(Store.direct(70_000)));
        int xid = server.receive().getInt();
        ByteBuffer unknown = server.receiveAny().putInt(4, 2);
        server.send(unknown.duplicate());
        Segment repeat = TransportHeader.read(server.receive()).reads().get(0).segment();
        server.send(unknown);

        // Once a later reply has been received, so has the notice.
        CompletableFuture<Integer> later = client.callAsync(server.address(), INCREMENT, 0);
        int laterXid = server.receive().getInt();
        server.send(bytesOf(inline(laterXid, 1), success(laterXid, 1)));
        Await.result(later);
        assertThat(server.reaches(repeat, true)).isTrue();
        server.send(bytesOf(inline(xid, 1), success(xid, 2)));
        assertThat(Await.result(call)).isEqualTo(2);
    }

    @Test
    void aCancelledCallSendsANoticeAndRevokesItsHandlesEvenIfTheServerIgnoresIt() throws Exception {
        RawSocket server = rig.own(rawServer());
        CompletableFuture<?> call = client().callAsync(server.address(), ECHO, Store.direct(70_000));
        TransportHeader offer = TransportHeader.read(server.receive());
        assertThat(call.cancel(false)).isTrue();
        ByteBuffer notice;
        do {
            notice = server.receiveAny();
        } while (Notice.of(notice) == Notice.PROBE);
        assertThat(wordsOf(notice)).containsExactly(offer.xid(), 4, 0);
        assertThat(server.reaches(offer.reads().get(0).segment(), true)).isFalse();
    }

    @Test
    void aServerUsesNoCookieOfACallThatWasCancelled() throws Exception {
        Procedure<DeferredBytes, ByteBuffer> swap = PROGRAM.procedure(9, PUT.arguments(), ECHO.result());
        RdsAddress server =
                serve(Store.server().maxHandlers(1).maxMessageBytes(100_000).handle(swap, (bytes, caller) -> {
                    gate.handle(0, caller);
                    return Store.direct(70_000);
                }));
        RpcClient client = client();
        CompletableFuture<?> running = client.callAsync(server, swap, DeferredBytes.of(Store.direct(70_000)));
        gate.awaitArrivals(1);
        CompletableFuture<?> waiting = client.callAsync(server, ECHO, Store.direct(70_000));
        long traces = operations();
        assertThat(List.of(running.cancel(false), waiting.cancel(false))).containsOnly(true);
        catchUp(client, server);
        gate.open();
        assertWorks(client, server);
        assertThat(operations()).isEqualTo(traces);
    }

    @Test
    void brokenLinksLoseNoCallAndRunNoneTwice() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        Procedure<ByteBuffer, ByteBuffer> counted = PROGRAM.procedure(9, ECHO.arguments(), ECHO.result());
        RdsAddress server = serve(Store.server().handle(counted, (bytes, caller) -> {
            if (runs.incrementAndGet() % 10 == 1) {
                NODES.far().resetConnections();
            }
            return bytes;
        }));
        RpcClient client = client();
        List<CompletableFuture<ByteBuffer>> calls = IntStream.range(0, 30)
                .mapToObj(i -> client.callAsync(server, counted, Store.direct(100_000 + i)))
                .toList();
        for (int i = 0; i < calls.size(); i++) {
            assertThat(Await.result(calls.get(i))).isEqualTo(ByteBuffer.wrap(Store.bytes(100_000 + i)));
        }
        assertThat(runs).hasValue(calls.size());
    }

    @Test
    void aQuickHandlerThatBlocksOnTheReadersThreadHoldsUpNoOtherCall() throws Exception {
        AtomicReference<String> blocked = new AtomicReference<>();
        RdsAddress server = serve(Store.server().handle(HOLD, (number, caller) -> {
            String thread = Thread.currentThread().getName();
            return thread.equals("rds4j-rpc-reader") && blocked.compareAndSet(null, thread)
                    ? gate.handle(1, caller)
                    : 0;
        }));
        RpcClient client = client();
        Task repeating = rig.start(() -> Await.until("a call has blocked", () -> client.call(server, HOLD, 0) == 1));
        gate.awaitArrivals(1);
        assertWorks(client, server);
        gate.open();
        repeating.join();
    }

    @Test
    void aServerAtItsLimitSaysThatItIsBusy() throws Exception {
        RdsAddress server = serve(gated().maxCalls(1));
        RpcClient client = client();
        CompletableFuture<Integer> held = client.callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);
        assertFails(Reason.BUSY, false, () -> client.call(server, INCREMENT, 1));
        gate.open();
        assertThat(Await.result(held)).isEqualTo(1);
    }

    @Test
    void aClientThatDoesNotReadHoldsNoHandlerAndGetsItsRepliesLater() throws Exception {
        RdsAddress server = serve(Store.server().maxHandlers(1));
        RawSocket deaf = rig.own(rawClient(server));
        deaf.socket.setReceiveLimit(1);
        deaf.send(bytesOf(inline(0, 1), call(0, INCREMENT, 0)));
        awaitCongestion(NODES.far(), deaf.address());
        for (int xid = 1; xid < 10; xid++) {
            deaf.send(bytesOf(inline(xid, 1), call(xid, INCREMENT, xid)));
        }
        assertWorks(client(), server);
        deaf.socket.setReceiveLimit(1 << 20);
        List<Integer> answered = new ArrayList<>();
        while (answered.size() < 10) {
            answered.add(deaf.receive().getInt());
        }
        assertThat(answered).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    }

    @Test
    void callsWaitWhileTheServerIsCongested() throws Exception {
        RawSocket server = rig.own(rawServer());
        server.socket.setReceiveLimit(1);
        RpcClient client = client();
        CompletableFuture<Integer> first = client.callAsync(server.address(), INCREMENT, 0);
        awaitCongestion(NODES.near(), server.address());
        CompletableFuture<Integer> second = client.callAsync(server.address(), INCREMENT, 0);
        for (int i = 1; i <= 2; i++) {
            int xid = server.receive().getInt();
            server.send(bytesOf(inline(xid, 1), success(xid, i)));
        }
        assertThat(List.of(Await.result(first), Await.result(second))).containsExactly(1, 2);
    }

    /** Returns once a node knows that a raw peer's port is congested. */
    private static void awaitCongestion(RdsNode sender, RdsAddress port) throws Exception {
        try (RawSocket probe = new RawSocket(sender, port)) {
            Await.until(
                    "it is congested",
                    () -> probe.socket.trySend(Notice.PROBE.about(0, 1), port) == SendStatus.CONGESTED);
        }
    }

    @Test
    void aClientWhoseNodeClosesFailsItsCallsAndHoldsNoHandlerForLong() throws Exception {
        RdsAddress server = serve(Store.server()
                .maxHandlers(1)
                .transferTimeout(Await.BRIEFLY)
                .handle(PUT, (bytes, caller) -> gate.handle(0, caller) + bytes.read(ByteBuffer.allocate(70_000))));
        RdsNode node = rig.open(Rig.tcp());
        RpcClient client = own(RpcClient.open(Carrier.rds(node)));
        CompletableFuture<Integer> call = client.callAsync(server, PUT, DeferredBytes.of(Store.direct(70_000)));
        gate.awaitArrivals(1);
        node.close(Duration.ZERO);
        assertFails(Reason.CLOSED, true, call);
        assertFails(Reason.CLOSED, false, () -> client.call(server, INCREMENT, 1));
        gate.open();
        assertWorks(client(), server);
    }

    @Test
    void callsThatWereGivenUpNeverReachANodeThatWasDown() throws Exception {
        RdsNode down = rig.build(Rig.tcp());
        RawSocket raw = rig.own(new RawSocket(down, null));
        RdsAddress server = raw.address();
        RpcClient client = client();
        for (int i = 0; i < 1000; i++) {
            assertThat(client.callAsync(server, HOLD, i).cancel(false)).isTrue();
        }
        CompletableFuture<Integer> patient = client.callAsync(server, HOLD, 0);
        down.start();
        int xid = raw.receive().getInt();
        raw.send(bytesOf(inline(xid, 1), success(xid, 7)));
        assertThat(Await.result(patient)).isEqualTo(7);
    }

    @Test
    void aCallToARestartedNodeIsLostAndTheNextOneWorks() throws Exception {
        RdsNode first = rig.open(Rig.tcp());
        RdsAddress server = own(gated().open(Carrier.rds(first), 4000)).address();
        RpcClient client = own(RpcClient.open(Carrier.rds(rig.open(Rig.dialOnly()))));
        CompletableFuture<Integer> call = client.callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);
        first.close(Duration.ZERO);
        RdsNode second = rig.build(Rig.tcp(first.address().toString()));
        own(Store.server().open(Carrier.rds(second), 4000));
        second.start();
        assertFails(Reason.LOST, true, call);
        assertWorks(client, server);
    }

    @Test
    void aServerThatClosesWithNoticesUnreadWarnsOfNoLoss() throws Exception {
        try (ErrorOutput errors = new ErrorOutput()) {
            for (int round = 0; round < 20; round++) {
                RpcServer server = open(Store.server(), 0);
                try (RdsSocket client = NODES.far().bind(0)) {
                    for (int xid = 0; xid < 2000; xid++) {
                        client.send(Notice.CANCELLED.about(xid, Notice.NO_ATTEMPT), server.address());
                    }
                    server.close();
                }
            }
            assertThat(errors.text()).doesNotContain("not read");
        }
    }
}
