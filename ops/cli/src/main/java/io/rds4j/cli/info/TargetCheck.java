package io.rds4j.cli.info;

import io.rds4j.cli.console.CommandFailure;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds out, without touching a process, whether it is safe to attach to. Attaching sends SIGQUIT, which ends most
 * programs, and makes a JVM that will not attach print its threads to its standard output.
 */
final class TargetCheck {
    private static final long SIGQUIT_BIT = 1 << 2;
    private static final Pattern JVM_LIBRARY = Pattern.compile("/libjvm\\.so( \\(deleted\\))?$");
    private static final Pattern JAVA_COMMAND = Pattern.compile("[/\\\\]javaw?(\\.exe)?$");

    private final Path self;
    private final Path target;
    private final long pid;

    /** {@code proc} is where Linux's process file system is mounted, if there is one. */
    TargetCheck(Path proc, long pid) {
        this.pid = pid;
        self = proc.resolve("self");
        target = proc.resolve(Long.toString(pid));
    }

    void run() throws IOException {
        if (pid == ProcessHandle.current().pid()) {
            throw noSuchProcess(); // The target has ended, and this process has reused its id.
        }
        if (!Files.exists(self.resolve("maps"))) {
            checkPortably();
            return;
        }
        try {
            checkOnLinux();
        } catch (NoSuchFileException gone) {
            throw noSuchProcess();
        } catch (AccessDeniedException denied) {
            throw refusal("may not be inspected: permission is denied for " + denied.getFile());
        }
    }

    private void checkOnLinux() throws IOException {
        Map<String, List<String>> status = status(target);
        String process = field(status, "Tgid", 0);
        if (!process.equals(Long.toString(pid))) {
            throw new CommandFailure(pid + " is a thread of process " + process + "; give the process's id");
        }
        String state = field(status, "State", 0);
        if (state.equals("Z") || state.equals("X")) {
            throw refusal("has ended");
        }
        // This applies to root too, since JMX deserializes what the target sends.
        String user = field(status, "Uid", 1);
        if (!user.equals(field(status(self), "Uid", 1))) {
            throw refusal("belongs to another user; run this as that user, as with sudo -u '#" + user + "'");
        }
        try (Stream<String> maps = Files.lines(target.resolve("maps"), StandardCharsets.ISO_8859_1)) {
            if (maps.noneMatch(JVM_LIBRARY.asPredicate())) {
                throw refusal("is not a JVM");
            }
        }
        if (state.equalsIgnoreCase("T")) {
            throw refusal("is stopped, and cannot answer until it is continued");
        }
        if (!network(target).equals(network(self))) {
            throw refusal("is in another network namespace; run this inside its container");
        }
        if (!isListening(status)) {
            checkWillListen(status);
        }
    }

    /**
     * Returns whether the attach listener is running, so that no signal is needed. With -Xrs it runs from the start.
     */
    private boolean isListening(Map<String, List<String>> status) {
        List<String> ids = status.getOrDefault("NSpid", List.of(Long.toString(pid)));
        return Files.exists(target.resolve("root/tmp/.java_pid" + ids.get(ids.size() - 1)));
    }

    private void checkWillListen(Map<String, List<String>> status) throws IOException {
        List<String> arguments = List.of(Files.readString(target.resolve("cmdline"), StandardCharsets.ISO_8859_1)
                .split("\0", -1));
        if (arguments.lastIndexOf("-XX:+DisableAttachMechanism")
                > arguments.lastIndexOf("-XX:-DisableAttachMechanism")) {
            throw refusal("has attaching disabled by -XX:+DisableAttachMechanism");
        }
        if ((Long.parseUnsignedLong(field(status, "SigCgt", 0), 16) & SIGQUIT_BIT) == 0) {
            throw refusal("does not handle SIGQUIT, so attaching could end it; it may still be starting");
        }
    }

    private void checkPortably() throws CommandFailure {
        ProcessHandle.Info info =
                ProcessHandle.of(pid).orElseThrow(this::noSuchProcess).info();
        Optional<String> user = info.user();
        if (user.isEmpty() || !user.equals(ProcessHandle.current().info().user())) {
            throw refusal("belongs to another user; run this as that user");
        }
        if (info.command().filter(JAVA_COMMAND.asPredicate()).isEmpty()) {
            throw refusal("is not a JVM that the java command started");
        }
    }

    private static String network(Path process) throws IOException {
        Path link = process.resolve("ns/net");
        return Files.isSymbolicLink(link) ? Files.readSymbolicLink(link).toString() : "";
    }

    private static Map<String, List<String>> status(Path process) throws IOException {
        Map<String, List<String>> fields = new HashMap<>();
        for (String line : Files.readAllLines(process.resolve("status"), StandardCharsets.ISO_8859_1)) {
            int colon = line.indexOf(':');
            if (colon > 0) {
                fields.put(
                        line.substring(0, colon),
                        List.of(line.substring(colon + 1).strip().split("\\s+", -1)));
            }
        }
        return fields;
    }

    private String field(Map<String, List<String>> status, String name, int index) throws CommandFailure {
        List<String> values = status.getOrDefault(name, List.of());
        if (index >= values.size()) {
            throw refusal("cannot be checked: this system's process status has no " + name);
        }
        return values.get(index);
    }

    private CommandFailure noSuchProcess() {
        return new CommandFailure("there is no process " + pid);
    }

    private CommandFailure refusal(String why) {
        return new CommandFailure("process " + pid + " " + why);
    }
}
