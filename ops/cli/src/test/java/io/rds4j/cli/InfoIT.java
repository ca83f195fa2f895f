package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cli.info.Subject;
import io.rds4j.core.testing.Await;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Looks only at processes that it starts. Cases run side by side, since most of their time is waiting. */
class InfoIT extends Commands {
    private static final Path LIBRARIES = Path.of("target/lib").toAbsolutePath();
    private static final String CLASSES =
            Path.of("target/test-classes").toAbsolutePath().toString();
    private static final String NODE = "127\\.0\\.0\\.1@\\d+";

    @Test
    void showsEveryNodeOfAJvmOnTheClassPathWhateverHostItsRmiNames() throws Exception {
        Run subject =
                subject("nodes", "-Djava.rmi.server.hostname=elsewhere.invalid").ready();
        Run all = info(subject, "").exits(0);

        String text =
                all.out().replaceAll(NODE, "NODE").replaceAll("(?m)^ +", "").replaceAll(" +", " ");
        assertThat(text.lines().filter(line -> line.endsWith(":"))).hasSize(8);
        assertThat(text)
                .contains(
                        "\nrecv_queued 1001\n",
                        "\nsend_queued 1002\n",
                        "\nNODE 4000 NODE 5000 - - 5".repeat(1000) + "\n\n")
                .containsPattern("\nNODE NODE 0 \\d+ \\d+ .-C-\n")
                .containsPattern("\n127.0.0.1 \\d+ 127.0.0.1 \\d+ 48 0 - - -\n")
                .containsPattern("Send Message Queue:\n.*\nNODE 6000 NODE 4000 0 \\d+ 9\n\n");
        assertThat(all.err())
                .isEqualTo("rds info: the Receive Message Queue is cut: only the oldest datagrams are shown\n");
        assertUnharmed(subject);
    }

    @Test
    void showsAJvmOnTheModulePathAsJson() throws Exception {
        Run subject = subject("nodes", "-Xrs", "-p", coreModules()).ready();

        String json = info(subject, " --json -nr")
                .exits(0)
                .out()
                .replaceAll(NODE, "NODE")
                .replace('"', '\'');

        assertThat(json)
                .startsWith("{'pid':" + subject.process().pid() + ",'nodes':[{'id':")
                .contains(
                        "'path':0,'peerName':'b\\u00E9ta \\'2\\'','remoteAddress':'NODE'",
                        "'kernel':false",
                        "'transport':'tcp'")
                .contains(
                        "'sequence':null,'typeOfService':null}],'truncated':true}",
                        "'name':'alpha','addresses':['NODE'],'connections':[{")
                .doesNotContain("counters", "gone");
        assertUnharmed(subject);
    }

    @Test
    void saysWhyAJvmCannotBeRead() throws Exception {
        Run small = subject("nodes", "--limit-modules", "java.base");
        Run unpublished = subject("nodes", "-Dio.rds4j.jmx=false");
        Run hung = subject("hung");
        Run disabled = subject("idle", "-XX:+DisableAttachMechanism", "-XX:-UsePerfData", "-Xrs");
        Run ofHung = info(hung.ready(), " --timeout 3");
        Run ofSmall = info(small.ready(), "");
        Run ofUnpublished = info(unpublished.ready(), "");

        assertThat(info(disabled.ready(), "").failure(1)).contains("has attaching disabled");
        assertThat(ofSmall.failure(1)).contains("has no open rds4j node");
        assertThat(ofUnpublished.failure(1)).contains("has no open rds4j node");
        // Which one depends on whether it got as far as attaching in half of its time.
        assertThat(ofHung.failure(1)).containsPattern("did not answer within 3 s|may be hung");
        assertUnharmed(disabled);
        // JDK 25 warns about the modules that it loads for the agent, so only our own silence is checked.
        small.process().getOutputStream().close();
        assertThat(small.exits(0).err()).startsWith("ready\n").doesNotContain("rds4j");
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "only Linux shows that a process is stopped")
    void sendsNoSignalToAStoppedJvmOrToAnotherProgram() throws Exception {
        Run other = start(List.of("sh", "-c", "echo ready >&2; exec cat"));
        Run stopped = subject("idle").ready();
        Run ofOther = info(other.ready(), "");
        signal("STOP", stopped);
        Await.until("it has stopped", () -> state(stopped).startsWith("T"));

        assertThat(info(stopped, "").failure(1)).contains("is stopped");
        assertThat(ofOther.failure(1)).contains("is not a JVM");
        signal("CONT", stopped);
        assertUnharmed(stopped);
        assertUnharmed(other);
    }

    @Test
    void needsAProcess() throws Exception {
        Run none = rds("info");
        assertThat(rds("info 2147483647").failure(1)).isEqualTo("rds info: there is no process 2147483647");
        assertThat(none.failure(2)).contains("Missing required parameter: 'PID'");
    }

    private Run info(Run subject, String options) throws IOException {
        return rds("info " + subject.process().pid() + options);
    }

    private Run subject(String mode, String... options) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC"));
        command.addAll(List.of(options));
        String main = Subject.class.getName();
        // As part of rds-core, so that no other module is a root and brings java.management in.
        command.addAll(
                command.contains("-p")
                        ? List.of("--patch-module", "io.rds4j.core=" + CLASSES, "-m", "io.rds4j.core/" + main, mode)
                        : List.of("-cp", CLASSES + File.pathSeparator + coreModules(), main, mode));
        return start(command);
    }

    private Run start(List<String> command) throws IOException {
        return rds("", builder -> builder.command(command));
    }

    private static String coreModules() throws IOException {
        try (Stream<Path> jars = Files.list(LIBRARIES)) {
            return jars.filter(jar -> jar.getFileName().toString().matches("(rds-api|rds-core|slf4j|jspecify)-.*"))
                    .map(Path::toString)
                    .collect(Collectors.joining(File.pathSeparator));
        }
    }

    private void signal(String name, Run to) throws Exception {
        start(List.of("sh", "-c", "kill -" + name + " " + to.process().pid())).exits(0);
    }

    private static String state(Run run) throws IOException {
        String stat =
                Files.readString(Path.of("/proc", Long.toString(run.process().pid()), "stat"));
        return stat.substring(stat.lastIndexOf(')') + 2);
    }

    /** It is alive, ends by itself, and has printed no threads. */
    private static void assertUnharmed(Run subject) throws Exception {
        assertThat(subject.process().isAlive()).isTrue();
        subject.process().getOutputStream().close();
        assertThat(subject.exits(0).out()).isEmpty();
        assertThat(subject.err()).isEqualTo("ready\n");
    }
}
