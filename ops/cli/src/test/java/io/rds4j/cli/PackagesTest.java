package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PackagesTest {
    private static final Path SOURCE = Path.of("src/main/java/io/rds4j/cli");
    private static final Pattern IMPORT =
            Pattern.compile("import (?:static )?io\\.rds4j\\.cli((?:\\.[a-z]+)*)\\.[A-Z]");

    /** Each package may use only those after it. The first is {@code io.rds4j.cli} itself. */
    private static final List<String> ORDER = List.of(
            "",
            ".command",
            ".demo",
            ".ping",
            ".info",
            ".selftest",
            ".selftest.steps",
            ".stress",
            ".stress.wire",
            ".node",
            ".metrics",
            ".tls",
            ".settings",
            ".console");

    @Test
    void eachPackageUsesOnlyThoseBelowIt() throws IOException {
        for (Path file : sources()) {
            assertThat(ORDER).contains(packageOf(file));
            List<String> used = IMPORT.matcher(Files.readString(file))
                    .results()
                    .map(match -> match.group(1))
                    .toList();
            assertThat(used)
                    .as("what %s imports", file)
                    .isSubsetOf(ORDER.subList(ORDER.indexOf(packageOf(file)), ORDER.size()));
        }
    }

    @Test
    void eachPackageHasAtMostTwentyClasses() throws IOException {
        List<Path> files = sources();
        for (String name : ORDER) {
            assertThat(files).filteredOn(file -> packageOf(file).equals(name)).hasSizeBetween(1, 20);
        }
    }

    private static List<Path> sources() throws IOException {
        try (Stream<Path> files = Files.walk(SOURCE)) {
            return files.filter(Files::isRegularFile).toList();
        }
    }

    private static String packageOf(Path file) {
        return file.getParent().toString().substring(SOURCE.toString().length()).replaceAll("[/\\\\]", ".");
    }
}
