package io.rds4j.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class ProgressTest {
    @Test
    void theLineMakesWayForALogAndLeavesNothingBehind() {
        PrintStream real = System.err;
        ByteArrayOutputStream screen = new ByteArrayOutputStream();
        System.setErr(new PrintStream(screen, true, UTF_8));
        try (Progress progress = new Progress(() -> "")) {
            progress.takeOver();
            progress.draw("long");
            progress.draw("ab");
            System.err.print("WARN");
            progress.draw("not now");
            System.err.print(" text\n");
            progress.draw("c");
        } finally {
            System.setErr(real);
        }
        assertThat(screen.toString(UTF_8)).isEqualTo("\rlong\rab  \r    \rWARN text\n\rc\r \r");
    }
}
