package io.rds4j.bench;

import io.rds4j.bench.endpoint.Contender;
import io.rds4j.bench.endpoint.Role;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/** Starts a {@link BenchProcess} or another worker, and talks to it. */
final class WorkerProcess implements AutoCloseable {
    static final String FAILURE_PREFIX = "failed: ";

    private static final Path SHARED_MEMORY = Path.of("/dev/shm");

    private final Thread cleaner = new Thread(this::end);
    private final String name;
    private final Duration timeout;
    private final Path scratch;
    private final Process process;
    private final BufferedReader answers;
    private final Writer orders;

    WorkerProcess(Contender contender, Role role, int frontPort, Site site) throws IOException {
        this("the " + role + " of " + contender, site.timeout(), scratch -> {
            List<String> command = new ArrayList<>(
                    contender.isService() ? List.of() : site.placement().prefix(role));
            command.addAll(site.java(BenchProcess.class));
            command.addAll(List.of(
                    contender.name(), role.name(), site.host(), Integer.toString(frontPort), scratch.toString()));
            return command;
        });
    }

    /** Starts the command that is made from the path of a scratch folder. */
    WorkerProcess(String name, Duration timeout, Function<Path, List<String>> command) throws IOException {
        this.name = name;
        this.timeout = timeout;
        // Aeron maps its logs from here, and wants them in memory.
        scratch = Files.isWritable(SHARED_MEMORY)
                ? Files.createTempDirectory(SHARED_MEMORY, "rds-bench")
                : Files.createTempDirectory("rds-bench");
        process = new ProcessBuilder(command.apply(scratch))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        answers = process.inputReader(StandardCharsets.UTF_8);
        orders = process.outputWriter(StandardCharsets.UTF_8);
        try {
            Runtime.getRuntime().addShutdownHook(cleaner);
        } catch (IllegalStateException stopping) {
            end();
            throw stopping;
        }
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
                .orTimeout(timeout.toSeconds(), TimeUnit.SECONDS);
    }

    /** Sends its words as a line, and waits for the answer. */
    String ask(Object... words) throws IOException, InterruptedException {
        tell(Stream.of(words).map(String::valueOf).collect(Collectors.joining(" ")));
        try {
            return answer().get();
        } catch (ExecutionException failure) {
            String problem = failure.getCause() instanceof TimeoutException
                    ? " stalled for " + timeout.toSeconds() + " s"
                    : " failed";
            throw new IOException(name + problem + " at '" + words[0] + "'", failure);
        }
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

    CpuTime cpuTime() throws IOException {
        return CpuTime.of(process.toHandle());
    }

    /** Returns the bytes of all its writes so far. It needs Linux. */
    long writtenBytes() throws IOException {
        String counts = Files.readString(Path.of("/proc", Long.toString(process.pid()), "io"));
        return Long.parseLong(counts.replaceFirst("(?s).*wchar: (\\d+).*", "$1"));
    }

    @Override
    public void close() {
        end();
        Signal.removeHook(cleaner);
    }

    private synchronized void end() {
        process.destroyForcibly().onExit().join();
        if (Files.exists(scratch)) {
            IoUtil.delete(scratch.toFile(), true);
        }
    }
}
