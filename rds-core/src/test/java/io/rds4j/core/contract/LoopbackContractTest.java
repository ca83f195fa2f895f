package io.rds4j.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.util.ArrayList;
import java.util.List;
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

    @Test
    void closingANodeLetsNoWaitingSenderThrough(Ends ends) throws Exception {
        ends.congest();
        List<Task> waiters = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            RdsSocket socket = Rig.bind(ends.near);
            waiters.add(ends.rig.blocked(() -> socket.send(new byte[0], ends.to)));
        }

        ends.near.close();

        for (Task waiter : waiters) {
            ClosingContract.assertClosed(waiter::join);
        }
    }
}
