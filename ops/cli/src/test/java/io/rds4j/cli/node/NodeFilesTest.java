package io.rds4j.cli.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.cli.Parsed;
import io.rds4j.cli.command.DevicesCommand;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files that a command's settings name. A second reading of a pipe would block, and no interrupt ends that. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class NodeFilesTest {
    private static final String SECRET = "zq7-0123456789abcdef";
    private static final String PING = "ping 127.0.0.1 --transport tcp";
    private static final NodeAddress ANY_PORT = NodeAddress.parse("127.0.0.1@0");

    @RegisterExtension
    final Rig rig = new Rig();

    @TempDir
    Path folder;

    @Test
    void aPipeIsReadOnceForARehearsalAndEveryNode() throws Exception {
        Path secret = Path.of("").toAbsolutePath().relativize(pipe("secret", SECRET));
        NodeOptions options = Parsed.of(PING + " --config " + pipe("config", "secret-file=" + secret))
                .options();
        options.checkCanOpen(ANY_PORT);
        Files.delete(secret);
        RdsSocket peer = Rig.bind(rig.open(Rig.tcp().clusterSecret(SECRET.getBytes(UTF_8))));
        for (int i = 0; i < 2; i++) {
            try (RdsNode node = options.build(ANY_PORT)) {
                node.start();
                Traffic.pass(Rig.bind(node), peer.localAddress(), peer);
            }
        }
    }

    @Test
    void onePipeMayHoldAllTheTlsFiles() throws Exception {
        Path pem = pipe("pem", "nothing");
        NodeOptions options = Parsed.of(PING + " --tls-cert " + pem + " --tls-key " + pem + " --tls-ca " + pem)
                .options();
        assertThatThrownBy(options::checkSettings).hasMessageContaining(pem + " has no");
    }

    @ParameterizedTest
    @CsvSource({"--config, name=north", "--secret-file, " + SECRET})
    void theDeviceTestRefusesAPipeThatItsChildWouldWaitOn(String flag, String text) throws Exception {
        Parsed parsed = Parsed.of("devices --test --adapter soft " + flag + " " + pipe("pipe", text));
        assertThatThrownBy(parsed.command(DevicesCommand.class)::call).hasMessageContaining("cannot read a pipe");
    }

    @ParameterizedTest
    @ValueSource(strings = {SECRET, "/zq7/0123+456789abcde=", "zq7\0"})
    void aValueThatNamesNoFileIsNotShown(String value) throws Exception {
        Path config = Files.writeString(folder.resolve("config"), "secret-file=" + value.replace("\0", "\\u0000"));
        assertHidden(PING + " --config " + config, Map.of());
        assertHidden(PING + " --secret-file " + value, Map.of());
        assertHidden(PING, Map.of("RDS4J_SECRET_FILE", value.repeat(40)));
    }

    @Test
    void norIsAPrivateKey() {
        assertThatThrownBy(() -> Parsed.of(
                                PING + " --tls-cert pom.xml --tls-ca pom.xml",
                                Map.of("RDS4J_TLS_KEY", "-----BEGIN PRIVATE KEY-----\nzq7"))
                        .options()
                        .checkSettings())
                .hasMessage("tls-key in RDS4J_TLS_KEY: give the name of a file, and not the key itself");
    }

    @Test
    void whatExistsAndCannotBeReadIsNamed() throws Exception {
        assertThatThrownBy(Parsed.of(PING + " --secret-file " + folder).options()::checkSettings)
                .hasMessageStartingWith("--secret-file: cannot read " + folder);
    }

    @Test
    void twoSecretsAndAFileThatAllMayWriteAreEachToldOnce() throws Exception {
        assertThat(logOf(SECRET, "rw-r--r--")).doesNotContain("two secrets", "may write");
        assertThat(logOf(SECRET + "\n" + SECRET + "2", "rw-rw-rw-"))
                .containsOnlyOnce("it has two secrets")
                .containsOnlyOnce("Every user may write")
                .doesNotContain(SECRET);
    }

    private String logOf(String text, String mode) throws Exception {
        Path file = Files.writeString(folder.resolve(mode), text);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
        NodeOptions options = Parsed.of(PING + " --secret-file " + file).options();
        try (ErrorOutput log = new ErrorOutput()) {
            options.checkSettings();
            options.checkCanOpen(ANY_PORT);
            return log.text();
        }
    }

    private static void assertHidden(String arguments, Map<String, String> environment) {
        assertThatThrownBy(() -> Parsed.of(arguments, environment).options().checkSettings())
                .hasMessageContaining("secret-file")
                .hasMessageNotContaining("zq7");
    }

    private Path pipe(String name, String text) throws Exception {
        Path pipe = folder.resolve(name);
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        Thread writer = new Thread(new FutureTask<>(() -> Files.writeString(pipe, text)));
        writer.setDaemon(true);
        writer.start();
        return pipe;
    }
}
