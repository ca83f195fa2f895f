package io.rds4j.rpc.contract;

import io.rds4j.Counter;
import io.rds4j.rpc.Carrier;
import org.junit.jupiter.api.extension.RegisterExtension;

/** RDS sockets of two nodes that talk TCP. */
class RdsOverTcpTest extends ChunkingContract {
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
    protected long brokenLinks() {
        return NODES.near().statistics().get(Counter.DISCONNECTS);
    }
}
