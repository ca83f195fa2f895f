package io.rds4j.rpc.contract;

import io.rds4j.rpc.Carrier;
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
}
