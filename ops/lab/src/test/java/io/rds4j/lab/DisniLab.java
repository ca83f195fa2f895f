package io.rds4j.lab;

import io.rds4j.core.testing.Jdks;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the suites of the {@code guest} package on DiSNI over Soft-RoCE. */
class DisniLab {
    private static final String TRANSPORT_SUITES = "guest.TransportSuite guest.LoopsSuite guest.PlainDisniSuite";

    @RegisterExtension
    final Lab lab = new Lab();

    @Test
    void theTransportWorks() throws Exception {
        lab.runInGuest(Lab.JDK, "", TRANSPORT_SUITES);
    }

    @Test
    void theTransportWorksOnJdk25() throws Exception {
        lab.runInGuest(Jdks.jdk25(), "--illegal-native-access=deny", TRANSPORT_SUITES);
    }

    @Test
    void theVerbsContractHolds() throws Exception {
        lab.runInGuest(Lab.JDK, "", "guest.VerbsSuite guest.DeviceEventsSuite");
    }

    @Test
    void theSocketContractHolds() throws Exception {
        lab.runInGuest(
                Lab.JDK, "'-Dlab.tags=!noAtomics'", "guest.ContractSuite guest.MixedAtomicsSuite guest.SecretSuite");
    }

    @Test
    void aDriverMayGrantLessThanWasAskedFor() throws Exception {
        lab.imitate("trimming");
        lab.runInGuest(Lab.JDK, "", DriverProfile.SHORT_SENDS);
    }
}
