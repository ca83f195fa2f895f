package io.rds4j.cli.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs operators' programs, which a machine that only builds the project may lack. */
public final class Tools {
    private Tools() {}

    /** Skips the test unless a program is on the path. */
    public static void require(String program) {
        assumeTrue(
                System.getenv("PATH")
                        .replace(File.pathSeparatorChar, '\n')
                        .lines()
                        .anyMatch(folder -> Files.isExecutable(Path.of(folder, program))),
                program + " is not installed");
    }

    /** Returns all that a program prints. It must succeed. */
    public static String run(ProcessBuilder command) throws Exception {
        require(command.command().get(0));
        Process process = command.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor())
                .as("%s, which said: %s", command.command(), output)
                .isZero();
        return output;
    }
}
