package io.rds4j.core.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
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

    @Test
    void aSteadyBacklogHasItsTrueAgeAndAStalledOneKeepsAgeing() {
        Sightings sightings = new Sightings();
        for (int time = 0; time < 1_000; time++) {
            assertThat(sightings.look(Math.max(0, time - 20), time + 1, time)).isEqualTo(Math.min(time, 20));
        }
        for (int time = 1_000; time < 1_000 + 10 * Sightings.MOST; time++) {
            assertThat(sightings.look(979, time + 1, time)).isEqualTo(time - 979);
        }
    }

    @Test
    void theAgeIsNeverTooHigh() {
        Random random = new Random(9);
        Sightings sightings = new Sightings();
        List<Integer> sentAt = new ArrayList<>();
        int oldest = 0;
        for (int time = 0; time < 50_000; time++) {
            sentAt.add(time);
            oldest += random.nextInt(300) == 0 ? random.nextInt(sentAt.size() - oldest + 1) : 0;
            if (random.nextBoolean()) {
                long truth = oldest == sentAt.size() ? 0 : time - sentAt.get(oldest);
                assertThat(sightings.look(oldest, sentAt.size(), time)).isBetween(0L, truth);
            }
        }
    }
}
