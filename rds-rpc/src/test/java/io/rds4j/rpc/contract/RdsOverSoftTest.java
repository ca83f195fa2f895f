package io.rds4j.rpc.contract;

import io.rds4j.Counter;
import io.rds4j.rpc.Carrier;
import org.junit.jupiter.api.extension.RegisterExtension;

/** RDS sockets of two nodes that talk RDMA. */
class RdsOverSoftTest extends ChunkingContract {
    @RegisterExtension
    static final Nodes NODES = Nodes.soft();

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rds(NODES.near());
    }

    @Override
    protected Carrier serverCarrier() {
        return Carrier.rds(NODES.far());
    }

    @Override
    protected long brokenLinks() {
        return NODES.near().statistics().get(Counter.DISCONNECTS);
    }
}
