package io.rds4j.rpc.contract;

import io.rds4j.rpc.Carrier;
import org.junit.jupiter.api.extension.RegisterExtension;

/** RDS sockets of one node. */
class RdsLoopbackTest extends ChunkingContract {
    @RegisterExtension
    static final Nodes NODES = Nodes.tcp();

    @Override
    protected Carrier clientCarrier() {
        return Carrier.rds(NODES.near());
    }

    @Override
    protected Carrier serverCarrier() {
        return Carrier.rds(NODES.near());
    }
}
