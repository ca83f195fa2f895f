package io.rds4j.trials.devices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rds4j.trials.devices.FaultyProvider.Fault;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code rds devices --test} on one machine, with devices that work and that do not. */
class OneMachineTrial extends DeviceTests {
    private static void assumeNoRealDevice() {
        String[] devices = new File("/sys/class/infiniband").list();
        assumeFalse(devices != null && devices.length > 0, "it would test this machine's devices too");
    }

    @Test
    void theSoftAdapterPassesAndLeavesNothingBehind() throws Exception {
        String report = test("--adapter soft").exits(0);
        assertPassed(report);
        assertThat(report)
                .containsSubsequence("rds4j", "JVM", "kernel", "architecture", "provider soft", "active", "MTU")
                .containsPattern("[1-9][0-9,]* sent again")
                .containsPattern("MB/s out.*\n.*median [0-9.,]+ us");
        assertThat(filesIn(temporary)).isEmpty();
        assertThat(filesIn(home)).isEmpty();
    }

    @Test
    void itRunsFromTheModulePath() throws Exception {
        String modules = Stream.of(CLASS_PATH.split(File.pathSeparator))
                .filter(entry -> entry.matches(".*/(target/classes|(rds|disni|picocli|bcprov|slf4j-api|jackson-core"
                        + "|commons-|micrometer|jspecify)[^/]*(?<!-tests)\\.jar)"))
                .filter(entry -> !entry.contains("trials") && new File(entry).exists())
                .collect(Collectors.joining(File.pathSeparator));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> program = List.of(java, "--module-path", modules, "-m", "io.rds4j.cli/io.rds4j.cli.Main");
        assertPassed(start(program, "", "--adapter soft --timeout 20").exits(0));
    }

    @Test
    void byDefaultItTestsEachUsableDevice() throws Exception {
        assumeNoRealDevice();
        String report = test(Fault.NONE, "").exits(0);
        assertPassed(report);
        assertThat(report).containsSubsequence("Device bad0", "cannot be used", "Device good0", "PASS. good0: ");
    }

    @Test
    void noDeviceIsOneLine() throws Exception {
        assumeNoRealDevice();
        assertThat(test("").refusal()).contains("no RDMA device", "--adapter soft");
        assertThat(test("--bind 127.0.0.1").refusal()).contains("RDMA");
    }

    @Test
    void anUnusableDeviceIsOneLine() throws Exception {
        assertThat(test(Fault.NONE, "--adapter bad0").refusal())
                .startsWith("rds devices: bad0 is of a kind that cannot work");
    }

    @Test
    void aSlowDeviceWithNoAtomicsPassesAndIsToldHowFarItGot() throws Exception {
        assertThat(test(Fault.SLOW_WITHOUT_ATOMICS, "--adapter good0 --timeout 20")
                        .exits(0))
                .containsPattern("small datagrams +passed so far .* from 0 to [0-9,]+ bytes.*goes to 8,320")
                .containsPattern("large datagrams +passed so far .* [0-9]+ of 761 sizes")
                .containsPattern("atomics +not supported")
                .containsPattern("Verdict: PASS.*time cut short: .*small datagrams");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            WRONG_SHORT_SEND | raw SENDs        | wrong data in a SEND of 20 bytes: byte 19 of 20 is
            WRONG_DATAGRAM   | small datagrams  | wrong data in a datagram: byte 2,999 of 3,000 is
            WRONG_WRITE      | reads and writes | wrong data in a write of 4,097 bytes at offset 4,093
            BREAK_ONE_LINK   | small datagrams  | the link broke by itself
            IGNORE_RIGHTS    | refused access   | a write with no right to write was allowed
            """)
    void aFaultIsAFinding(Fault fault, String step, String finding) throws Exception {
        assertThat(test(fault, "--adapter good0").exits(1))
                .containsPattern(step + " +FAILED")
                .containsPattern("close +not run")
                .contains("Verdict: FAIL. In step '" + step + "': " + finding);
    }

    @Test
    void aCrashIsAFindingWithItsSignalAndFrame() throws Exception {
        String report = test(Fault.CRASH_ON_SHORT_SEND, "--adapter good0").exits(1);
        assertThat(report)
                .containsPattern("raw SENDs +CRASHED")
                .containsPattern("Verdict: FAIL. In step 'raw SENDs': SIGSEGV \\(0xb\\) in V \\[libjvm")
                .doesNotContain("hunter2");
        List<Path> kept = filesIn(filesIn(temporary).get(0));
        assertThat(kept).hasSize(1);
        assertThat(report).contains(kept.get(0).toString());
        assertThat(filesIn(home)).isEmpty();
    }

    @Test
    void aHangIsAFindingAndItsJvmIsKilled() throws Exception {
        Run run = test(Fault.HANG_ON_OPEN, "--adapter good0 --timeout 10");
        ProcessHandle child = run.child();
        assertThat(run.exits(1)).containsPattern("open +HUNG").contains("Verdict: FAIL. In step 'open': it hung");
        assertThat(child.isAlive()).isFalse();
        assertThat(filesIn(temporary)).isEmpty();
    }

    @Test
    void aDriverThatHangsUnderTrafficIsAFindingOfThatStep() throws Exception {
        assertThat(test(Fault.HANG_ON_WRITE, "--adapter good0 --timeout 15").exits(1))
                .contains("Verdict: FAIL. In step 'reads and writes': ");
    }
}
