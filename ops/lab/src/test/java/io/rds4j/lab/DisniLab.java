package io.rds4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the suites of the {@code guest} package on DiSNI over Soft-RoCE. */
class DisniLab {
    private static final String VERBS_SUITES = "guest.TransportSuite guest.PlainDisniSuite";

    @RegisterExtension
    final Lab lab = new Lab();

    @Test
    void theTransportWorks() throws Exception {
        runInGuest(Lab.JDK, "", VERBS_SUITES);
    }

    @Test
    void theTransportWorksOnJdk25() throws Exception {
        runInGuest(Lab.jdk25(), "--illegal-native-access=deny", VERBS_SUITES);
    }

    @Test
    void theSocketContractHolds() throws Exception {
        runInGuest(Lab.JDK, "", "guest.ContractSuite");
    }

    private void runInGuest(Path jdk, String options, String suites) throws Exception {
        String script = String.join(
                " ",
                "exec",
                Lab.quote(jdk.resolve("bin/java")),
                Lab.GUEST_JVM_OPTIONS,
                options,
                "-ea --add-exports java.base/sun.nio.ch=ALL-UNNAMED --enable-native-access=ALL-UNNAMED",
                "-Dlab.address=" + Lab.ALPHA,
                "-cp",
                Lab.quote(System.getProperty("java.class.path")),
                Runner.class.getName(),
                suites);
        String output = lab.start(Lab.ALPHA, script).finish(0, Duration.ofMinutes(8));
        System.out.print(output.indent(4));
        assertThat(output).contains("tests passed").doesNotContain("Could not free");
    }
}
