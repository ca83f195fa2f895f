package io.rds4j.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.cli.Parsed;
import io.rds4j.cli.Parser;
import io.rds4j.cli.UsageErrors;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.ping.PingCommand;
import io.rds4j.cli.settings.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Between them, the first two tests have every option of rds-tools 2.0, both 2.0.7s and 2.3.11. */
class RdsToolsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            stress         | 127.0.0.1 | -r --recv-addr -s --send-addr
            stress         | 100       | -p --port -a --ack-bytes -q --req-bytes -d --depth -t --tasks -T --time -Q --tos
            stress         | 2         | -D --rdma-bytes -I --rdma-buffers -M --rdma-mode --rdma-alignment
            stress         | 2         | --connect-retries --show-outliers
            stress         | 1         | --rdma-use-once --rdma-use-get-mr --rdma-use-fence --rdma-use-notify
            stress         | 1         | --rdma-cache-mrs --use-cong-monitor
            stress         |           | -o --one-way -c --report-cpu -z --report-summary -v --verify -V --trace -h
            stress         |           | --rdma-key-o-meter --show-params --show-perfdata --show-histogram
            ping 127.0.0.1 | 2         | -c -i -n -Q
            ping 127.0.0.1 | 127.0.0.1 | -I
            info 1         |           | -a -c -k -n -r -s -t -T -I -v
            """)
    void theseAreTakenInEachFormAndTwice(String command, String value, String names) throws Exception {
        for (String name : names.split(" ", -1)) {
            String apart = value == null ? name : name + " " + value;
            String joined = value == null ? name : name + (name.startsWith("--") ? "=" : "") + value;
            for (String flags : List.of(apart, joined, apart + " " + joined)) {
                OptionSpec option =
                        Parsed.of(command + " " + flags).line().getParseResult().matchedOption(name);
                if (value == null) {
                    assertThat(option.<Boolean>getValue()).as(flags).isTrue();
                } else {
                    assertThat(option.stringValues()).as(flags).endsWith(value);
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "stress -R, -R or --rtprio",
        "stress -vRz, -R or --rtprio",
        "stress --rtprio, -R or --rtprio",
        "stress --async, --async",
        "stress --reset, --reset",
        "stress --cancel-sent-to, --cancel-sent-to",
        "stress --abort-after 3, --abort-after",
        "stress --abort-after=3, --abort-after",
        "stress --disable-inq, --disable-inq",
        "stress --always-bursty, --always-bursty",
        "stress --sync-always-bursty, --sync-always-bursty",
        "stress --sync, --sync-always-bursty",
        "info -p, -p",
        "info 1 -np, -p",
        "info 1 -I -o send_bytes, -o",
        "info -N 1, -N"
    })
    void theseAreRefusedByName(String arguments, String name) {
        assertThat(refusal(arguments)).matches(name + " is not supported: [^\n]+; see 'rds \\w+ --help'");
    }

    @Test
    void eachPrefixOfALongOptionIsTakenOrRefusedWithItsMatches() {
        CommandLine rds = new Parser(new StopSignal(), "stress").rds;
        Map<String, OptionSpec> options =
                rds.getSubcommands().get("stress").getCommandSpec().optionsMap();
        List<String> ours = new ArrayList<>(List.of("--config", "--timeout", "--version"));
        Setting.all().forEach(setting -> ours.add(setting.flag()));
        List<String> wrong = new ArrayList<>();
        options.forEach((name, option) -> {
            for (int end = "--a".length(); end < name.length(); end++) {
                String prefix = name.substring(0, end);
                List<String> matches = options.keySet().stream()
                        .filter(other -> other.startsWith(prefix) && !ours.contains(other))
                        .toList();
                String outcome = outcome(rds, prefix, matches.size() == 1 ? options.get(matches.get(0)) : option);
                boolean right = switch (matches.size()) {
                    case 0 -> outcome.startsWith("unknown option '" + prefix + "'");
                    case 1 -> outcome.equals(outcome(rds, matches.get(0), options.get(matches.get(0))));
                    default ->
                        Stream.concat(Stream.of(prefix), matches.stream())
                                .allMatch(word -> outcome.contains("'" + word + "'"));
                };
                if (!right && !options.containsKey(prefix)) {
                    wrong.add(prefix + ": " + outcome);
                }
            }
        });
        assertThat(wrong).isEmpty();
    }

    @Test
    void ourOptionsMakeNoneOfTheirsAmbiguous() throws Exception {
        StressCommand stress =
                Parsed.of("stress --tim 7 --ver --rdma-m=2 --con 3 --name --sh").command(StressCommand.class);
        assertThat(List.of(stress.runSeconds, stress.rdmaMode, stress.connectRetries))
                .containsExactly(7L, 2L, 3L);
        assertThat(stress.verify).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "ping --secret zq7+/0= 127.0.0.1, unknown option '--secret'; did you mean '--secret-file'?",
        "ping --secret zq7 127.0.0.1, unknown option '--secret'",
        "ping --secret=zq7 127.0.0.1, unknown option '--secret'",
        "ping --secret -czq7 127.0.0.1, unknown option '--secret'",
        "stress --secret zq7, unknown option '--secret'",
        "serve --secret zq7, unknown option '--secret'",
        "ping --secret-file -czq7 127.0.0.1, Expected parameter for option '--secret-file'",
        "ping --cou 1 127.0.0.1, unknown option '--cou'",
        "ping -x 1 127.0.0.1, unknown option '-x'",
        "info --bogus zq7 1, unknown option '--bogus'"
    })
    void aWrongOptionIsNamedAndItsValueIsNot(String arguments, String problem) {
        assertThat(refusal(arguments)).startsWith(problem).doesNotContain("zq7");
    }

    @Test
    void anAmbiguousAbbreviationIsOneLine() {
        assertThat(refusal("stress --rdma-b=1"))
                .isEqualTo("'--rdma-b' is not unique: it matches '--rdma-bytes', '--rdma-buffers';"
                        + " see 'rds stress --help'");
    }

    @Test
    void aWholeNameBeatsALongerOneAndTheLastValueWins() throws Exception {
        StressCommand stress =
                Parsed.of("stress --time 7 -t 2 --tasks=5 -vvzt3 --show-hist").command(StressCommand.class);
        assertThat(List.of(stress.runSeconds, stress.tasks)).containsExactly(7L, 3L);
        assertThat(List.of(stress.verify, stress.summaryOnly, stress.histogram)).containsOnly(true);
        assertThat(stress.timeout).hasSeconds(30);
    }

    @ParameterizedTest
    @CsvSource({
        "-c 1, stored",
        "--name first --name=second, second",
        "--name c, c",
        "--name name, name",
        "--name=-, -",
        "--name - --, -"
    })
    void aRepeatedSettingBeatsItsVariable(String flags, String name) throws Exception {
        Parsed ping = Parsed.of("ping 127.0.0.1 " + flags, Map.of("RDS4J_NAME", "stored", "RDS4J_TRANSPORT", "tcp"));
        try (RdsNode node = ping.options().build(NodeAddress.parse("127.0.0.1@0"))) {
            assertThat(node.name()).isEqualTo(name);
        }
    }

    @Test
    void otherCommandsStillTakeEachFlagOnceAndWhole() {
        assertThat(refusal("send --bind a:0 --to b:1 --to c:1")).contains("'--to'", "only once");
        assertThat(refusal("serve --bin a")).startsWith("unknown option '--bin'");
    }

    @ParameterizedTest
    @CsvSource({"0", "33"})
    void pingHasFromOneTo32Sockets(int sockets) throws Exception {
        assertThatThrownBy(Parsed.of("ping 127.0.0.1 -n " + sockets).command(PingCommand.class)::call)
                .hasMessage("-n must be from 1 to 32, not " + sockets);
    }

    /** Returns the option that a word was taken for, or the complaint. */
    private static String outcome(CommandLine rds, String word, OptionSpec meant) {
        try {
            String argument = meant.arity().min() == 0 ? word : word + "=1";
            return Parser.chosen(rds.parseArgs("stress", argument))
                    .getParseResult()
                    .matchedOptions()
                    .get(0)
                    .longestName();
        } catch (ParameterException refused) {
            return UsageErrors.describe(refused);
        }
    }

    private static String refusal(String arguments) {
        return UsageErrors.describe(catchThrowableOfType(ParameterException.class, () -> Parsed.of(arguments)));
    }
}
