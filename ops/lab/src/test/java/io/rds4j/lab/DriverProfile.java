package io.rds4j.lab;

import static io.rds4j.lab.Lab.ALPHA;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contracts, on a Soft-RoCE device that has a real driver's habits. */
abstract class DriverProfile {
    static final String SHORT_SENDS = "'guest.VerbsSuite#everyShortSendArrivesExactly(io.rds4j.ib.verbs.Pair)'";

    @RegisterExtension
    final Lab lab = new Lab();

    private final String driver;
    private final String options;

    /** The tag expression leaves out the tests of what the driver lacks, and those tagged manyThreads, which one driver is enough for. */
    DriverProfile(String driver, String tags) {
        this.driver = driver;
        options = Lab.quote("-Dlab.tags=" + tags);
    }

    @BeforeEach
    void preload() {
        lab.imitate(driver);
    }

    @Test
    void theVerbsContractHolds() throws Exception {
        lab.runInGuest(Lab.JDK, options, "guest.VerbsSuite");
    }

    @Test
    void theSocketContractHolds() throws Exception {
        lab.runInGuest(Lab.JDK, options, "guest.ContractSuite guest.MixedAtomicsSuite guest.SecretSuite");
    }

    @Test
    void theRpcContractHolds() throws Exception {
        lab.runInGuest(Lab.JDK, options, "guest.RpcOverRdmaSuite guest.RpcOverRdsSuite");
    }

    /** With its default timeout, in which an emulated guest gets only part of the way through some steps. */
    @Test
    void theDeviceTestPasses() throws Exception {
        String report = lab.rds(ALPHA, "devices --test").succeed();
        System.out.print(report.indent(4));
        assertThat(report).contains("rxe0", "Verdict: PASS");
    }

    /** Runs a test of 8c9e80c's own verbs contract, with SENDs of 8 bytes, which shows that the profile bites. */
    final Command sendShortMessagesWithTheOldCode() throws Exception {
        String classPath =
                Lab.STATE.resolve("8c9e80c.jars/*") + File.pathSeparator + System.getProperty("java.class.path");
        return lab.launch(
                ALPHA,
                Lab.JDK,
                "-Xshare:off -XX:-CreateCoredumpOnCrash --add-exports java.base/sun.nio.ch=ALL-UNNAMED -cp "
                        + Lab.quote(classPath),
                Runner.class,
                "'guest.VerbsSuite#aChainOfReceivesFillsItsBuffersInOrderAndCanBePostedAgain(io.rds4j.ib.verbs.Pair)'");
    }
}
