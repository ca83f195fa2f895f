package io.rds4j.lab.guest;

import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.contract.ChunkingContract;
import io.rds4j.rpc.contract.Nodes;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The carriers' contract for RPC over RDS, between nodes that share a guest's device. */
class RpcOverRdsSuite extends ChunkingContract {
    @RegisterExtension
    static final Nodes NODES = new Nodes(Guest::newNode);

    @Override
    protected String hostName() {
        return Guest.ADDRESS;
    }

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rds(NODES.near());
    }

    @Override
    protected Carrier serverCarrier() {
        return Carrier.rds(NODES.far());
    }

    /** An emulated guest starts only a few dozen threads a second. */
    @Override
    protected int pendingCalls() {
        return 150;
    }
}
