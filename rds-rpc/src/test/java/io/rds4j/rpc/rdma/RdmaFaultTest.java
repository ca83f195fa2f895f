package io.rds4j.rpc.rdma;

import static io.rds4j.rpc.contract.Messages.bytesOf;
import static io.rds4j.rpc.contract.Messages.call;
import static io.rds4j.rpc.contract.Messages.inline;
import static io.rds4j.rpc.contract.Messages.success;
import static io.rds4j.rpc.contract.Messages.words;
import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.ECHO_WHOLE;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static io.rds4j.rpc.contract.Store.PUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NoDeviceException;
import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.contract.RawPeer;
import io.rds4j.rpc.contract.SoftPort;
import io.rds4j.rpc.contract.Store;
import io.rds4j.rpc.contract.WireContract;
import io.rds4j.rpc.xdr.DeferredBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Bad peers, credits, private data and broken connections, in RPC-over-RDMA. */
class RdmaFaultTest extends WireContract {
    private static final byte[] FOUR_KIB_EACH_WAY = HexFormat.of().parseHex("f6ab0e1801000303");

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rdma(SoftPort.ANY, "soft");
    }

    @Override
    protected Carrier serverCarrier() {
        return clientCarrier();
    }

    @Override
    protected RawChannel rawClient(RdsAddress server) throws Exception {
        return RawChannel.dial(server);
    }

    @Override
    protected RawChannel rawServer() throws IOException {
        return RawChannel.listen(FOUR_KIB_EACH_WAY);
    }

    @Override
    protected int credits() {
        return 32;
    }

    @Override
    protected long rdmaTraces(RawPeer client) {
        return ((RawChannel) client).closings.get();
    }

    @Test
    void aHandleThatDoesNotExistEndsOnlyItsConnection() throws Exception {
        RdsAddress server = serve(Store.server());
        RpcClient other = clientOf(server);
        RawChannel client = rig.own(rawClient(server));
        assertThat(Await.result(client.privateData)).startsWith(FOUR_KIB_EACH_WAY);
        client.send(bytesOf(words(9, 1, 1, 0, 1, 44, 0x1234, 8, 0, 0, 0, 0, 0), call(9, ECHO, 8)));
        Await.until("the connection has ended", () -> rdmaTraces(client) == 1);
        assertWorks(other, server);
    }

    @Test
    void aClientHasOneCreditAndThenWhatTheLastReplyGranted() throws Exception {
        RawChannel server = rig.own(rawServer());
        RpcClient client = client();
        List<CompletableFuture<Integer>> calls = new ArrayList<>();
        List<Integer> unanswered = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            calls.add(client.callAsync(server.address(), INCREMENT, i));
        }
        // Each pair is the calls that are then in flight, and what the next reply grants.
        int[][] steps = {{1, 3}, {3, 0}, {2, 0}, {1, 0}, {1, -1}, {32, 1}};
        for (int[] step : steps) {
            while (unanswered.size() < step[0]) {
                unanswered.add(server.receive().getInt());
            }
            CallOptions briefly = CallOptions.DEFAULT.withTimeout(Await.BRIEFLY.dividedBy(4));
            assertFails(Reason.TIMEOUT, false, () -> client.call(server.address(), INCREMENT, 0, briefly));
            assertThat(server.received).isEmpty();
            int xid = unanswered.remove(0);
            server.send(bytesOf(inline(xid, step[1]), success(xid, 7)));
            assertThat(Await.result(calls.remove(0))).isEqualTo(7);
        }
        assertThat(Await.result(server.privateData)).startsWith(FOUR_KIB_EACH_WAY);
    }

    @Test
    void aServerWithNoPrivateDataGetsAtMostOneKibInline() throws Exception {
        RawChannel server = rig.own(RawChannel.listen(new byte[0]));
        CompletableFuture<byte[]> call = client().callAsync(server.address(), ECHO_WHOLE, new byte[1000]);
        TransportHeader header = TransportHeader.read(server.receive());
        assertThat(header.kind()).isEqualTo(TransportHeader.Kind.NOMSG);
        assertThat(header.reads().get(0).segment().length()).isEqualTo(1044);
        assertThat(call).isNotDone();
    }

    @Test
    void aBrokenConnectionRevokesHandlesAndAnIdempotentCallGoesAgainWithItsXid() throws Exception {
        RawChannel server = rig.own(rawServer());
        RpcClient client = client();
        DeferredBytes bytes = DeferredBytes.of(Store.direct(5000));
        CompletableFuture<Integer> once = client.callAsync(server.address(), PUT, bytes);
        Segment lost = sourceOf(TransportHeader.read(server.receive()));
        CompletableFuture<Integer> again = client.callAsync(server.address(), PUT.idempotent(), bytes);
        server.disconnect();
        assertFails(Reason.LOST, true, once);

        // Each refusal breaks the connection again.
        TransportHeader first = TransportHeader.read(server.receive());
        assertThat(server.reaches(lost, true)).isFalse();
        TransportHeader second = TransportHeader.read(server.receive());
        assertThat(server.reaches(sourceOf(first), true)).isFalse();
        TransportHeader third = TransportHeader.read(server.receive());
        assertThat(server.reaches(sourceOf(third), true)).isTrue();
        assertThat(List.of(second.xid(), third.xid())).containsOnly(first.xid());
        server.send(bytesOf(inline(third.xid(), 1), success(third.xid(), 5000)));
        assertThat(Await.result(again)).isEqualTo(5000);
    }

    private static Segment sourceOf(TransportHeader header) {
        return header.reads().get(0).segment();
    }

    @Test
    void aClientThatStopsAnsweringHoldsNoHandlerForLong() throws Exception {
        RdsAddress server = serve(Store.server()
                .maxHandlers(1)
                .transferTimeout(Await.BRIEFLY)
                .handle(PUT, (bytes, caller) -> gate.handle(0, caller) + bytes.read(ByteBuffer.allocate(8))));
        RawChannel client = rig.own(rawClient(server));
        client.send(bytesOf(words(9, 1, 1, 0, 1, 44, 0x1234, 8, 0, 0, 0, 0, 0), call(9, PUT, 8)));
        gate.awaitArrivals(1);
        client.loop.lock.lock();
        try {
            gate.open();
            assertWorks(client(), server);
        } finally {
            client.loop.lock.unlock();
        }
    }

    @Test
    void aNewConnectionReplacesAnIdleOneButNotABusyOne() throws Exception {
        RdsAddress server = serve(gated().maxConnections(1));
        RawChannel idle = rig.own(rawClient(server));
        CompletableFuture<Integer> busy = client().callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);
        Await.until("the idle connection has ended", () -> idle.closings.get() == 1);
        assertFails(Reason.UNREACHABLE, false, client().callAsync(server, INCREMENT, 1));
        gate.open();
        assertThat(Await.result(busy)).isEqualTo(1);
    }

    @Test
    void aCallBeyondTheServersLimitLosesItsConnection() throws Exception {
        RdsAddress server = serve(gated().maxCalls(1));
        CompletableFuture<Integer> held = client().callAsync(server, HOLD, 1);
        gate.awaitArrivals(1);
        assertFails(Reason.LOST, true, client().callAsync(server, INCREMENT, 1));
        gate.open();
        assertThat(Await.result(held)).isEqualTo(1);
    }

    @Test
    void aMissingAdapterIsNamed() {
        assertThatThrownBy(() -> RpcClient.open(Carrier.rdma(SoftPort.ANY, "nonesuch")))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContaining("nonesuch");
    }
}
