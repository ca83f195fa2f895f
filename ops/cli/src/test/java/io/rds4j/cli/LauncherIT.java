package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs a copy of the launcher in a small checkout, where scripts stand in for Maven and the JVM. */
class LauncherIT extends Commands {
    private Path checkout;
    private Path source;
    private Path launcher;

    @BeforeEach
    void makeCheckout() throws IOException {
        checkout = folder.resolve("a checkout");
        source = write(checkout.resolve("rds-core/src/main/java/A.java"), "");
        Files.createDirectories(checkout.resolve("ops/dist"));
        Files.copy(LAUNCHER.resolveSibling("dist/launch.sh"), checkout.resolve("ops/dist/launch.sh"));
        launcher = Files.copy(LAUNCHER, checkout.resolve("ops/rds"), StandardCopyOption.COPY_ATTRIBUTES);
        script("mvn", """
                echo build >>builds; echo chatter; cat >/dev/null; sleep 0.3
                mkdir -p ops/cli/target/lib && touch ops/cli/target/rds-cli.jar
                """);
        script("java", "echo \"pid $$\"; printf '%s\\n' \"$@\"; cat");
    }

    @Test
    void theRealCheckoutIsFreshAfterMavenHasPackagedIt() throws Exception {
        script("mvn", "echo it was thought stale; exit 1");
        assertThat(rds(
                                "--help",
                                builder -> builder.environment()
                                        .put(
                                                "PATH",
                                                folder.resolve("bin") + File.pathSeparator + System.getenv("PATH")))
                        .exits(0)
                        .out())
                .startsWith("Usage: rds");
    }

    @Test
    void itBuildsQuietlyAndBecomesTheJvmThroughALink() throws Exception {
        launcher = Files.createSymbolicLink(folder.resolve("link"), folder.relativize(launcher));
        Run run = launch().exits(0);
        assertThat(run.err()).isEmpty();
        assertThat(run.out().lines())
                .startsWith("pid " + run.process().pid())
                .containsSequence("-Da=*", "-Db", "-cp")
                .endsWith("io.rds4j.cli.Main", "two words", "input");
    }

    @Test
    void itBuildsAgainOnlyAfterAChange() throws Exception {
        launch().exits(0);
        launch().exits(0);
        assertThat(builds()).hasSize(1);
        try (Stream<Path> files = Files.walk(checkout)) {
            FileTime past = FileTime.from(Instant.now().minusSeconds(60));
            for (Path file : files.toList()) {
                Files.setLastModifiedTime(file, past);
            }
        }
        Files.delete(source);
        launch().exits(0);
        assertThat(builds()).hasSize(2);
    }

    @Test
    void launchersThatStartTogetherBuildOnceEvenAfterOneWasKilled() throws Exception {
        long dead = new ProcessBuilder("true").start().onExit().join().pid();
        Files.createSymbolicLink(
                Files.createDirectories(checkout.resolve("target")).resolve("launcher.lock"), Path.of("" + dead));
        for (Run run : List.of(launch(), launch(), launch())) {
            run.exits(0);
        }
        assertThat(builds()).hasSize(1);
    }

    @Test
    void aStaleLockWithTheLaunchersOwnIdIsCleared() throws Exception {
        Path lock = Files.createDirectories(checkout.resolve("target")).resolve("launcher.lock");
        script("relaunch", "ln -s $$ '" + lock + "' && exec '" + launcher + "'");
        launcher = folder.resolve("bin/relaunch");

        launch().exits(0);

        assertThat(builds()).hasSize(1);
    }

    @Test
    void aFailedBuildIsShownOnStandardError() throws Exception {
        script("mvn", "echo cannot find symbol; exit 1");
        Run run = launch().exits(1);
        assertThat(run.out()).isEmpty();
        assertThat(run.err()).isEqualTo("cannot find symbol\nrds: the build failed\n");
        assertThat(checkout.resolve("target")).isDirectoryNotContaining("glob:**.lock");
    }

    @Test
    void anOldJavaIsNamedBeforeAnythingIsBuilt() throws Exception {
        for (String version : List.of("1.8.0_452", "11.0.27", "16")) {
            write(folder.resolve("release"), "IMPLEMENTOR=\"x\"\nJAVA_VERSION=\"" + version + "\"\n");
            assertThat(launch().failure(1)).contains("Java 17 or later", "is " + version, "JAVA_HOME");
        }
        assertThat(checkout.resolve("builds")).doesNotExist();
    }

    private Run launch() throws IOException {
        Path input = write(Files.createTempFile(folder, "in", ""), "input\n");
        return rds("", builder -> {
            builder.command(launcher.toString(), "two words").redirectInput(input.toFile());
            builder.environment().put("JAVA_HOME", folder.toString());
            builder.environment().put("JAVA_OPTS", "-Da=* -Db");
            builder.environment().put("PATH", folder.resolve("bin") + File.pathSeparator + System.getenv("PATH"));
        });
    }

    private List<String> builds() throws IOException {
        return Files.readAllLines(checkout.resolve("builds"));
    }

    private void script(String name, String body) throws IOException {
        assertThat(write(folder.resolve("bin").resolve(name), "#!/bin/sh\n" + body + "\n")
                        .toFile()
                        .setExecutable(true))
                .isTrue();
    }

    private static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }
}
