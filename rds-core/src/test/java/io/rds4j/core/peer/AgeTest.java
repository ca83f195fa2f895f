package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The age of the oldest pending datagram, for which no send reads the clock. */
class AgeTest {
    @Test
    void datagramsForAPeerThatIsDownAreDatedByTheNextDial() throws Exception {
        VirtualNode node = new VirtualNode(Duration.ofMinutes(10));
        node.manager.start();
        node.send("127.0.0.9:4000");
        node.pass(Duration.ofSeconds(60));
        node.send("127.0.0.9:4001");
        node.pass(Duration.ofSeconds(30));

        assertThat(node.manager.peers().get(0).oldestPendingAge()).isEqualTo(Duration.ofSeconds(90));
        node.cancel("127.0.0.9:4000");
        assertThat(node.manager.peers().get(0).oldestPendingAge())
                .isBetween(Duration.ofSeconds(29), Duration.ofSeconds(30));
        node.cancel("127.0.0.9:4001");
        assertThat(node.manager.peers().get(0).oldestPendingAge()).isZero();
    }
}
