package io.rds4j.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.cli.Parsed;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.stress.Hosts;
import io.rds4j.cli.stress.Lines;
import io.rds4j.cli.stress.Recording;
import io.rds4j.cli.stress.ReportOptions;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.FrameStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.ParameterException;

class StressCommandTest {
    private final String activeHost = Hosts.next();
    private final String passiveHost = Hosts.next();

    @ParameterizedTest
    @CsvSource({
        "tcp-stress, 4100, -p 4100 -t 2 -d 2 -q 256 -a 64 -v -T 2",
        "tcp-stress, 4100, --port 4100 --tasks 2 --depth 2 --req-bytes 256 --ack-bytes 64 --verify --time 2",
        "ib-stress-rdma, 4000, --rdma-bytes 8k -q 256 -a 64 -v -T 3 --rdma-use-notify 1",
        "ib-stress-rdma, 4000, -D 8k -q 0x100 -a64 -vT3"
    })
    void theRecordedFlagsGiveTheRecordedBlock(String name, int port, String flags) throws Exception {
        byte[] expected = Recording.of(name).block();
        byte[] sent = sentBy(flags, port, expected.length);
        ByteBuffer.wrap(expected).put(16, sent, 16, 8); // The addresses, which sentBy checks.
        assertThat(sent).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-o -M 2 -I 3 -Q 6", "-Q 1 --one-way --rdma-mode 2 --rdma-buf=3 --tos 6 -a 0"})
    void everyOtherFlagOfTheBlockReachesIt(String flags) throws Exception {
        byte[] sent = sentBy(
                "-D 1K -z -V --show-params --show-perfdata --use-cong-monitor 0 --rdma-use-get-mr 1 --rdma-use-fence=0"
                        + " --rdma-cache-mrs 1 --rdma-use-once 0 --rdma-key-o-meter --rdma-alignment 4"
                        + " --connect-retries 1m " + flags,
                4000,
                77);
        assertThat(ByteBuffer.wrap(sent).getInt(16 + 8)).as("the ack size").isEqualTo(63);
        assertThat(HexFormat.of().formatHex(sent, 16 + 32, 77))
                .isEqualTo("01000100" + "0101" + "00" + "0001000101" + "ff0102" + "00000003" + "00000004" + "00100000"
                        + "0600");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -s 127.0.0.1 -q 2m                | request size (-q) must be from 60 to 1048576, not 2097152
            -s 127.0.0.1 -T 4g                | run time (-T) must be from 0 to 4294967295
            -s 127.0.0.1 -Q 256               | type of service (-Q) must be from 0 to 255
            -s 127.0.0.1 -t 64 -d 64 -q 1m    | total memory
            -s 127.0.0.1 -a 59                | ack size (-a) must be from 60
            -s 127.0.0.1 --timeout 0          | --timeout must be more than 0
            -s [::1]                          | -s must be IPv4
            -r 0.0.0.0 -s 127.0.0.1           | -r must be one host
            -r 127.0.0.1@0                    | node port cannot be 0
            -r 127.0.0.1 -p 64k               | -p must be from 0 to 65534
            -r 127.0.0.1 --transport tcp --adapter soft | cannot go with --transport tcp
            """)
    void badUsageIsRefusedBeforeAnythingIsSent(String flags, String problem) throws Exception {
        assertThatThrownBy(parse(flags)::call)
                .isInstanceOfSatisfying(
                        CommandFailure.class,
                        failure -> assertThat(failure.isUsage()).isTrue())
                .hasMessageContaining(problem);
    }

    @ParameterizedTest
    @CsvSource({
        "-q 1x, is not a number",
        "-d=-1, is not a number",
        "-q 9999999999g, is not a number",
        "--rdma-use-once 2, is not 0 or 1",
        "-s ::1, the protocol is IPv4 only",
        "-r 127.0.0.1:4000, -p gives the port"
    })
    void aMalformedValueIsRefused(String flags, String problem) {
        assertThatThrownBy(() -> parse(flags))
                .isInstanceOf(ParameterException.class)
                .hasMessageContaining(problem);
    }

    @ParameterizedTest
    @Timeout(30)
    @ValueSource(strings = {"-p 0", "-p 0 -r 0.0.0.0", "-p 0 -r HOST", "-s HOST", "-r HOST -s HOST"})
    void aBadSettingIsFoundBeforeASideListensOrConnects(String addresses) throws Exception {
        String side = addresses.replace("HOST", passiveHost);
        assertThatThrownBy(parse(side + " --transport ib --adapter nope")::call).hasMessageContaining("'nope'");
        assertThatThrownBy(parse(side + " --secret-file missing")::call).hasMessageContaining("no such file");
        assertThatThrownBy(parse(side + " --tls-cert pom.xml --tls-key pom.xml --tls-ca pom.xml")::call)
                .hasMessageContaining("pom.xml has no");
    }

    @Test
    void outliersAreShownOnlyWhenAskedForAndZeroIsALimitLikeAnother() throws Exception {
        assertThat(parse("-z").outlierMicros).isEqualTo(ReportOptions.NO_OUTLIERS);
        assertThat(parse("--show-outliers 0").outlierMicros).isZero();
    }

    private byte[] sentBy(String flags, int port, int length) throws Exception {
        FutureTask<Integer> run =
                new FutureTask<>(parse("--transport tcp -r " + activeHost + " -s " + passiveHost + " " + flags));
        byte[] block;
        try (ServerSocket listener = FrameStream.listen(passiveHost, port)) {
            new Thread(run).start();
            try (Socket control = listener.accept()) {
                block = control.getInputStream().readNBytes(length);
                assertThat(control.getInputStream().read()).as("the go byte").isZero();
                assertThat(control.getInetAddress().getHostAddress()).isEqualTo(activeHost);
                assertThat(block)
                        .containsSequence(ByteBuffer.allocate(8)
                                .put(control.getLocalAddress().getAddress())
                                .put(control.getInetAddress().getAddress())
                                .array());
            }
        }
        assertThatThrownBy(() -> Await.result(run))
                .hasMessageContaining("closed the control stream before its go byte");
        return block;
    }

    private static StressCommand parse(String flags) throws CommandFailure {
        StressCommand command = Parsed.of("stress " + flags).command(StressCommand.class);
        command.console = new Lines();
        return command;
    }
}
