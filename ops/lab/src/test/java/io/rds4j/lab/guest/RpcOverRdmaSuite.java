package io.rds4j.lab.guest;

import io.rds4j.NodeAddress;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.contract.ChunkingContract;

/** The carriers' contract for RPC-over-RDMA, on a guest's device. */
class RpcOverRdmaSuite extends ChunkingContract {
    @Override
    protected String hostName() {
        return Guest.ADDRESS;
    }

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rdma(NodeAddress.parse(Guest.ADDRESS), "rxe0");
    }

    @Override
    protected Carrier serverCarrier() {
        return clientCarrier();
    }

    @Override
    protected int pendingCalls() {
        return 31;
    }
}
