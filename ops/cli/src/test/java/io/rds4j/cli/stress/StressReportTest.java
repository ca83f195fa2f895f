package io.rds4j.cli.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.cli.stress.wire.OptionsTest;
import java.nio.ByteBuffer;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;

class StressReportTest {
    private static final long SECOND = 1_000_000_000;
    private static final String DASHES = "-".repeat(45);
    private static final ByteBuffer ACK = ByteBuffer.allocate(63)
            .putInt(0, 9)
            .putChar(12, (char) 4001)
            .putChar(14, (char) 4002)
            .put(18, (byte) 2);

    private static ToLongFunction<Counter> counters(long sent) {
        return counter -> counter == Counter.DATAGRAMS_SENT ? sent : 0;
    }

    private final Lines lines = new Lines();
    private long sent;

    @Test
    void theColumnsAreThoseOfRdsStressAndLeaveOutTheWarmUp() throws Exception {
        run("-t 2", new ReportOptions(false, false, ReportOptions.NO_OUTLIERS));
        assertThat(lines.printed)
                .containsExactly(
                        "tsks   tx/s   rx/s  tx+rx K/s    mbi K/s    mbo K/s tx us/c   rtt us cpu %",
                        "   2   1000    500    2048.00       8.00       4.00    1.50   100.00 -1.00",
                        "   2   1000    500    2048.00       8.00       4.00    1.50   300.00 -1.00",
                        DASHES,
                        "   2    500    250    1024.00       4.00       2.00    1.50   200.00 -1.00  (average)");
    }

    @Test
    void anOutlierLimitOfZeroPrintsEveryMeasuredRoundTrip() throws Exception {
        run("", new ReportOptions(false, false, 0));
        assertThat(lines.printed.stream().filter(line -> line.startsWith("outlier: ")))
                .map(line -> line.split(" ", -1)[1])
                .containsExactly("100", "300");
    }

    @Test
    void aSummaryHasNoRowsOrDashesAndKeepsTheExtras() throws Exception {
        run("-z 1 --rdma-key-o-meter 1 --show-perfdata 1", new ReportOptions(false, true, 300));
        assertThat(lines.printed.stream().map(line -> line.replaceAll("(,\\w+)+$", "")))
                .containsExactly(
                        StressReport.HEADING,
                        "::send_queued",
                        "outlier: 300 us for ack 4001>4002 seq=9 slot=0",
                        "   1    500    250    1024.00       4.00       2.00    1.50   200.00 -1.00  (average)",
                        "::14",
                        " rtt us >=   rtt us <        count",
                        "        64        128            1",
                        "       256        512            1",
                        "RDMA keys: 3 issued, 2 of them used before, the soonest after 0.000100 s");
    }

    @Test
    void eachRowHasTheGrowthOfTheCounters() throws Exception {
        run("--show-perfdata 1", new ReportOptions(false, false, ReportOptions.NO_OUTLIERS));
        assertThat(lines.printed).filteredOn(line -> line.startsWith("::7,0,")).hasSize(2);
    }

    @Test
    void theParametersAreShownOnlyIfAskedFor() throws Exception {
        report("", new ReportOptions(false, false, ReportOptions.NO_OUTLIERS)).printParameters();
        assertThat(lines.printed).isEmpty();
        report("--show-params 1 -d 5 -r 0xC0A84D0A", new ReportOptions(false, false, ReportOptions.NO_OUTLIERS))
                .printParameters();
        assertThat(lines.printed).contains("Options:", "  depth              5", "  active address     192.168.77.10");
    }

    private StressReport report(String flags, ReportOptions extras) throws Exception {
        return new StressReport(OptionsTest.options(flags), extras, lines, () -> counters(sent));
    }

    private void run(String flags, ReportOptions extras) throws Exception {
        StressReport report = report(flags, extras);
        work(report, 999_000);
        report.start(10 * SECOND);
        work(report, 100_000);
        report.row(11 * SECOND);
        work(report, 300_000);
        report.row(12 * SECOND);
        report.finish(14 * SECOND);
    }

    private void work(StressReport report, long roundTripNanos) throws Exception {
        report.tally.requestsSent += 1000;
        report.tally.requestsReceived += 500;
        report.tally.messageBytes += 2 << 20;
        report.tally.rdmaBytesIn += 8192;
        report.tally.rdmaBytesOut += 4096;
        report.tally.sendNanos += 1_500_000;
        report.onAck(ACK, roundTripNanos);
        report.onRegion(0x300 + (sent << 32), sent / 7 * 100_000);
        sent += 7;
    }
}
