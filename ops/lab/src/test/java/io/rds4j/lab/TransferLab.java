package io.rds4j.lab;

import static io.rds4j.lab.Capture.RDS_OVER_TCP;
import static io.rds4j.lab.Capture.ROCE_SENDS;
import static io.rds4j.lab.Lab.ALPHA;
import static io.rds4j.lab.Lab.BETA;
import static io.rds4j.lab.Lab.HOST;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Jdks;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Files between two of our nodes, with {@code ops/rds send} and {@code recv}, and the choice of transport. */
class TransferLab {
    private static final int LINES = 5000;
    private static final int BLOCK_BYTES = 1 << 20;

    private static final String PORTS = "@7000:4000";

    @RegisterExtension
    final Lab lab = new Lab();

    @Test
    void aFileCrossesOverRoceToJdk25() throws Exception {
        byte[] file = new byte[8 * BLOCK_BYTES + 12_345];
        new Random(1).nextBytes(file);
        Files.write(lab.file("in"), file);
        Capture capture = new Capture(lab);

        Command recv =
                lab.rds(BETA, Jdks.jdk25(), "recv --transport ib --raw --count 9 --bind " + BETA + PORTS + " >out");
        recv.awaitOutput("ready");
        send(BETA, "--transport ib --adapter rxe0 --block " + BLOCK_BYTES).succeed();

        assertThat(recv.succeed()).doesNotContain("WARNING");
        assertArrivedIdentical();
        assertThat(capture.count(ROCE_SENDS, BETA)).isGreaterThan(file.length / Lab.ROCE_MTU);
        assertThat(capture.count(RDS_OVER_TCP, BETA)).isZero();
    }

    @Test
    void aFileSurvivesStepsOfTheClockAndAnOutageThatBreaksTheQueuePair() throws Exception {
        writeLines();
        Command recv = recv(BETA);
        String debug = "env JDK_JAVA_OPTIONS=-Dorg.slf4j.simpleLogger.defaultLogLevel=debug";
        String input = "<(head -n 100 in; until [ -e ahead ]; do sleep 0.2; done; sed -n 101,200p in;"
                + " until [ -e back ]; do sleep 0.2; done; sed -n 201,300p in;"
                + " until [ -e cut ]; do sleep 0.2; done; tail -n +301 in)";
        String arguments = "send --transport ib --bind " + ALPHA + PORTS + " --to " + BETA + PORTS + " < " + input;
        Command send = lab.start(ALPHA, Lab.rdsScript(ALPHA, Lab.JDK, debug, arguments));
        awaitLines(100);
        String linked = send.output();

        lab.stepClock(ALPHA, 1);
        try {
            Files.createFile(lab.file("ahead"));
            awaitLines(200);
        } finally {
            lab.stepClock(ALPHA, -1);
        }
        Files.createFile(lab.file("back"));
        awaitLines(300);
        assertThat(send.output()).as("no link has ended or begun").isEqualTo(linked);
        try {
            lab.start(HOST, "ip link set tap12 nomaster && touch cut").succeed();
            Await.until("the link ends", () -> send.output().indexOf("No link to", linked.length()) >= 0);
            // The timers of the next dial are running now. On the wall clock they would end an hour late.
            lab.stepClock(ALPHA, -1);
        } finally {
            lab.start(HOST, "ip link set tap12 master br0").succeed();
        }
        try {
            send.succeed();
        } finally {
            lab.stepClock(ALPHA, 1);
        }
        recv.succeed();
        assertArrivedIdentical();
    }

    @Test
    void autoUsesRdmaWhenBothHaveADevice() throws Exception {
        writeLines();
        Capture capture = new Capture(lab);
        Command recv = recv(BETA);
        send(BETA, "").succeed();
        recv.succeed();
        assertArrivedIdentical();
        // Lines may share a packet, so only their bytes bound the count.
        assertThat(capture.count(ROCE_SENDS, BETA)).isGreaterThan(Files.size(lab.file("in")) / Lab.ROCE_MTU);
        assertThat(capture.count(RDS_OVER_TCP, BETA)).isZero();
    }

    @Test
    void autoFallsBackToTcpAndSaysWhy() throws Exception {
        writeLines();
        Capture capture = new Capture(lab);
        Command recv = recv(HOST);
        assertThat(send(HOST, "").succeed()).containsPattern("(?i)TCP.*RDMA|RDMA.*TCP");
        recv.succeed();
        assertArrivedIdentical();
        assertThat(capture.count(RDS_OVER_TCP, HOST)).isPositive();
        assertThat(capture.count(ROCE_SENDS, HOST)).isZero();
    }

    @Test
    void ibNeverFallsBack() throws Exception {
        writeLines();
        Capture capture = new Capture(lab);
        recv(HOST);
        assertThat(send(HOST, "--transport ib --timeout 15").finish(1)).contains("0 delivered", "last failure");
        assertThat(lab.file("out")).isEmptyFile();
        assertThat(capture.count(RDS_OVER_TCP, HOST)).isZero();
    }

    @Test
    void aMachineWithNoDeviceSaysSo() throws Exception {
        assertThat(lab.rds(HOST, Jdks.jdk25(), "serve --transport ib --bind " + HOST)
                        .finish(1))
                .hasLineCount(1)
                .contains("this machine has no RDMA device");
    }

    @Test
    void aLowLimitOnLockedMemoryIsExplained() throws Exception {
        String limited = "prlimit --memlock=65536 setpriv --bounding-set=-ipc_lock";
        String output = lab.start(ALPHA, Lab.rdsScript(ALPHA, Lab.JDK, limited, "serve --transport ib --bind " + ALPHA))
                .finish(1);
        assertThat(output).hasLineCount(1).contains("needs at least 1040 KiB", "is 64 KiB", "ulimit -l unlimited");
    }

    /** It looks from inside the guest, whose writes take seconds to show on the host. */
    private void awaitLines(int count) throws Exception {
        lab.start(BETA, "until [ $(wc -l <out) -ge " + count + " ]; do sleep 0.5; done")
                .succeed();
    }

    private void writeLines() throws IOException {
        Files.write(
                lab.file("in"),
                IntStream.range(0, LINES).mapToObj(line -> "line " + line).toList());
    }

    private Command recv(String machine) throws Exception {
        return lab.rds(machine, "recv --count " + LINES + " --bind " + machine + PORTS + " >out")
                .awaitOutput("ready");
    }

    private Command send(String to, String options) throws IOException {
        return lab.rds(ALPHA, "send " + options + " --bind " + ALPHA + PORTS + " --to " + to + PORTS + " <in");
    }

    private void assertArrivedIdentical() throws IOException {
        assertThat(Files.mismatch(lab.file("in"), lab.file("out")))
                .as("the offset of the first difference")
                .isEqualTo(-1);
    }
}
