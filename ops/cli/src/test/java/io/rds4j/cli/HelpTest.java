package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.rds4j.cli.console.StopSignal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

class HelpTest {
    /** From an indented line's {@code rds} to the shell's next operator or comment. */
    private static final Pattern EXAMPLE =
            Pattern.compile("(?m)^ +(?:[^# ].*[|(] ?|ops/|(?:\\w+=\\S+ )+)?rds ([^|<>&)#\\n]+)");

    static Stream<Named<CommandLine>> commands() {
        return tree(new Parser(new StopSignal()).rds)
                .map(command -> Named.of(command.getCommandSpec().qualifiedName(), command));
    }

    private static Stream<CommandLine> tree(CommandLine command) {
        return Stream.concat(
                Stream.of(command), command.getSubcommands().values().stream().flatMap(HelpTest::tree));
    }

    @ParameterizedTest
    @MethodSource("commands")
    void eachCommandHasExamplesThatTheParserTakes(CommandLine command) throws Exception {
        String help = command.getUsageMessage(CommandLine.Help.Ansi.OFF);
        assertThat(help).containsPattern("\nExamples?\\b");
        String examples = help.substring(help.indexOf("\nExample")).replaceAll("\\\\\n", " ");
        List<String> shown = new ArrayList<>();
        for (Matcher example = EXAMPLE.matcher(examples); example.find(); ) {
            String[] words = example.group(1).strip().split(" +", -1);
            Parser parser = new Parser(new StopSignal(), words);
            ParseResult parsed = parser.rds.parseArgs(words);
            if (Stream.of(words).noneMatch(word -> word.matches("--config|--help"))) {
                parser.configure(parsed, Map.of());
            }
            shown.add(Parser.chosen(parsed).getCommandSpec().qualifiedName());
        }
        assertThat(shown)
                .hasSize((int) examples.lines()
                        .filter(line -> line.matches(" +(?=[^# ]).*\\brds .*"))
                        .count())
                .anyMatch(name -> name.startsWith(command.getCommandSpec().qualifiedName()));
    }

    @Test
    void noSettingRunsIntoItsDescription() {
        CommandLine serve =
                new Parser(new StopSignal(), "serve").rds.getSubcommands().get("serve");
        String help = serve.getUsageMessage(CommandLine.Help.Ansi.OFF);
        assertThat(help).containsPattern("--trusted-kernels=\\S+\n {35}Kernels that need no secret");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            sned                            | unknown command 'sned'; did you mean 'send'? See 'rds --help'
            bnech                           | unknown command 'bnech'; did you mean 'bench'? See 'rds --help'
            version                         | unknown command 'version'; did you mean '--version'? See 'rds --help'
            xyzzy                           | unknown command 'xyzzy'; see 'rds --help'
            blocks sevre                    | unknown command 'sevre'; did you mean 'serve'? See 'rds blocks --help'
            serve --bnid 127.0.0.1          | unknown option '--bnid'; did you mean '--bind'? See 'rds serve --help'
            serve --forgettime=1            | unknown option '--forgettime'; did you mean '--forget-time'? See 'rds serve --help'
            send --bind a:0 --too b:2       | unknown option '--too'; did you mean '--to'? See 'rds send --help'
            ping -x a                       | unknown option '-x'; see 'rds ping --help'
            devices soft                    | unexpected argument 'soft'; see 'rds devices --help'
            """)
    void aMistypedWordIsMatchedWithTheNearest(String arguments, String expected) {
        assertThat(UsageErrors.describe(catchThrowableOfType(ParameterException.class, () -> Parsed.of(arguments))))
                .isEqualTo(expected);
    }
}
