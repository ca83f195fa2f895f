package io.rds4j.core.socket;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.core.receive.Inbox;
import io.rds4j.core.testing.Rig;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class InboxTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void anInboxThatIsEmptiedWhileADelivererHasItsLockHoldsNoMemoryAfterwards() throws Exception {
        RdsNode node = rig.open(Rig.tcp());
        CoreSocket socket = (CoreSocket) Rig.bind(node);
        socket.send(new byte[1], socket.localAddress());
        Inbox inbox = socket.receiver.inbox;
        CountDownLatch emptied = new CountDownLatch(1);
        var deliverer = rig.blocked(() -> {
            assertThat(inbox.begin(null)).isTrue();
            emptied.await();
            inbox.end();
        });

        socket.receive();
        emptied.countDown();
        deliverer.join();

        assertThat(node.statistics().receiveMemory()).isZero();
    }
}
