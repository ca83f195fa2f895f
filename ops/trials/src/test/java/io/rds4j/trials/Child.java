package io.rds4j.trials;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A JVM of ours that answers each line with a line, and ends with its input. It has 256 MiB, heap and direct together. */
public final class Child implements AutoCloseable {
    private static final long TIMEOUT_SECONDS = 180;
    private static final int MOST_ERROR_LINES = 300;

    private final Process process;
    private final BufferedReader answers;
    private final Writer orders;
    private final Thread relay;
    private final Queue<String> firstErrors = new ArrayBlockingQueue<>(MOST_ERROR_LINES);

    public interface Service {
        Object answer(String[] words) throws Exception;
    }

    public Child(Class<?> program, Object... arguments) throws IOException {
        this(Path.of(System.getProperty("java.home")), List.of(), program, arguments);
    }

    public Child(Path jdk, List<String> options, Class<?> program, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                jdk.resolve("bin/java").toString(),
                "-ea",
                "-Xmx128m",
                "-XX:MaxDirectMemorySize=128m",
                "-XX:+UseSerialGC",
                "-XX:+ExitOnOutOfMemoryError",
                "-Dio.rds4j.jmx=false",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(options);
        command.add(program.getName());
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        process = new ProcessBuilder(command).start();
        answers = process.inputReader(UTF_8);
        orders = process.outputWriter(UTF_8);
        relay = new Thread(() -> process.errorReader(UTF_8).lines().forEach(this::onError));
        relay.setDaemon(true);
        relay.start();
    }

    /** Runs in the child. Any failure, on any thread, ends it. */
    public static void serve(Service service) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            System.err.println(thread.getName());
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = in.readLine()) != null; ) {
            System.out.println(service.answer(line.split(" ", -1)));
        }
        Runtime.getRuntime().halt(0);
    }

    public String ask(String order) throws IOException {
        CompletableFuture<Void> answered = new CompletableFuture<>();
        var unused = answered.orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS).exceptionally(late -> {
            process.destroyForcibly();
            return null;
        });
        orders.append(order).append('\n').flush();
        String answer = answers.readLine();
        answered.complete(null);
        if (answer == null) {
            Threads.join(relay, Deadlines.after(TimeUnit.SECONDS.toNanos(1)));
            throw new IOException("process " + process.pid() + " ended or hung before it answered '" + order + "'\n"
                    + String.join("\n", firstErrors));
        }
        return answer;
    }

    private void onError(String line) {
        System.err.println(line);
        firstErrors.offer(line);
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public void signal(String name) throws IOException, InterruptedException {
        String script = "kill -" + name + " " + process.pid();
        if (new ProcessBuilder("sh", "-c", script).start().waitFor() != 0) {
            String cause = process.isAlive() ? "" : ": the process had ended, with status " + process.exitValue();
            throw new IOException("'" + script + "' failed" + cause);
        }
    }

    @Override
    public void close() {
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }
}
