package io.rds4j.cli.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.TransportKind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Our active side against our passive side. Runs end when enough has happened, and not after a time. */
class TwoSidesTest extends Sides {
    private Running active;
    private Running passive;

    @ParameterizedTest
    @ValueSource(strings = {"-q 63", "-a 60 -v 1", "-t 3 -d 4 -q 300 -a 5000 -v 1", "-Q 16 --use-cong-monitor 0"})
    void requestsGoBothWays(String flags) throws Exception {
        start(flags);
        finishAfter(Counter.DATAGRAMS_RECEIVED, 200);
    }

    @ParameterizedTest
    @CsvSource({
        "tcp, -t 2 -d 3 -D 8192",
        "tcp, -D 1001 -I 3 --rdma-alignment 5 -M 1 --rdma-use-fence 0",
        "tcp, -D 1048576 -M 2 --rdma-use-once 1",
        "tcp, -D 64 -d 2 --rdma-use-get-mr 1",
        "soft, -t 2 -d 2 -D 8192 --rdma-use-get-mr 1 --rdma-cache-mrs 1 -Q 8",
        "soft, -D 4096 -I 2 --rdma-use-once 1"
    })
    void rdmaIsVerifiedOnTheTransportThatIsChosen(String transport, String flags) throws Exception {
        if (transport.equals("soft")) {
            settings = builder -> builder.transport(TransportKind.IB).adapter("soft");
        }
        start("-v 1 --rdma-key-o-meter 1 " + flags);
        finishAfter(Counter.RDMA_SUCCEEDED, 20);
        assertThat(active.lines.printed)
                .last()
                .asString()
                .matches(flags.contains("cache") ? "RDMA keys: [1-8] issued.*" : "RDMA keys: [0-9]{2,} issued.*");
    }

    @Test
    void sendsThatAreRefusedLoseNoSequenceNumber() throws Exception {
        // Sixteen requests are four times what the node can hold.
        settings = builder -> builder.transport(TransportKind.TCP).memoryLimit(8 << 20);
        start("-t 2 -d 4 -q 1048576 -v 1");
        finishAfter(Counter.DATAGRAMS_RECEIVED, 64);
    }

    @Test
    void twoSidesShareAHostByNodePorts() throws Exception {
        passive = passive(passiveHost + "@7001");
        active = active(passiveHost, passiveHost + "@7001", "-t 2");
        finishAfter(Counter.DATAGRAMS_RECEIVED, 20);
    }

    @Test
    void thePassiveSideObeysTheOptionsAndSaysWhichItCannot() throws Exception {
        start("-o 1 -D 16 -z 1 -V 1 -R 1 --show-params 1");
        passive.until("RDMA is done", () -> passive.count(Counter.RDMA_SUCCEEDED) >= 2);
        finishAfter(Counter.DATAGRAMS_RECEIVED, 1);
        assertThat(passive.lines.notes)
                .contains("received request 4101>4101 seq=11 slot=0 read", "sent ack 4101>4101 seq=12 slot=0 write")
                .anyMatch(line -> line.contains("real-time priority (-R)"))
                .noneMatch(line -> line.startsWith("sent request"));
        assertThat(passive.lines.printed).startsWith("Options:").noneMatch(line -> line.startsWith("-"));
        assertThat(passive.lines.printed.stream().dropWhile(line -> !line.equals(StressReport.HEADING)))
                .hasSize(2);
    }

    @Test
    void theActiveSideNoticesThatThePassiveSideHasGone() throws Exception {
        start("");
        active.until("traffic flows", () -> active.count(Counter.DATAGRAMS_RECEIVED) > 2);
        passive.stress.stop();
        passive.succeeds();
        assertThat(active.failure()).startsWith("the passive side ended the run or died");
    }

    @Test
    void theActiveSideRetriesUntilThePassiveSideListens() throws Exception {
        assertThat(active(activeHost, passiveHost, "").failure())
                .startsWith("cannot connect to " + passiveHost + ":4100");
        active = active(activeHost, passiveHost, "--connect-retries 1000000");
        active.until("it retries", () -> !active.lines.notes.isEmpty());
        passive = passive(passiveHost);
        finishAfter(Counter.DATAGRAMS_RECEIVED, 2);
    }

    @Test
    void aStopEndsTheWaitForTheOtherSide() throws Exception {
        for (Running side :
                List.of(passive(passiveHost), active(activeHost, activeHost, "--connect-retries 1000000"))) {
            side.stress.stop();
            side.succeeds();
            assertThat(side.lines.printed).isEmpty();
        }
    }

    private void start(String flags) throws Exception {
        passive = passive(passiveHost);
        active = active(activeHost, passiveHost, flags);
    }

    private void finishAfter(Counter counter, long least) throws Exception {
        for (Running side : List.of(passive, active)) {
            side.until(
                    counter + " grows",
                    () -> side.count(counter) >= least && side.lines.printed.contains(StressReport.HEADING));
        }
        active.stress.stop();
        for (Running side : List.of(active, passive)) {
            side.succeeds();
            assertThat(side.lines.printed).anyMatch(line -> line.endsWith("  (average)"));
            assertThat(side.count(Counter.PROTOCOL_ERRORS)).isZero();
        }
    }
}
