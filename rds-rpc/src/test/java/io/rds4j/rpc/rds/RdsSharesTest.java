package io.rds4j.rpc.rds;

import static io.rds4j.rpc.contract.Messages.bytesOf;
import static io.rds4j.rpc.contract.Messages.call;
import static io.rds4j.rpc.contract.Messages.words;
import static io.rds4j.rpc.contract.Messages.wordsOf;
import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.contract.Ends;
import io.rds4j.rpc.contract.Nodes;
import io.rds4j.rpc.contract.Store;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.xdr.PooledBytes;
import io.rds4j.rpc.xdr.Xdr;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One peer cannot take what a client or a server has for all. */
class RdsSharesTest extends Ends {
    @RegisterExtension
    static final Nodes NODES = Nodes.tcp();

    private static final Procedure<Integer, byte[]> ROOMY = PROGRAM.procedure(9, Xdr.INT, Xdr.opaque(16 << 20));

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rds(NODES.near());
    }

    @Override
    protected Carrier serverCarrier() {
        return Carrier.rds(NODES.far());
    }

    @Test
    void aResultTakesMemoryByItsSizeAndNotByItsLimit() throws Exception {
        RdsAddress server =
                serve(Store.server().handle(ROOMY, (length, caller) -> new byte[gate.handle(length, caller)]));
        RpcClient client = client();
        List<CompletableFuture<byte[]>> calls = IntStream.range(0, 10)
                .mapToObj(i -> client.callAsync(server, ROOMY, i))
                .toList();
        gate.awaitArrivals(10);
        assertThat(BorrowedBuffers.bytesOfAllCalls()).isZero();
        gate.open();
        for (int i = 0; i < calls.size(); i++) {
            assertThat(Await.result(calls.get(i))).hasSize(i);
        }
    }

    @Test
    void callsToDeadServersLeaveMemoryForAHealthyOne() throws Exception {
        RdsNode down = rig.build(Rig.tcp());
        RpcClient client = client();
        List<CompletableFuture<byte[]>> stuck = IntStream.range(0, 20)
                .mapToObj(i -> client.callAsync(down.address().port(4000 + i / 10), ROOMY, i))
                .toList();
        assertThat(client.call(serve(Store.server()), ECHO, Store.direct(10))).isEqualTo(Store.direct(10));
        assertThat(stuck).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void oneClientsLargeCallsLeaveMemoryAndHandlersForOthers() throws Exception {
        Procedure<ByteBuffer, Integer> slow = PROGRAM.procedure(9, Xdr.bulk(16 << 20), Xdr.INT);
        RdsAddress server = serve(Store.server().handle(slow, (bytes, caller) -> gate.handle(0, caller)));
        RpcClient greedy = clientOf(server);
        ByteBuffer large = ByteBuffer.allocateDirect((16 << 20) - 4096);
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 9)
                .mapToObj(i -> greedy.callAsync(server, slow, large))
                .toList();
        gate.awaitArrivals(4);
        assertWorks(greedy, server);
        assertThat(client().call(server, ECHO, Store.direct(70_000))).isEqualTo(Store.direct(70_000));
        assertThat(gate.arrivals()).isEqualTo(4);
        assertThat(calls).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void callsThatWereGivenUpNeitherFillAServerNorRunLater() throws Exception {
        RdsAddress server = serve(gated().maxHandlers(4).maxCalls(16).maxMessageBytes(100_000));
        RpcClient client = clientOf(server);
        List<CompletableFuture<Integer>> held = IntStream.range(0, 3)
                .mapToObj(i -> client.callAsync(server, HOLD, i))
                .toList();
        gate.awaitArrivals(3);
        for (int i = 0; i < 100; i++) {
            assertThat(client.callAsync(server, HOLD, i).cancel(false)).isTrue();
        }
        CompletableFuture<Integer> patient = client.callAsync(server, INCREMENT, 1);
        catchUp(client, server);
        assertWorks(client(), server);
        gate.open();
        assertThat(Await.result(patient)).isEqualTo(2);
        assertThat(Await.result(held.get(2))).isEqualTo(2);
        assertThat(gate.arrivals()).isEqualTo(3);
    }

    @Test
    void callsWithUnknownHandlesReuseTheServersMemory() throws Exception {
        int length = 4 << 20;
        Procedure<PooledBytes, Integer> borrow = PROGRAM.procedure(9, Xdr.pooled(length), Xdr.INT);
        RdsAddress server = serve(Store.server().maxHandlers(1).handle(borrow, (bytes, caller) -> 0));
        RawSocket client = rig.own(new RawSocket(NODES.near(), server));
        long before = directBytes();
        for (int xid = 0; xid < 10; xid++) {
            client.send(bytesOf(words(xid, 1, 1, 0, 1, 44, 0x1234, length, 0, 0, 0, 0, 0), call(xid, borrow, length)));
            assertThat(wordsOf(client.receive())).containsExactly(xid, 1, 128, 4, 2);
        }
        assertThat(directBytes() - before).isLessThan(3L * length);
    }

    @Test
    void aClientCallsOnlySoManyServersAtOnceAndForgetsIdleOnes() throws Exception {
        RdsNode down = rig.build(Rig.tcp());
        RdsAddress server = serve(Store.server());
        RpcClient client = client();
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 4096)
                .mapToObj(i -> client.callAsync(down.address().port(4000 + i), INCREMENT, i))
                .toList();
        assertThat(calls).noneMatch(CompletableFuture::isDone);
        assertThat(assertFails(Reason.BUSY, false, client.callAsync(server, INCREMENT, 1)))
                .hasMessageContaining("4096 servers");
        calls.get(7).cancel(false);
        assertWorks(client, server);
    }

    @Test
    void aReplyDoesNotWaitForTheHandlerThatBlocksAfterIt() throws Exception {
        RdsAddress server = serve(Store.server()
                .handle(Store.HOLD, (number, caller) -> number < 0 ? gate.handle(number, caller) : number));
        RpcClient client = client();
        for (int round = 1; round <= 10; round++) {
            for (int i = 0; i < 500; i++) {
                client.call(server, Store.HOLD, i); // The procedure then runs on the reader, whose replies are corked.
            }
            List<CompletableFuture<Integer>> calls = IntStream.of(1, 2, 3, 4, 5, -1)
                    .mapToObj(i -> client.callAsync(server, Store.HOLD, i))
                    .toList();
            gate.awaitArrivals(round);
            for (int i = 0; i < 5; i++) {
                assertThat(Await.result(calls.get(i))).isEqualTo(i + 1);
            }
        }
    }

    @Test
    void aReplyThatWaitsForDirectMemoryDoesNotStopTheCallsThatMayFreeIt() throws Exception {
        RdsAddress server = serve(Store.server());
        ByteBuffer bytes = ByteBuffer.wrap(Store.bytes(100_000));
        BorrowedBuffers.countWaitingReplies(1, 0);
        try {
            assertThat(client().call(server, ECHO, bytes)).isEqualTo(bytes);
        } finally {
            BorrowedBuffers.countWaitingReplies(-1, 0);
        }
    }
}
