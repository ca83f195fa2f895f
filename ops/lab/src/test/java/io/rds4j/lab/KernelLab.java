package io.rds4j.lab;

import static io.rds4j.lab.Lab.ALPHA;
import static io.rds4j.lab.Lab.BETA;
import static io.rds4j.lab.Lab.HOST;
import static io.rds4j.lab.Lab.KERNEL;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our node and Linux RDS. A kernel never forgets a peer, so each test meets it from an address of its own. */
class KernelLab {
    private static final String SIZES = "0,1,64,4095,4096,4097,65536,1048576";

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

    /** The kernel keeps a connection for each transport. Its knock must not be taken as meant for the RDMA one. */
    @Test
    void aHigherKernelReachesOneNodeOverBothTransports() throws Exception {
        String address = "192.168.77.3";
        lab.start(BETA, "ip addr add " + address + "/24 dev eth0").succeed();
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
        Command serve = lab.rds(machine, "serve --echo 4000 --transport " + transport + " --bind " + address)
                .awaitOutput("ready");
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
