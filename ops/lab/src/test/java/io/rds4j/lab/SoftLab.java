package io.rds4j.lab;

import static io.rds4j.lab.Lab.ALPHA;
import static io.rds4j.lab.Lab.HOST;
import static io.rds4j.lab.Lab.OTHER_HOST;
import static io.rds4j.lab.Lab.SIZES;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Jdks;
import io.rds4j.lab.peer.Exchange;
import io.rds4j.lab.peer.Rping;
import io.rds4j.lab.peer.Workout;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The soft adapter on the host, against Soft-RoCE in a guest. {@link KernelLab} has it meet the kernel's RDS. */
class SoftLab {
    private static final int PORT = 7174;
    private static final String RPING = "-V -C %d -S %d -p %d".formatted(Rping.ROUNDS, Rping.BYTES, PORT);

    /** SEND only; WRITE first, middle, last, only and with an immediate; READ; both acks; both atomics. */
    private static final List<String> OPCODES = IntStream.of(4, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20)
            .mapToObj(opcode -> "opcode " + opcode)
            .toList();

    private static final String ACK = "syndrome 0";
    private static final String RNR_NAK = "syndrome 1";
    private static final String NAK = "syndrome 3";

    @RegisterExtension
    final Lab lab = new Lab();

    @ParameterizedTest
    @CsvSource({HOST + "," + ALPHA, ALPHA + "," + HOST})
    void aSoftNodeAndADisniNodeExchangeDatagrams(String dialler, String listener) throws Exception {
        Capture capture = Capture.between(lab, dialler, listener);
        Command serve = lab.rds(
                        listener,
                        Lab.jdkFor(listener),
                        "serve --echo 4000 " + Lab.rdmaOptions(listener) + " --bind " + listener)
                .awaitOutput("ready");
        String arguments = "%s %s %s:4000 16 %s".formatted(Lab.adapter(dialler), dialler, listener, SIZES);
        assertThat(lab.java(dialler, Exchange.class, arguments).succeed()).isEqualTo("16 echoes exact\n");
        assertThat(serve.output()).doesNotContain("WARN", "ERROR");
        capture.assertRoce(dialler, listener, 2 << 20);
        assertThat(capture.assertReadable(HOST)).contains("opcode 0", "opcode 1", "opcode 2", "opcode 4");
    }

    @Test
    void rpingsClientValidatesWhatSoftServes() throws Exception {
        Command server =
                lab.java(HOST, Rping.class, "soft " + HOST + " " + PORT).awaitOutput("ready");
        String output =
                lab.start(ALPHA, "exec rping -c -v -a " + HOST + " " + RPING).succeed();
        assertThat(output.lines().filter(line -> line.startsWith("ping data: rdma-ping-")))
                .hasSize(Rping.ROUNDS);
        assertThat(output).doesNotContain("mismatch");
        assertThat(server.succeed()).endsWith(Rping.ROUNDS + " rounds exact\n");
    }

    @Test
    void rpingsServerAnswersSoft() throws Exception {
        Command server = lab.start(ALPHA, "exec rping -s -v -a " + ALPHA + " " + RPING);
        lab.start(ALPHA, "until rdma resource show cm_id | grep -q 'LISTEN.*:" + PORT + "'; do sleep 0.1; done")
                .succeed();
        assertThat(lab.java(HOST, Rping.class, "soft " + HOST + " " + PORT + " " + ALPHA)
                        .succeed())
                .isEqualTo(Rping.ROUNDS + " rounds exact\n");
        assertThat(server.succeed().lines().filter(line -> line.startsWith("server ping data: round ")))
                .hasSize(Rping.ROUNDS);
    }

    @ParameterizedTest
    @CsvSource({HOST + "," + ALPHA, ALPHA + "," + HOST, OTHER_HOST + "," + HOST})
    void everyKindOfRequestWorksBothWaysAndTsharkReadsIt(String dialler, String listener) throws Exception {
        Capture capture = Capture.between(lab, dialler, listener);
        Command waiting =
                lab.java(listener, Workout.class, verbsArguments(listener)).awaitOutput("ready");
        assertThat(lab.java(dialler, Workout.class, verbsArguments(dialler) + " " + listener)
                        .succeed())
                .endsWith("all exact\n");
        assertThat(waiting.succeed()).endsWith("all exact\n");

        Set<String> sent = capture.assertReadable(HOST);
        assertThat(sent).containsAll(OPCODES).contains(ACK, RNR_NAK);
        if (dialler.equals(HOST)) {
            assertThat(sent).as("REQ, RTU and DREQ").contains("cm 0x0010", "cm 0x0014", "cm 0x0015");
        } else {
            assertThat(sent).as("REP, DREP and a NAK").contains("cm 0x0013", "cm 0x0016", NAK);
        }
    }

    @Test
    void onJdk17SoftSaysWhatIsMissing() throws Exception {
        assertThat(Runtime.version().feature()).as("the lab's own JDK").isEqualTo(17);
        assertThat(sendToSoftRoce(Lab.JDK, HOST, ALPHA)).contains("needs JDK 19 or later, and this is JDK 17");
    }

    @Test
    void withAnotherNodePortSoftSaysWhatIsMissing() throws Exception {
        assertThat(sendToSoftRoce(Jdks.jdk25(), HOST + "@7000", ALPHA + "@7000"))
                .contains("needs the default port (UDP 4791)")
                .doesNotContain("JDK");
    }

    @Test
    void overIpv6SoftSaysWhatIsMissing() throws Exception {
        assertThat(sendToSoftRoce(Jdks.jdk25(), "[fd77::1]", "[fd77::11]"))
                .contains("needs IPv4")
                .doesNotContain("JDK");
    }

    /** Soft-RoCE would answer with a reject, had it been able to read the request. */
    private String sendToSoftRoce(Path jdk, String from, String to) throws Exception {
        String arguments = "send --timeout 5 %s --bind '%s:4000' --to '%s:4000' <<<hello"
                .formatted(Lab.rdmaOptions(HOST), from, to);
        String output = lab.rds(HOST, jdk, arguments).finish(1);
        assertThat(output).contains("0 delivered", "to talk to Soft-RoCE or hardware");
        return output;
    }

    private static String verbsArguments(String address) {
        return (Lab.isHost(address) ? "soft " : "disni ") + address + " " + PORT;
    }
}
