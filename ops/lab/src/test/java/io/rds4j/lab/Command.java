package io.rds4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A shell command in a guest or on the lab's network. Its two output streams go to one log. */
final class Command {
    /** It only turns a hang into a failure. */
    static final Duration TIMEOUT = Duration.ofMinutes(3);

    private static final String PID = "lab-pid ";

    private final String machine;
    private final String script;
    private final Path log;
    private final Process process;

    /** The script's last command should be an {@code exec} if it is ever to be stopped. */
    Command(String machine, String script, Path log) throws IOException {
        this.machine = machine;
        this.script = script;
        this.log = log;
        process = shell(machine, "echo " + PID + "$BASHPID; " + script)
                .redirectOutput(log.toFile())
                .start();
        process.getOutputStream().close();
    }

    private static ProcessBuilder shell(String machine, String script) {
        String lab = Lab.ROOT.resolve("ops/lab/lab").toString();
        List<String> words = Lab.isHost(machine)
                ? List.of(lab, "host", "bash", "-c", script)
                : List.of(lab, "run", machine.substring(machine.lastIndexOf('.') + 1), script);
        return new ProcessBuilder(words).redirectErrorStream(true);
    }

    String output() throws IOException {
        return rawOutput().replaceFirst("^" + PID + "[0-9]+\n", "");
    }

    private String rawOutput() throws IOException {
        return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    }

    /** Returns once the output holds this text. */
    Command awaitOutput(String text) throws Exception {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        boolean ended = false;
        while (!ended && !rawOutput().contains(text) && System.nanoTime() - deadline < 0) {
            ended = process.waitFor(50, TimeUnit.MILLISECONDS);
        }
        assertThat(rawOutput()).as("the output of %s", script).contains(text);
        return this;
    }

    /** Waits for the end, checks the exit status and returns the output. */
    String finish(int status, Duration timeout) throws Exception {
        boolean ended = process.waitFor(timeout.toNanos(), TimeUnit.NANOSECONDS);
        assertThat(ended)
                .withFailMessage("%s did not end:%n%s", script, output())
                .isTrue();
        assertThat(process.exitValue())
                .withFailMessage("%s ended with %d:%n%s", script, process.exitValue(), output())
                .isEqualTo(status);
        return output();
    }

    String finish(int status) throws Exception {
        return finish(status, TIMEOUT);
    }

    String succeed() throws Exception {
        return finish(0);
    }

    /** Ends the command with SIGTERM, if it still runs. */
    void stop() throws Exception {
        end("TERM");
    }

    void kill() throws Exception {
        end("KILL");
    }

    private void end(String signal) throws Exception {
        if (process.isAlive()) {
            awaitOutput("\n");
            String pid = rawOutput().lines().findFirst().orElseThrow().substring(PID.length());
            shell(machine, "kill -" + signal + " " + Long.parseLong(pid))
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start()
                    .waitFor(TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
            boolean ended = process.waitFor(TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
            assertThat(ended)
                    .withFailMessage("%s ignored SIG%s", script, signal)
                    .isTrue();
        }
    }
}
