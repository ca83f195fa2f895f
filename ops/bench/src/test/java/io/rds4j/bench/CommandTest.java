package io.rds4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class CommandTest {
    @Test
    void theHelpsExamplesParseAndFindRows() {
        List<String> examples = Main.parser()
                .getUsageMessage(CommandLine.Help.Ansi.OFF)
                .lines()
                .filter(line -> line.startsWith("  ops/rds bench "))
                .toList();
        assertThat(examples).isNotEmpty();
        for (String example : examples) {
            CommandLine parser = Main.parser();
            parser.parseArgs(Pattern.compile("'[^']*'|\\S+")
                    .matcher(example)
                    .results()
                    .skip(2)
                    .map(word -> word.group().replace("'", ""))
                    .toArray(String[]::new));
            assertThat(parser.<Main>getCommand().selectedCases()).isNotEmpty();
        }
    }

    @Test
    void theCompletionScriptsStandInHasTheSameFlags() throws Exception {
        String standIn = Files.readString(Path.of("../cli/src/main/java/io/rds4j/cli/command/BenchCommand.java"));
        assertThat(Pattern.compile("\"(--[a-z-]+)\"").matcher(standIn).results().map(flag -> flag.group(1)))
                .containsExactlyInAnyOrderElementsOf(Main.parser().getCommandSpec().optionsMap().keySet().stream()
                        .filter(flag -> !flag.matches("-h|--help|--version"))
                        .toList());
    }

    @Test
    void aMistypedFlagIsMatched() {
        CommandLine.ParameterException failure = catchThrowableOfType(
                CommandLine.ParameterException.class, () -> Main.parser().parseArgs("--rouds", "1"));
        assertThat(Main.describe(failure)).contains("did you mean --rounds?");
    }

    @Test
    void aSignalIsAFailureThatLeavesNoWorkerAndNoProgressOffATerminal(@TempDir Path folder) throws Exception {
        Site site = new Site(Site.OWN_JDK, Placement.unpinned("in a test"), Site.LOOPBACK, false);
        List<String> command = site.java(Main.class);
        command.addAll(List.of("--only", "^64 KiB one way: rds4j$"));
        Path errors = folder.resolve("errors");
        Process bench =
                new ProcessBuilder(command).redirectError(errors.toFile()).start();
        try {
            List<ProcessHandle> workers = List.of();
            while (workers.size() < 2 && !bench.waitFor(10, TimeUnit.MILLISECONDS)) {
                workers = bench.children().toList();
            }
            bench.toHandle().destroy();
            assertThat(bench.waitFor()).isOne();
            assertThat(workers).hasSize(2).noneMatch(ProcessHandle::isAlive);
            assertThat(Files.readString(errors, UTF_8))
                    .endsWith("rds bench: stopped by a signal before the end, so the figures are given up\n")
                    .doesNotContain("round 1");
        } finally {
            bench.destroyForcibly();
        }
    }
}
