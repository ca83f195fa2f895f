package io.rds4j.core.flow;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.loop.IoLoops;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SendSharesTest {
    private final NodeMemory memory = new NodeMemory(256 << 20);
    private final SendShares shares =
            new SendShares(memory.sending(), new IoLoops(() -> 0, memory::newCaches, 1, false).control());

    @ParameterizedTest
    @CsvSource({"65536, 40", "524288, 40", "1052672, 25"})
    void peersThatEachDieWithAllTheyMayHoldLeaveTheNextAWindow(int chunk, int peers) {
        for (int deaths = 0; deaths < peers; deaths++) {
            long window = takeAllThatALaneMay(chunk);
            assertThat(window).as("after %d deaths", deaths).isGreaterThanOrEqualTo(256 << 10);
            shares.addStalled(window);
        }

        assertThat(shares.admits(Standing.MOVING, 0, 2 << 20)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {64 << 10, 512 << 10, (1 << 20) + 4096})
    void peersThatDieTogetherWithAllTheMemoryInFlightLeaveALiveOneAWindow(int chunk) {
        MeteredChunks dying = new MeteredChunks(shares, memory.sending());
        dying.setStalled(false);
        Deque<Chunk> inFlight = new ArrayDeque<>();
        while (shares.admits(Standing.MOVING, 0, chunk)) { // Each chunk stands for another peer's first.
            inFlight.add(dying.take(chunk));
        }
        AtomicBoolean woken = new AtomicBoolean();
        shares.forRoom.add(new Ring.Link<>(() -> woken.set(true)));

        dying.setStalled(true);

        assertThat(takeAllThatALaneMay(chunk)).isGreaterThanOrEqualTo(256 << 10);
        assertThat(woken).isTrue();
        inFlight.forEach(dying::release);
        memory.pool().close();
    }

    private long takeAllThatALaneMay(int chunk) {
        long held = 0;
        for (;
                shares.admits(Standing.UNPROVEN, held, chunk) || shares.admits(Standing.MOVING, held, chunk);
                held += chunk) {
            memory.sending().charge(chunk);
        }
        return held;
    }
}
