package io.rds4j.cli.info;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.cli.console.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On a made-up process file system, for the processes that a test cannot start without root. */
class TargetCheckTest {
    private static final int PID = 99_999_999;

    @TempDir
    Path proc;

    private Path target;

    @BeforeEach
    void makeAJvm() throws IOException {
        target = proc.resolve(Integer.toString(PID));
        for (Path process : new Path[] {target, proc.resolve("self")}) {
            Files.createDirectories(process.resolve("root/tmp"));
            Files.createSymbolicLink(
                    Files.createDirectory(process.resolve("ns")).resolve("net"), Path.of("net:[1]"));
            Files.writeString(process.resolve("maps"), "0-1 r-xp 0 0:0 1 /jdk/lib/server/libjvm.so (deleted)\n");
            Files.writeString(process.resolve("cmdline"), "java\0-Xmx1g\0Main\0");
            Files.writeString(
                    process.resolve("status"),
                    "State:\tS (sleeping)\nTgid:\t" + PID + "\nUid:\t500\t500\t500\t500\nNSpid:\t" + PID
                            + "\t7\nSigCgt:\t2000000101005ccf\n");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            status  | 500       | 501                         | another user; run this as that user, as with sudo -u '#501'
            status  | 99999999  | 12                          | is a thread of process 12
            status  | S (sl     | Z (                         | has ended
            status  | S (sl     | t (                         | is stopped
            status  | 5ccf      | 5ccb                        | does not handle SIGQUIT
            status  | SigCgt    | Other                       | has no SigCgt
            maps    | libjvm.so | libjvm.so.txt               | is not a JVM
            cmdline | -Xmx1g    | -XX:+DisableAttachMechanism | has attaching disabled
            """)
    void refuses(String file, String good, String bad, String expected) throws IOException {
        replace(file, good, bad);
        assertRefused(PID, expected);
    }

    @Test
    void refusesAnotherNetworkNamespace() throws IOException {
        Files.delete(target.resolve("ns/net"));
        Files.createSymbolicLink(target.resolve("ns/net"), Path.of("net:[2]"));
        assertRefused(PID, "another network namespace");
    }

    @Test
    void refusesWhatIsNotThereAndItself() {
        assertRefused(PID + 1, "there is no process 100000000");
        assertRefused(ProcessHandle.current().pid(), "there is no process");
    }

    @Test
    void acceptsAJvmThatHandlesTheSignalOrNeedsNone() throws IOException {
        assertThatCode(new TargetCheck(proc, PID)::run).doesNotThrowAnyException();
        replace("status", "5ccf", "5ccb");
        Files.createFile(target.resolve("root/tmp/.java_pid7"));
        assertThatCode(new TargetCheck(proc, PID)::run).doesNotThrowAnyException();
    }

    @Test
    void withoutAProcessFileSystemItGoesByTheCommand() throws IOException {
        Files.delete(proc.resolve("self/maps"));
        Process other = new ProcessBuilder("cat").start();
        try {
            assertRefused(other.pid(), "is not a JVM");
            assertRefused(PID, "there is no process");
        } finally {
            other.destroyForcibly();
        }
    }

    private void replace(String file, String good, String bad) throws IOException {
        Files.writeString(
                target.resolve(file), Files.readString(target.resolve(file)).replace(good, bad));
    }

    private void assertRefused(long pid, String why) {
        assertThatThrownBy(new TargetCheck(proc, pid)::run)
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(why);
    }
}
