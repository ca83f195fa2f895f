package io.rds4j.trials.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class SimulationTrial {
    private static final int SEEDS = 100;

    @Test
    @Timeout(value = 5, unit = TimeUnit.MINUTES) // It computes for about a minute, on a machine that may be shared.
    void theFixedSeedsKeepEveryPromiseAndMeetEveryKindOfFault() {
        Map<String, Long> totals = new TreeMap<>();
        for (long seed = 0; seed < SEEDS; seed++) {
            Simulation.run(seed, null).counts().forEach((what, count) -> totals.merge(what, count, Long::sum));
        }
        totals.values().removeIf(count -> count == 0);
        assertThat(totals)
                .containsKeys("cuts", "partitions", "pauses", "crashes", "closes", "RoCE packets lost")
                .containsKeys("moves a lane", "moving: moves a lane")
                .containsKeys("receipt UNKNOWN", "receipt EXPIRED", "receipt CANCELLED", "receipt NO_SUCH_PORT")
                .containsKeys("sends CONGESTED", "sends FULL", "add ends DROPPED", "hears RESTARTED")
                .containsKeys("counted DUPLICATES", "counted PEERS_THROTTLED", "counted PEERS_FORGOTTEN")
                .containsKeys("moving: makes SWAP", "moving: makes INHERIT", "moving: makes RENAME")
                .containsKeys("moving: makes FALSE_CLAIM", "moving: makes DNS_LAG", "moving: makes DNS_FAILURE")
                .containsKeys("moving: hears ADDRESS_GAINED", "moving: reaches a replacement")
                .containsKeys("makes a node", "makes a node without credit", "sends async FULL", "is notified")
                .containsKeys("isolated: makes DEAD", "isolated: makes FROZEN", "isolated: makes CUT_OFF")
                .containsKeys("isolated: replies to a client", "isolated: closes without waiting")
                .containsKeys("isolated: ends a burst", "isolated: finds a port full")
                .containsKeys("isolated: adds to a stalled destination", "isolated: wakes by CONGESTION_UPDATE");
    }

    /** These come after the seeds above, which run calls too. */
    @Test
    @Timeout(value = 3, unit = TimeUnit.MINUTES)
    void callsKeepEveryPromiseAndEndInEveryWay() {
        Set<String> seen = new TreeSet<>();
        for (long seed = SEEDS; seed < 2 * SEEDS; seed++) {
            seen.addAll(Simulation.runCalls(seed, null).counts().keySet());
        }
        assertThat(seen)
                .contains(
                        "makes RESET",
                        "makes PARTITION",
                        "makes PAUSE",
                        "makes KILL",
                        "makes SWAP",
                        "RoCE packets lost")
                .contains("makes CLOSE_CLIENT", "makes CLOSE_NODE", "makes RESTART_SERVER", "makes RESTART_NODE")
                .contains("ends well", "ends with a long result", "ends LOST", "ends SYSTEM_ERROR")
                .contains("ends TIMEOUT", "ends TIMEOUT, not run", "ends CANCELLED", "ends CANCELLED, not run")
                .contains("ends CLOSED", "ends CLOSED, not run", "ends BUSY, not run", "ends REFUSED, not run")
                .contains("ends UNREACHABLE, not run", "runs again", "forwards", "a handler hears of a cancellation");
    }

    @Test
    void aSeedReplaysExactly() {
        for (long seed = 0; seed < 15; seed++) {
            assertThat(Simulation.run(seed, null)).as("seed %d", seed).isEqualTo(Simulation.run(seed, null));
        }
    }

    @Test
    void aPartitionIsNoticedOnALinkThatWasWaitingForFrameMemory() {
        assertThat(Simulation.runFixed(2586, null).counts()).containsKeys("partitions", "hears DOWN");
    }

    @Test
    void longFramesThatStayUnreadLeaveASmallNodeRoomForAReader() {
        assertThat(Simulation.runIsolated(901, null).counts()).containsKeys("stops reading", "ends a burst");
    }
}
