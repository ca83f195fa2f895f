package io.rds4j.lab;

import static io.rds4j.lab.Lab.BETA;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Jdks;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the commands say of a real device, and of what befalls it. */
class DeviceLab {
    @RegisterExtension
    final Lab lab = new Lab();

    @Test
    void devicesDescribesSoftRoce() throws Exception {
        String output = lab.rds(BETA, Jdks.jdk25(), "devices").succeed();
        assertThat(output)
                .containsSubsequence(
                        "device rxe0", BETA, "active, Ethernet", "1,024 bytes", "::ffff:" + BETA, "128 in, 128 out")
                .contains("Nothing stands in the way")
                .doesNotContain("cannot be used");
    }

    /** The device is a spare one, since Soft-RoCE may not survive these events. */
    @Test
    void aNodeHearsThatItsPortIsDownAndThatItsDeviceIsGone() throws Exception {
        lab.start(
                        BETA,
                        "ip link add spare2 up type dummy && ip addr add 10.77.2.1/24 dev spare2 && rdma link add rxe2 type rxe netdev spare2")
                .succeed();
        Command serve = lab.rds(BETA, "serve --transport ib --bind 10.77.2.1").awaitOutput("ready");
        try {
            lab.start(BETA, "ip link set spare2 down").succeed();
            serve.awaitOutput("port 1 of RDMA device rxe2 went down");
            lab.start(BETA, "ip link set spare2 up").succeed();
            Command removal = lab.start(BETA, "exec rdma link delete rxe2");
            serve.awaitOutput("RDMA device rxe2 has failed or was removed");
            // Soft-RoCE's removal waits until every process has let go of the device.
            removal.succeed();
        } finally {
            serve.stop();
            lab.start(BETA, "ip link delete spare2").succeed();
        }
    }
}
