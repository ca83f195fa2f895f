package io.rds4j.cli.selftest;

import io.rds4j.cli.selftest.steps.ChildMessage;
import io.rds4j.cli.selftest.steps.Deadline;
import io.rds4j.cli.selftest.steps.Session;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs this command again in a child JVM with the same options. */
final class ChildJvm implements AutoCloseable {
    static final String OPTIONS_FILE = "options";

    private static final String MAIN_CLASS = "io.rds4j.cli.Main";
    private static final String CRASH_LOG = "hs_err.log";
    private static final Path SHELL = Path.of("/bin/sh");
    private static final long EXIT_WAIT_MILLIS = 1000;

    private final Path folder;
    private final Process process;
    private final BlockingQueue<ChildMessage> messages = new ArrayBlockingQueue<>(1024);
    private final Thread reader = new Thread(this::read, "rds-test-reader");

    private ChildJvm(Path folder, Process process) {
        this.folder = folder;
        this.process = process;
    }

    static ChildJvm start(List<String> arguments, @Nullable String device, Deadline end) throws IOException {
        Path folder;
        try {
            folder = Files.createTempDirectory("rds-test-").toAbsolutePath();
        } catch (IOException failure) {
            throw new IOException("cannot make a folder in java.io.tmpdir: " + failure, failure);
        }
        Assignment assignment =
                new Assignment(device, System.currentTimeMillis() + end.left().toMillis(), folder);
        // In a file, because options from the environment may hold secrets, and anyone can read a command line.
        Path options = Files.write(
                folder.resolve(OPTIONS_FILE),
                options(assignment).stream().map(ChildJvm::quote).toList(),
                Charset.forName(System.getProperty("native.encoding")));
        List<String> command = new ArrayList<>();
        if (Files.isExecutable(SHELL)) {
            // Disable core dumps here too, since the JVM's option does not cover a driver that aborts.
            command.addAll(List.of(SHELL.toString(), "-c", "ulimit -c 0; exec \"$@\"", "rds"));
        }
        command.addAll(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "@" + options));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        // The options file already has the contents of these variables.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        ChildJvm child = new ChildJvm(folder, builder.start());
        child.reader.setDaemon(true);
        child.reader.start();
        return child;
    }

    private static List<String> options(Assignment assignment) {
        List<String> options =
                new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
        // The parent holds the ports of its debugger and its JMX agent.
        options.removeIf(option -> option.matches("(?s)(-agentlib:jdwp|-Xrunjdwp|-Dcom\\.sun\\.management\\.).*"));
        options.addAll(assignment.asOptions());
        options.addAll(List.of(
                "-XX:ErrorFile=" + assignment.folder().resolve(CRASH_LOG),
                "-XX:ReplayDataFile=" + assignment.folder().resolve("replay.log"),
                "-XX:-CreateCoredumpOnCrash"));
        String classPath = System.getProperty("java.class.path", "");
        if (!classPath.isEmpty()) {
            options.addAll(List.of("-cp", classPath));
        }
        Module module = ChildJvm.class.getModule();
        options.addAll(module.isNamed() ? List.of("-m", module.getName() + "/" + MAIN_CLASS) : List.of(MAIN_CLASS));
        return options;
    }

    private static String quote(String option) {
        return '"'
                + option.replaceAll("[\\\\\"]", "\\\\$0").replace("\n", "\\n").replace("\r", "\\r")
                + '"';
    }

    private void read() {
        try {
            try (BufferedReader output = process.inputReader(StandardCharsets.UTF_8)) {
                for (String line = output.readLine(); line != null; line = output.readLine()) {
                    if (!line.isBlank()) {
                        messages.put(ChildMessage.parse(line));
                    }
                }
            } catch (IOException closed) {
                // The child has been ended.
            }
            messages.put(new ChildMessage(ChildMessage.Kind.END, ""));
        } catch (InterruptedException unwanted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns the next message, or null if none comes in time. */
    @Nullable
    ChildMessage next(Duration wait) throws InterruptedException {
        return messages.poll(wait.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Returns the exit status, if the child ends soon. */
    OptionalInt exitStatus() throws InterruptedException {
        return process.waitFor(EXIT_WAIT_MILLIS, TimeUnit.MILLISECONDS)
                ? OptionalInt.of(process.exitValue())
                : OptionalInt.empty();
    }

    /** Asks the child to end, and gives it time to tell its peer. */
    void stop() throws IOException, InterruptedException {
        process.getOutputStream().close();
        process.waitFor(Session.NOTIFY_TIMEOUT.toMillis() + EXIT_WAIT_MILLIS, TimeUnit.MILLISECONDS);
    }

    Optional<Path> crashLog() {
        return Optional.of(folder.resolve(CRASH_LOG)).filter(Files::exists);
    }

    /** Kills the child. The wait is short, since a process that is stuck in a driver may not die. A crash log is kept. */
    @Override
    public void close() throws IOException {
        process.destroyForcibly();
        reader.interrupt();
        try {
            process.waitFor(EXIT_WAIT_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        Files.deleteIfExists(folder.resolve(OPTIONS_FILE));
        if (crashLog().isEmpty()) {
            Files.deleteIfExists(folder);
        }
    }
}
