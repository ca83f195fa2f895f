package io.rds4j.samples;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class GreetingTest {
    @Test
    void itPrintsTheGreeting() throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(
                        java, "-cp", System.getProperty("java.class.path"), Greeting.class.getName())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            assertThat(process.waitFor(1, TimeUnit.MINUTES)).isTrue();
            assertThat(process.inputReader(StandardCharsets.UTF_8).lines()).containsExactly("hello");
            assertThat(process.exitValue()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    @Test
    void theReadmeShowsThisCode() throws Exception {
        String example =
                Files.readString(Path.of("../README.md")).split("```java", 2)[1].split("```", 2)[0];
        String source = Files.readString(Path.of("src/main/java/io/rds4j/samples/Greeting.java"));

        assertThat(source).containsIgnoringWhitespaces(example);
        assertThat(example.strip().lines()).hasSizeLessThan(10);
    }
}
