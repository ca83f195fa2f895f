package io.rds4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Jdks;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the suites of the {@code guest} package on DiSNI over Soft-RoCE. */
class DisniLab {
    private static final String TRANSPORT_SUITES = "guest.TransportSuite guest.PlainDisniSuite";

    @RegisterExtension
    final Lab lab = new Lab();

    @Test
    void theTransportWorks() throws Exception {
        runInGuest(Lab.JDK, "", TRANSPORT_SUITES);
    }

    @Test
    void theTransportWorksOnJdk25() throws Exception {
        runInGuest(Jdks.jdk25(), "--illegal-native-access=deny", TRANSPORT_SUITES);
    }

    @Test
    void theVerbsContractHolds() throws Exception {
        runInGuest(Lab.JDK, "", "guest.VerbsSuite guest.DeviceEventsSuite");
    }

    @Test
    void theSocketContractHolds() throws Exception {
        runInGuest(Lab.JDK, "", "guest.ContractSuite");
    }

    private void runInGuest(Path jdk, String options, String suites) throws Exception {
        String output = lab.java(Lab.ALPHA, jdk, options + " -Dlab.address=" + Lab.ALPHA, Runner.class, suites)
                .finish(0, Duration.ofMinutes(8));
        System.out.print(output.indent(4));
        assertThat(output).contains("tests passed").doesNotContain("Could not free");
    }
}
