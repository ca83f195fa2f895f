package io.rds4j.core.flow;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.loop.IoLoops;
import org.junit.jupiter.api.Test;

class SendSharesTest {
    private static final int CHUNK = 64 << 10;

    private final NodeMemory memory = new NodeMemory(256 << 20);
    private final SendShares shares =
            new SendShares(memory.sending(), new IoLoops(() -> 0, memory::newCaches, 1, false).control());

    @Test
    void peersThatEachDieWithAllTheyMayHoldLeaveTheNextAWindow() {
        for (int deaths = 0; deaths < 40; deaths++) {
            long window = takeAllThatALaneMay();
            assertThat(window).as("after %d deaths", deaths).isGreaterThanOrEqualTo(256 << 10);
            shares.addStalled(window);
        }

        assertThat(shares.admits(Standing.MOVING, 0, 2 << 20)).isTrue();
    }

    private long takeAllThatALaneMay() {
        long held = 0;
        for (; shares.admits(Standing.MOVING, held, CHUNK); held += CHUNK) {
            memory.sending().charge(CHUNK);
        }
        return held;
    }
}
