package io.rds4j.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsNode;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import org.junit.jupiter.api.Test;

class LoopbackContractTest extends SocketContract {
    @Override
    protected RdsNode.Builder newNode() {
        return Rig.tcp();
    }

    @Override
    protected boolean isOneNode() {
        return true;
    }

    @Test
    void datagramsWithinANodeUseNoLink(Ends ends) throws Exception {
        Traffic.pass(ends.sender, ends.to, ends.receiver);

        assertThat(ends.near.peers()).isEmpty();
        assertThat(ends.near.resetConnections()).isZero();
        assertThat(ends.near.statistics().get(Counter.CONNECTS)).isZero();
    }
}
