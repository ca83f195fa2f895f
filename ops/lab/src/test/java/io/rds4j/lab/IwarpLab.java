package io.rds4j.lab;

import static io.rds4j.lab.Lab.ALPHA;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A device that says that it is iWARP. Nothing may use it, and the default transports must still keep every contract. */
class IwarpLab {
    private static final String REASON = "rxe0 is an iWARP device";

    @RegisterExtension
    final Lab lab = new Lab();

    @BeforeEach
    void preload() {
        lab.imitate("iwarp");
    }

    @Test
    void theCommandsGiveTheReasonInOneLine() throws Exception {
        assertThat(lab.rds(ALPHA, "devices").succeed())
                .containsSubsequence("device rxe0", "cannot be used", REASON, "In the way of RDMA", REASON);
        assertThat(lab.rds(ALPHA, "serve --transport ib --bind " + ALPHA).finish(1))
                .hasLineCount(1)
                .contains(REASON);
        assertThat(lab.rds(ALPHA, "devices --test").finish(1)).hasLineCount(1).contains(REASON);
    }

    @Test
    void theVerbsAndRpcOverRdmaAreRefused() throws Exception {
        lab.runInGuest(Lab.JDK, "", "guest.IwarpSuite");
    }

    @Test
    void theSocketAndRpcContractsHoldOverTcp() throws Exception {
        lab.runInGuest(
                Lab.JDK,
                "-Dlab.auto=true " + Lab.quote("-Dlab.tags=!manyThreads"),
                "guest.ContractSuite guest.RpcOverRdsSuite");
    }
}
