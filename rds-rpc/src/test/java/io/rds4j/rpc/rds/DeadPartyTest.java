package io.rds4j.rpc.rds;

import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.contract.Ends;
import io.rds4j.rpc.contract.Messages;
import io.rds4j.rpc.contract.Nodes;
import io.rds4j.rpc.contract.Store;
import io.rds4j.rpc.xdr.DeferredBytes;
import io.rds4j.rpc.xdr.Xdr;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A dead client or server holds nothing that live ones need. */
class DeadPartyTest extends Ends {
    private static final int LARGE = 15 << 20;
    private static final Procedure<ByteBuffer, Integer> STORE = PROGRAM.procedure(9, Xdr.bulk(LARGE), Xdr.INT);
    private static final Procedure<Integer, ByteBuffer> GET = PROGRAM.procedure(10, Xdr.INT, Xdr.bulk(LARGE));
    private static final ByteBuffer VALUE = ByteBuffer.allocate(LARGE);
    private static final CallOptions PATIENTLY = CallOptions.DEFAULT.withTimeout(Duration.ofDays(1));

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

    private RpcServer.Builder store() {
        return Store.server()
                .transferTimeout(Duration.ofDays(1))
                .handle(STORE, (bytes, caller) -> bytes.remaining())
                .handle(GET, (length, caller) -> VALUE.slice(0, gate.handle(length, caller)));
    }

    @Test
    void clientsThatDieWithTheirArgumentsUnfetchedHoldNoHandlerAndNoMemory() throws Exception {
        RdsAddress server = serve(store().maxHandlers(1));
        CompletableFuture<ByteBuffer> blocker = client().callAsync(server, GET, 0);
        gate.awaitArrivals(1);
        for (int i = 0; i < 9; i++) {
            CoreNode dying = (CoreNode) rig.open(Rig.dialOnly());
            RawSocket raw = rig.own(new RawSocket(dying, server));
            raw.send(Messages.bytesOf(
                    Messages.words(9, 1, 1, 0, 1, 44, 0x1234, LARGE, 0, 0, 0, 0, 0), Messages.call(9, STORE, LARGE)));
            raw.socket.drain(Await.TIMEOUT);
            dying.kill();
        }
        gate.open();
        Await.result(blocker);

        assertWorks(client(), server);
        assertThat(client().call(server, STORE, VALUE)).isEqualTo(LARGE);
    }

    @Test
    void clientsThatDieWithTheirRepliesUnfetchedHoldNoHandlerAndNoMemory() throws Exception {
        RdsAddress server = serve(store().maxHandlers(12));
        for (int i = 0; i < 12; i++) {
            CoreNode dying = (CoreNode) rig.open(Rig.dialOnly());
            assertThat(own(RpcClient.open(Carrier.rds(dying))).callAsync(server, GET, LARGE, PATIENTLY))
                    .isNotDone();
            gate.awaitArrivals(i + 1);
            dying.kill();
        }
        gate.open();

        assertWorks(client(), server);
        assertThat(client().call(server, GET, LARGE).remaining()).isEqualTo(LARGE);
    }

    @Test
    void serversThatDieWithArgumentsUnfetchedGiveBackTheirStagingMemory() throws Exception {
        RpcClient client = own(RpcClient.open(Carrier.rds(rig.open(Rig.dialOnly()))));
        List<CompletableFuture<Integer>> stuck = new ArrayList<>();
        for (int i = 0; i < 9; i++) {
            RdsNode node = rig.open(Rig.tcp());
            TcpProxy proxy = rig.proxy(node);
            RdsAddress server = proxy.address()
                    .port(own(store().open(Carrier.rds(node), 0)).address().port());
            assertWorks(client, server);
            proxy.freeze();
            stuck.add(client.callAsync(server, STORE, VALUE, PATIENTLY));
            proxy.refuse();
        }

        assertThat(client.call(serve(store()), STORE, VALUE)).isEqualTo(LARGE);

        assertThat(stuck).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void callsToDeadServersYieldTheirPlacesToCallsToALiveOne() throws Exception {
        RdsNode down = rig.build(Rig.tcp());
        RdsAddress server = serve(gated());
        RpcClient client = client(RpcClient.builder().maxCalls(100));
        List<CompletableFuture<Integer>> stuck = IntStream.range(0, 1000)
                .mapToObj(i -> client.callAsync(down.address().port(4000 + i % 4), HOLD, i))
                .toList();
        assertThat(stuck).filteredOn(call -> !call.isDone()).hasSizeGreaterThanOrEqualTo(100);

        List<CompletableFuture<Integer>> live = IntStream.range(0, 20)
                .mapToObj(i -> client.callAsync(server, HOLD, i))
                .toList();

        gate.awaitArrivals(20);
        gate.open();
        for (CompletableFuture<Integer> call : live) {
            Await.result(call);
        }
        Await.until(
                "the evicted calls have failed",
                () -> stuck.stream().filter(call -> !call.isDone()).count() == 80);
        stuck.stream().filter(CompletableFuture::isDone).forEach(call -> assertFails(Reason.BUSY, false, call));
    }

    @Test
    void aSmallCallOvertakesThoseThatWaitForStagingMemory() throws Exception {
        Procedure<DeferredBytes, Integer> slow = PROGRAM.procedure(9, Xdr.deferred(LARGE), Xdr.INT);
        RdsAddress server = serve(Store.server().handle(slow, (bytes, caller) -> gate.handle(1, caller)));
        RpcClient client = clientOf(server);
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 12)
                .mapToObj(i -> client.callAsync(server, slow, DeferredBytes.of(VALUE)))
                .toList();

        assertWorks(client, server);

        gate.open();
        for (CompletableFuture<Integer> call : calls) {
            assertThat(Await.result(call)).isOne();
        }
    }
}
