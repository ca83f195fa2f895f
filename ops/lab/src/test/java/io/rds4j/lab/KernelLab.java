package io.rds4j.lab;

import static io.rds4j.lab.Lab.ALPHA;
import static io.rds4j.lab.Lab.BETA;
import static io.rds4j.lab.Lab.HOST;
import static io.rds4j.lab.Lab.KERNEL;
import static io.rds4j.lab.Lab.SIZES;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Jdks;
import io.rds4j.lab.peer.Exchange;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our node and Linux RDS. */
class KernelLab {
    @RegisterExtension
    final Lab lab = new Lab();

    @ParameterizedTest
    @ValueSource(strings = {HOST, "192.168.77.200"})
    void theKernelAnswersOurPingsOverTcp(String source) throws Exception {
        assertAnswersPings(HOST, source, "tcp");
    }

    @Test
    void theKernelAnswersOurPingsOverRdma() throws Exception {
        assertAnswersPings(ALPHA, ALPHA, "ib");
    }

    @ParameterizedTest
    @ValueSource(strings = {"192.168.77.2", "192.168.77.201"})
    void theKernelDialsUsOverTcp(String address) throws Exception {
        assertServesTheKernel(HOST, address, "tcp");
    }

    @Test
    void theKernelDialsUsOverRdma() throws Exception {
        assertServesTheKernel(BETA, BETA, "ib");
    }

    @Test
    void theKernelDialsASoftNode() throws Exception {
        String address = "192.168.77.4";
        Capture capture = Capture.between(lab, KERNEL, address);
        assertServes(
                lab.rds(HOST, Jdks.jdk25(), "serve --echo 4000 " + Lab.rdmaOptions(HOST) + " --bind " + address),
                address,
                "ib");
        capture.assertRoce(KERNEL, address, 3 << 20);
    }

    @Test
    void aSoftNodeDialsTheKernel() throws Exception {
        String address = "192.168.77.5";
        Capture capture = Capture.between(lab, address, KERNEL);
        lab.start(KERNEL, kernelPeer("ib", address) + "echo").awaitOutput("ready");
        String arguments = "soft %s %s:5000 24 %s".formatted(address, KERNEL, SIZES);
        assertThat(lab.java(HOST, Exchange.class, arguments).succeed()).isEqualTo("24 echoes exact\n");
        capture.assertRoce(address, KERNEL, 3 << 20);
    }

    /** The kernel keeps a connection for each transport. Its connect-back request must not be taken as meant for the RDMA one. */
    @Test
    void aHigherKernelReachesOneNodeOverBothTransports() throws Exception {
        String address = "192.168.77.3";
        lab.addAddress(BETA, address + "/24");
        Command serve = lab.rds(BETA, "serve --echo 4000 --bind " + address).awaitOutput("ready");
        for (String transport : List.of("ib", "tcp", "ib")) {
            assertThat(lab.start(KERNEL, kernelPeer(transport, address) + "exchange --count 50")
                            .succeed())
                    .isEqualTo("50 echoes exact\n");
        }
        assertThat(serve.output()).doesNotContain("WARN", "ERROR");
        lab.start(BETA, "ip addr del " + address + "/24 dev eth0").succeed();
    }

    @AfterEach
    void theKernelHasNotOopsed() throws Exception {
        assertThat(lab.start(KERNEL, "dmesg").succeed()).doesNotContain("WARNING:", "BUG:", "Call Trace");
    }

    private void assertAnswersPings(String machine, String source, String transport) throws Exception {
        String output = lab.rds(
                        machine, "ping -c 3 -i 0.5 --transport %s -I %s %s".formatted(transport, source, KERNEL))
                .succeed();
        assertThat(output.lines().filter(line -> line.matches(" +[1-3]: [0-9]+ usec")))
                .as(output)
                .hasSize(3);
    }

    private void assertServesTheKernel(String machine, String address, String transport) throws Exception {
        assertServes(
                lab.rds(machine, "serve --echo 4000 --transport " + transport + " --bind " + address),
                address,
                transport);
    }

    private void assertServes(Command serve, String address, String transport) throws Exception {
        serve.awaitOutput("ready");
        String peer = kernelPeer(transport, address);
        assertThat(lab.start(KERNEL, peer + "ping --count 3").succeed()).isEqualTo("3 pongs\n");
        assertThat(lab.start(KERNEL, peer + "exchange --count 24 --sizes " + SIZES)
                        .succeed())
                .isEqualTo("24 echoes exact\n");
        assertThat(lab.start(KERNEL, peer + "exchange --count 500").succeed()).isEqualTo("500 echoes exact\n");
        assertThat(serve.output()).doesNotContain("WARN", "ERROR");
    }

    private static String kernelPeer(String transport, String address) {
        return "exec /usr/bin/python3 %s --transport %s --bind %s:5000 --to %s:4000 "
                .formatted(Lab.quote(Lab.ROOT.resolve("ops/lab/kernel-peer.py")), transport, KERNEL, address);
    }
}
