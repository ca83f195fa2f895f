package io.rds4j.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** The base of tests that run real processes through the launcher. Text here is ISO 8859-1: one char per byte. */
abstract class Commands {
    static final Path LAUNCHER = Path.of("../rds").toAbsolutePath().normalize();
    static final String SEND = "send --bind 127.0.0.1@0:0";
    static final String RECV = "recv --bind 127.0.0.1@0:4000";

    @TempDir
    Path folder;

    private final List<Process> started = new ArrayList<>();

    @AfterEach
    void endProcesses() {
        started.forEach(process -> process.destroyForcibly().onExit().join());
    }

    /** Starts {@code rds} with its input on a pipe and its output in files. Arguments are split at spaces. */
    Run rds(String arguments) throws IOException {
        return rds(arguments, builder -> {});
    }

    Run rds(String arguments, String input) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, "in", ""), input, ISO_8859_1);
        return rds(arguments, builder -> builder.redirectInput(file.toFile()));
    }

    Run rdsWithOutputOnPipe(String arguments) throws IOException {
        return rds(arguments, builder -> builder.redirectOutput(Redirect.PIPE));
    }

    Run rds(String arguments, Consumer<ProcessBuilder> changes) throws IOException {
        Path out = Files.createTempFile(folder, "out", "");
        Path err = Files.createTempFile(folder, "err", "");
        ProcessBuilder builder = new ProcessBuilder(LAUNCHER.toString())
                .directory(folder.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        if (!arguments.isEmpty()) {
            builder.command().addAll(List.of(arguments.split(" ", -1)));
        }
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        // The JVM announces these on standard error.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        builder.environment().keySet().removeIf(name -> name.startsWith("RDS4J_"));
        builder.environment().put("JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        changes.accept(builder);
        Process process = builder.start();
        started.add(process);
        return new Run(process, out, err);
    }

    /** Returns a node address at which nothing listens. */
    static String vacantNode() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return "127.0.0.1@" + socket.getLocalPort();
        }
    }

    /** Returns the first group of a pattern that the text must have. */
    static String find(String pattern, String text) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        assertThat(matcher.find()).as("%s in %s", pattern, text).isTrue();
        return matcher.group(1);
    }

    record Run(Process process, Path outFile, Path errFile) {
        String out() throws IOException {
            return Files.readString(outFile, ISO_8859_1);
        }

        String err() throws IOException {
            return Files.readString(errFile, ISO_8859_1);
        }

        void type(String text) throws IOException {
            process.getOutputStream().write(text.getBytes(ISO_8859_1));
            process.getOutputStream().flush();
        }

        /** Sends SIGTERM. {@link Process#destroy} would close the pipes too. */
        void terminate() {
            process.toHandle().destroy();
        }

        Run ready() throws Exception {
            Await.until("it is ready", () -> err().contains("ready\n") || !process.isAlive());
            assertThat(err().lines()).contains("ready");
            return this;
        }

        /** Waits until it is ready, and returns the address that it picked. */
        String address() throws Exception {
            String prefix = "listening on ";
            return ready().err()
                    .lines()
                    .filter(line -> line.startsWith(prefix))
                    .findFirst()
                    .orElseThrow()
                    .substring(prefix.length());
        }

        /** Waits until it serves metrics on a port that it picked, and returns {@code HOST:PORT}. */
        String metricsAddress() throws Exception {
            Await.until("it serves metrics", () -> err().contains("/metrics\n") || !process.isAlive());
            return find("metrics on http://(\\S+)/metrics", err());
        }

        Run exits(int status) throws Exception {
            assertThat(process.waitFor(Await.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                    .as("ended; it said: %s", err())
                    .isTrue();
            assertThat(process.exitValue())
                    .as("exit status; it said: %s", err())
                    .isEqualTo(status);
            return this;
        }

        /** Checks that it fails with one line, not counting a machine's notes on RDMA, and returns the line. */
        String failure(int status) throws Exception {
            List<String> lines = exits(status)
                    .err()
                    .lines()
                    .filter(line -> !line.matches("ready|listening on .*|metrics on .*|INFO .*"))
                    .toList();
            assertThat(lines).hasSize(1);
            assertThat(lines.get(0)).startsWith("rds").doesNotContain("Exception");
            return lines.get(0);
        }
    }
}
