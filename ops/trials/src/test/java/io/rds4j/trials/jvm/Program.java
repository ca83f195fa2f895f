package io.rds4j.trials.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Await;
import io.rds4j.ib.transport.IbTransportProvider;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;

/** An application in a JVM of its own. It has the libraries, and SLF4J's provider for java.util.logging. */
final class Program implements AutoCloseable {
    static final Path THIS_JDK = Path.of(System.getProperty("java.home"));

    private final Path output = Files.createTempFile("program", ".txt");
    private final Process process;

    Program(Path jdk, List<String> options, Class<?> main, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(jdk.resolve("bin/java").toString(), "-ea"));
        command.addAll(options);
        command.addAll(List.of("-cp", classPath(), main.getName()));
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    /** Runs one to its end, checks that it succeeded, and returns its output. */
    static String run(Path jdk, List<String> options, Class<?> main, Object... arguments) throws Exception {
        try (Program program = new Program(jdk, options, main, arguments)) {
            assertThat(program.awaitExit()).as(program.output()).isZero();
            return program.output();
        }
    }

    String output() throws IOException {
        return Files.readString(output);
    }

    void terminate() {
        process.toHandle().destroy();
    }

    int awaitExit() throws Exception {
        boolean ended = process.waitFor(2 * Await.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        assertThat(ended).as("it has ended, after: %s", output()).isTrue();
        return process.exitValue();
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        Files.delete(output);
    }

    /** The trials' own classes come last and without their services, which would name a second SLF4J provider. */
    private static String classPath() throws IOException {
        Path provider = origin(Program.class).resolveSibling("slf4j-jdk14.jar");
        return Stream.of(libraries().stream(), Stream.of(provider, programs()))
                .flatMap(paths -> paths)
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static List<Path> libraries() {
        Stream<Path> disni = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(Path::of)
                .filter(path -> path.getFileName().toString().startsWith("disni"));
        return Stream.concat(
                        Stream.of(RdsNode.class, CoreNode.class, IbTransportProvider.class, Logger.class)
                                .map(Program::origin),
                        disni)
                .toList();
    }

    private static synchronized Path programs() throws IOException {
        Path classes = origin(Program.class);
        Path copy = classes.resolveSibling("jvm-programs");
        Path folder = Path.of(Program.class.getPackageName().replace('.', '/'));
        Files.createDirectories(copy.resolve(folder));
        try (Stream<Path> files = Files.list(classes.resolve(folder))) {
            for (Path file : files.toList()) {
                Path target = copy.resolve(folder).resolve(file.getFileName());
                if (!Files.exists(target) || Files.mismatch(file, target) >= 0) {
                    Files.write(target, Files.readAllBytes(file));
                }
            }
        }
        return copy;
    }

    private static Path origin(Class<?> type) {
        try {
            return Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
