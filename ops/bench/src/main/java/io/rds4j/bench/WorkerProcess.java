package io.rds4j.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Starts a {@link Worker} and talks to it. */
final class WorkerProcess implements AutoCloseable {
    static final String FAILURE_PREFIX = "failed: ";

    /** Fixed, since a JVM pinned to one core would pick other defaults than one that is not. */
    static final List<String> JVM_OPTIONS = List.of("-Xms512m", "-Xmx512m", "-XX:+UseSerialGC");

    private static final int PATIENCE_SECONDS = 30;

    private final String name;
    private final Process process;
    private final BufferedReader answers;
    private final Writer orders;

    WorkerProcess(Contender contender, Role role, Placement placement) throws IOException {
        name = "the " + role + " of " + contender;
        List<String> command = new ArrayList<>(placement.prefix(role));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(JVM_OPTIONS);
        command.addAll(List.of("-Xlog:disable", "-Xlog:all=warning:stderr"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(Worker.class.getName(), contender.name(), role.name()));
        process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        answers = process.inputReader(StandardCharsets.UTF_8);
        orders = process.outputWriter(StandardCharsets.UTF_8);
    }

    void tell(String line) throws IOException {
        orders.write(line + "\n");
        orders.flush();
    }

    /** Returns its next line. The future fails if the worker does, or stays silent. */
    CompletableFuture<String> answer() {
        return CompletableFuture.supplyAsync(this::readAnswer, task -> {
                    Thread reader = new Thread(task, "bench-answer");
                    reader.setDaemon(true);
                    reader.start();
                })
                .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }

    private String readAnswer() {
        try {
            String line = answers.readLine();
            if (line == null || line.startsWith(FAILURE_PREFIX)) {
                throw new IOException(name + " " + (line == null ? "exited" : line));
            }
            return line;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure.getMessage(), failure);
        }
    }

    /** Returns the CPU time of all its threads. It is read from outside, so that reading it costs the worker nothing. */
    long cpuNanos() throws IOException {
        Path proc = Path.of("/proc", Long.toString(process.pid()));
        if (!Files.exists(proc.resolve("schedstat"))) {
            // This may count in ticks of 10 ms, where the scheduler counts nanoseconds.
            return process.info()
                    .totalCpuDuration()
                    .map(Duration::toNanos)
                    .orElseThrow(() -> new IOException("this system does not tell a process's CPU time"));
        }
        long total = 0;
        try (Stream<Path> threads = Files.list(proc.resolve("task"))) {
            for (Path thread : threads.toList()) {
                try {
                    total += Long.parseLong(
                            Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
                } catch (NoSuchFileException ended) {
                    // The caller sees the total fall, and measures again.
                }
            }
        }
        return total;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
