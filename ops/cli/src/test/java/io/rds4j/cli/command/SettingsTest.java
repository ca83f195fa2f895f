package io.rds4j.cli.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.cli.Parsed;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.node.NodeOptions;
import io.rds4j.cli.settings.Setting;
import io.rds4j.cli.settings.Settings;
import io.rds4j.spi.AddressRange;
import io.rds4j.spi.Builders;
import io.rds4j.spi.NodeSettings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    private static final String SERVE = "serve --bind 127.0.0.1@0";
    private static final String EVERYTHING = """
            bind=0.0.0.0@7000
            advertise=10.0.0.2
            name=n\u00f6rth
            transport=ib
            adapter=soft
            allow=10.0.0.0/8,::1
            forget-time=3m
            silence-limit=500ms
            linger=7
            memory-limit=64MiB
            busy-poll=true
            io-threads=3
            """;
    private static final NodeSettings EXPECTED = new NodeSettings(
            List.of(new NodeSettings.Local(NodeAddress.parse("0.0.0.0@7000"), NodeAddress.parse("10.0.0.2@7000"))),
            false,
            "n\u00f6rth",
            Set.of(TransportKind.IB),
            "soft",
            Duration.ofMinutes(3),
            Duration.ofMillis(500),
            Duration.ofSeconds(7),
            64 << 20,
            true,
            3,
            List.of(AddressRange.parse("10.0.0.0/8"), AddressRange.parse("::1")),
            null,
            List.of(),
            List.of());

    @TempDir
    Path folder;

    @Test
    void aFileTheEnvironmentAndTheFlagsEachReachTheBuilder() throws Exception {
        Map<String, String> variables = new HashMap<>();
        EVERYTHING.lines().forEach(line -> {
            String[] parts = line.split("=", -1);
            variables.put("RDS4J_" + parts[0].toUpperCase(Locale.ROOT).replace('-', '_'), parts[1]);
        });
        String flags = EVERYTHING.lines().map(line -> " --" + line).collect(Collectors.joining());

        assertThat(built("serve --config " + file(EVERYTHING), Map.of())).isEqualTo(EXPECTED);
        assertThat(built("serve", Map.of("RDS4J_CONFIG", file(EVERYTHING).toString())))
                .isEqualTo(EXPECTED);
        assertThat(built("serve", variables)).isEqualTo(EXPECTED);
        assertThat(built("serve" + flags, Map.of())).isEqualTo(EXPECTED);
    }

    @Test
    void aFlagBeatsAVariableWhichBeatsTheFile() throws Exception {
        Path file = file("bind=10.0.0.1\nname=file\nlinger=1\nforget-time=1\nallow=::1\nbusy-poll=on\nadapter=soft");
        NodeSettings node = built(
                "serve --name flag --allow 10.0.0.1 --allow 10.0.0.2 --busy-poll=false --transport tcp --config "
                        + file,
                Map.of("RDS4J_NAME", "env", "RDS4J_LINGER", "2", "RDS4J_BIND", "10.0.0.2", "RDS4J_CONFIG", "none"));
        assertThat(node.name()).isEqualTo("flag");
        assertThat(node.linger()).hasSeconds(2);
        assertThat(node.forgetTime()).hasSeconds(1);
        assertThat(node.silenceLimit()).hasSeconds(10);
        assertThat(node.locals().get(0).address().host()).isEqualTo("10.0.0.2");
        assertThat(node.allowed()).containsExactly(AddressRange.parse("10.0.0.1"), AddressRange.parse("10.0.0.2"));
        assertThat(node.busyPoll()).isFalse();
        assertThat(node.adapter()).isNull();
    }

    @Test
    void aFileReadsTheSameHoweverItWasSaved() throws Exception {
        Properties properties = new Properties();
        properties.load(new StringReader(EVERYTHING));
        ByteArrayOutputStream stored = new ByteArrayOutputStream();
        properties.store(stored, "as Java writes it");
        for (byte[] bytes : List.of(
                stored.toByteArray(),
                ("\ufeff" + EVERYTHING.replace("\n", "\r\n")).getBytes(UTF_8),
                ("\ufeff" + EVERYTHING.replace("\n", "\r\n")).getBytes(UTF_16LE),
                ("\ufeff" + EVERYTHING.replace("\n", "\r")).getBytes(UTF_16BE),
                EVERYTHING.replace("=", " :\t").replace("\n", " \u00a0\n\n  ").getBytes(UTF_8),
                EVERYTHING.replace("=", " ").strip().getBytes(UTF_8),
                EVERYTHING.replace("=", "=\"").replace("\n", "\" # why\n").getBytes(UTF_8),
                EVERYTHING.replace("=", " = '").replace("\n", "'\n! note \\\n").getBytes(UTF_8),
                (EVERYTHING.replace(",", ", \\\n    ") + "linger=7").getBytes(UTF_8),
                ("# caf\u00e9\n" + EVERYTHING.replace("\u00f6", "\\u00f6")).getBytes(ISO_8859_1))) {
            Path file = Files.write(folder.resolve("saved"), bytes);
            assertThat(built("serve --config " + file, Map.of()))
                    .as(new String(bytes, ISO_8859_1))
                    .isEqualTo(EXPECTED);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            name=C:\\new\\users\\tls.pem | C:\\new\\users\\tls.pem
            name=\\\\host\\share         | \\\\host\\share
            name=C\\:\\\\new\\\\tls.pem  | C:\\new\\tls.pem
            name=rack #4                 | rack #4
            name="rack # 4" # why        | rack # 4
            name=a=b                     | a=b
            """)
    void aValueKeepsWhatBelongsToIt(String line, String expected) throws Exception {
        assertThat(read(line).get(Setting.NAME)).contains(expected);
    }

    @ParameterizedTest
    @CsvSource({"10s, PT10S", "1.5, PT1.5S", "500 ms, PT0.5S", "10m, PT10M", "2 Minutes, PT2M", "1h, PT1H", "1d, P1D"})
    void aTimeHasAUnit(String text, Duration expected) throws Exception {
        assertThat(read("linger=" + text).get(Setting.LINGER)).contains(expected);
    }

    @ParameterizedTest
    @CsvSource({"256MiB, 256", "256 MB, 256", "256m, 256", "256Mi, 256", "1.5G, 1536", "8192k, 8", "8388608, 8"})
    void aSizeHasAUnit(String text, long mebibytes) throws Exception {
        assertThat(read("memory-limit=" + text).get(Setting.MEMORY_LIMIT)).contains(mebibytes << 20);
    }

    @Test
    void aRelativePathInAFileStartsAtThatFile() throws Exception {
        Settings settings = Settings.read(
                Map.of(), file("tls-cert=tls/a.pem\ntls-key=/b.pem").toString(), Map.of("RDS4J_TLS_CA", "c.pem"));
        assertThat(settings.get(Setting.TLS_CERT)).contains(folder.resolve("tls/a.pem"));
        assertThat(settings.get(Setting.TLS_KEY)).contains(Path.of("/b.pem"));
        assertThat(settings.get(Setting.TLS_CA)).contains(Path.of("c.pem"));
        assertThatThrownBy(() -> built(SERVE + " --config " + file("tls-cert=a\ntls-key=b\ntls-ca=c"), Map.of()))
                .hasMessageEndingWith("line 1: there is no file " + folder.resolve("a"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            forget-tmie=1           | unknown key 'forget-tmie' in FILE, line 2; did you mean 'forget-time'?
            rds4j.memoryLimit=8m    | unknown key 'rds4j.memoryLimit' in FILE, line 2; did you mean 'memory-limit'?
            RDS4J_TLS_CA=a          | did you mean 'tls-ca'?
            metrics-peer=1          | did you mean 'metrics-peers'?
            [node]                  | unknown key in FILE, line 2 (not shown, in case it is a secret); 'rds serve --help' lists the settings
            silence-limit=50ms      | silence-limit in FILE, line 2: '50ms' is not a time such as 500ms, 10s or 10m, from 100ms to 1d
            forget-time=0           | '0' is not a time
            linger=-1               | '-1' is not a time
            linger=1,5              | '1,5' is not a time
            memory-limit=256        | '256' is not a size from 8MiB to 16GiB
            io-threads=0            | '0' is not auto, or a whole number from 1 to 256
            memory-limit=999999999999g | is not a size
            busy-poll=maybe         | 'maybe' is not true or false
            metrics=9464            | '9464' is not HOST:PORT
            metrics=::1:9464        | or [::1]:9464
            metrics=a:65536         | from 0 to 65535
            metrics-peers=-1        | '-1' is not a number from 0 to
            allow=                  | allow in FILE, line 2: the value is empty
            tls-cert=""             | tls-cert in FILE, line 2: the value is empty
            allow=10.0.0.1,         | is not a list of IP addresses
            name=other              | name in FILE, line 2: line 1 gives it another value
            bind=10.0.0.1:7000      | a node port after '@'
            trusted-kernels=::1     | --trusted-kernels needs --secret-file, and cannot go with TLS; see trusted-kernels in FILE, line 2
            secret-file=            | secret-file in FILE, line 2: the value is empty
            tls-ca=ca.pem           | TLS needs all of --tls-cert, --tls-key and --tls-ca; see tls-ca in FILE, line 2
            """)
    void aBadLineIsNamed(String line, String expected) throws Exception {
        Path file = file("name=north\n" + line + (line.startsWith("bind") ? "" : "\nbind=127.0.0.1"));
        refusal(() -> built("serve --config " + file, Map.of())).contains(expected.replace("FILE", file.toString()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            RDS4J_TRANSPROT    | tcp  | unknown variable 'RDS4J_TRANSPROT'; did you mean 'RDS4J_TRANSPORT'?
            RDS4J_CONFIG_FILE  | a    | did you mean 'RDS4J_CONFIG'?
            RDS4J_METRICS_PORT | 9464 | did you mean 'RDS4J_METRICS_PEERS'?
            RDS4J_TRANSPORT    | udp  | transport in RDS4J_TRANSPORT: 'udp' is not auto, tcp or ib
            RDS4J_ALLOW        | ``   | allow in RDS4J_ALLOW: the value is empty
            RDS4J_CONFIG       | ``   | RDS4J_CONFIG: the value is empty
            """)
    void aBadVariableIsNamed(String name, String value, String expected) {
        refusal(() -> built(SERVE, Map.of(name, value))).contains(expected);
    }

    @Test
    void whatKubernetesOrAnImageSetsIsNoSetting() throws Exception {
        Map<String, String> links = new HashMap<>(Map.of("RDS4J_HOME", "/opt/rds4j", "RDS4J_VERSION", "1"));
        for (String service : List.of("RDS4J", "RDS4J_METRICS")) {
            links.put(service + "_SERVICE_HOST", "10.96.0.7");
            links.put(service + "_SERVICE_PORT", "18634");
            links.put(service + "_SERVICE_PORT_DATA_PLANE", "18634");
            links.put(service + "_PORT", "tcp://10.96.0.7:18634");
            links.put(service + "_PORT_18634_TCP", "tcp://10.96.0.7:18634");
            links.put(service + "_PORT_4791_UDP_ADDR", "10.96.0.7");
        }
        assertThat(built(SERVE, links)).isEqualTo(built(SERVE, Map.of()));
    }

    @ParameterizedTest
    @CsvSource({
        "9f2c41d07be35a68c1f04d92e7b6a3589f2c41d07be35a68c1f04d92e7b6a358, 9f2c",
        "q7Zk+Jw0/Tn3xVb8LmYc5RdHs2GfAe9UoPi4KtNvWy0=, q7Zk",
        "q7Zk:Jw0/Tn3xVb8LmYc5RdHs2Gf, q7Zk",
        "transport-2027-q7Zk, q7Zk"
    })
    void aSecretFileGivenAsTheSettingsFileIsNotQuoted(String secret, String part) throws Exception {
        Path file = file("# the cluster secret\n" + secret + "\n");
        refusal(() -> built(SERVE + " --config " + file, Map.of()))
                .startsWith("unknown key in " + file + ", line 2")
                .doesNotContain(part);
    }

    @Test
    void whatIsNoPropertiesFileIsRefused() throws Exception {
        Path odd = folder.resolve("odd");
        ThrowingCallable reading = () -> built(SERVE + " --config " + odd, Map.of());
        refusal(reading).startsWith("--config: cannot read " + odd);
        Files.write(odd, new byte[] {0x7f, 'E', 'L', 'F', 0});
        refusal(reading).contains("is not text");
        Files.writeString(odd, "#".repeat((1 << 20) + 1));
        refusal(reading).contains("over 1 MiB");
        Files.writeString(odd, "x".repeat(1 << 20));
        refusal(reading).contains("unknown key").hasSizeLessThan(300);
        Files.writeString(odd, "name=n\u00f6rth", ISO_8859_1);
        refusal(reading).contains("line 1 is not UTF-8");
        refusal(() -> built(SERVE + " --config " + folder, Map.of())).startsWith("--config: cannot read " + folder);
    }

    @Test
    void bindStandsForTheFlagOfThatName() throws Exception {
        RecvCommand recv = Parsed.of("recv", Map.of("RDS4J_BIND", "[::1]@7:8")).command(RecvCommand.class);
        assertThat(recv.bind).isEqualTo(RdsAddress.parse("[::1]@7:8"));
        Map<String, String> service = Map.of("RDS4J_BIND", "10.0.0.1", "RDS4J_ADVERTISE", "10.0.0.2");
        BlocksCommand.Get get =
                Parsed.of("blocks get --store a:2 name file", service).command(BlocksCommand.Get.class);
        assertThat(get.bind).isEqualTo(NodeAddress.parse("10.0.0.1"));
        refusal(() -> Parsed.of("recv", service)).contains("bind in RDS4J_BIND", "the port is missing");
        RdsNode.Builder ping = Parsed.of("ping a", service).options().builder(NodeAddress.parse("10.0.0.1@0"));
        assertThat(Builders.read(ping).locals().get(0).advertised()).isNull();
    }

    @Test
    void aSecondNodeHasTheSettingsButNotTheIdentity() throws Exception {
        NodeOptions options = Parsed.of(SERVE + " --name north --advertise localhost --forget-time 3")
                .options();
        NodeAddress any = NodeAddress.parse("127.0.0.1@0");
        try (RdsNode first = options.over(NodeOptions.Transport.TCP, null).build(any)) {
            assertThat(first.name()).isEqualTo("north");
            assertThat(first.address().toString()).matches("localhost@[1-9][0-9]+");
            NodeSettings second =
                    Builders.read(options.over(NodeOptions.Transport.IB, "soft").builder(any));
            assertThat(second.forgetTime()).hasSeconds(3);
            assertThat(second.name()).isNull();
            assertThat(second.locals()).containsExactly(new NodeSettings.Local(any, null));
        }
    }

    @Test
    void theManualHasARowForEachSetting() throws Exception {
        String page = Files.readString(Path.of("../../docs/configuration.md"));
        for (Setting<?> setting : Setting.all()) {
            assertThat(page)
                    .contains("| `%s` | `%s`, `%s` |".formatted(setting.key(), setting.variable(), setting.flag()));
        }
        String example = page.split("```properties\n", -1)[1].split("```", -1)[0];
        assertThat(read(example).get(Setting.BIND)).isPresent();
    }

    private Path file(String text) throws IOException {
        return Files.writeString(folder.resolve("rds4j.properties"), text);
    }

    private Settings read(String text) throws IOException {
        return Settings.read(Map.of(), file(text).toString(), Map.of());
    }

    private static NodeSettings built(String arguments, Map<String, String> environment) throws CommandFailure {
        Parsed parsed = Parsed.of(arguments, environment);
        return Builders.read(parsed.options().builder(parsed.command(ServeCommand.class).bind));
    }

    private static AbstractStringAssert<?> refusal(ThrowingCallable action) {
        CommandFailure failure = Assertions.catchThrowableOfType(CommandFailure.class, action);
        assertThat(failure).isNotNull().matches(CommandFailure::isUsage, "bad usage");
        return assertThat(failure.getMessage());
    }
}
