package io.rds4j.trials.release;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Builds the last release from git's history. It installs nothing. */
final class Release {
    /** Change this at each release. */
    static final String COMMIT = "8c9e80c48b3d18a097f0f6c4b65972d49e104497";

    private static final Path CHECKOUT = Path.of("../..");
    private static final int TIMEOUT_MINUTES = 10;

    private Release() {}

    /** Returns its jars and those that it needs, with no logger, since the trials have their own. */
    static List<Path> build(Path folder) throws IOException, InterruptedException {
        Path log = folder.resolve("build.log");
        String archive = folder.resolve("source.tar").toString();
        run(
                "cannot read the last release, commit " + COMMIT
                        + ", from git's history; use a full clone, or run 'git fetch --unshallow'",
                log,
                CHECKOUT,
                List.of("git", "archive", "--output", archive, COMMIT));
        run("cannot unpack the last release", log, folder, List.of("tar", "-xf", archive));
        run(
                "cannot build the last release",
                log,
                folder,
                List.of("mvn", "-B", "-q", "-Dmaven.test.skip=true", "-pl", "ops/cli", "-am", "package"));
        try (Stream<Path> jars = Files.list(folder.resolve("ops/cli/target/lib"))) {
            return jars.filter(jar -> !jar.getFileName().toString().startsWith("slf4j-simple"))
                    .toList();
        }
    }

    private static void run(String failure, Path log, Path directory, List<String> command)
            throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            if (!process.waitFor(TIMEOUT_MINUTES, TimeUnit.MINUTES) || process.exitValue() != 0) {
                throw new IOException(failure + "\n" + Files.readString(log));
            }
        } finally {
            process.destroyForcibly();
        }
    }
}
