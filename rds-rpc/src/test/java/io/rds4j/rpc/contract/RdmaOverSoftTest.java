package io.rds4j.rpc.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** RPC-over-RDMA on the soft adapter, on real UDP sockets. */
class RdmaOverSoftTest extends ChunkingContract {
    @RegisterExtension
    static final SoftPort SERVERS = new SoftPort();

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rdma(SoftPort.ANY, "soft");
    }

    @Override
    protected Carrier serverCarrier() {
        return SERVERS.carrier();
    }

    @Override
    protected int pendingCalls() {
        return 31;
    }

    @Test
    void callsThatWereGivenUpAtHungServersLeaveMemoryForALiveOne() throws Exception {
        Procedure<Integer, ByteBuffer> get = Store.PROGRAM.procedure(9, Xdr.INT, Xdr.bulk(16 << 20));
        RpcServer.Builder store = Store.server()
                .handle(get, (length, caller) -> ByteBuffer.allocate(length == 0 ? gate.handle(0, caller) : length));
        RpcClient client = client();
        for (int i = 1; i <= 9; i++) {
            CompletableFuture<ByteBuffer> hung = client.callAsync(serve(store), get, 0);
            gate.awaitArrivals(i);
            hung.cancel(false);
        }

        assertThat(client.call(serve(store), get, 10).remaining()).isEqualTo(10);
    }
}
