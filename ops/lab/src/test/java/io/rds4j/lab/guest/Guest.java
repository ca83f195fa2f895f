package io.rds4j.lab.guest;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import java.io.IOException;
import java.util.concurrent.TimeUnit;

/** The guest that a suite runs in. */
final class Guest {
    static final String ADDRESS = System.getProperty("lab.address");
    static final String IPV6 = "fd77::" + ADDRESS.substring(ADDRESS.lastIndexOf('.') + 1);

    private Guest() {}

    /** Returns a node that has only RDMA, or with the property {@code lab.auto} the default transports. */
    static RdsNode.Builder newNode() {
        RdsNode.Builder builder = RdsNode.builder().address(ADDRESS + "@0");
        return Boolean.getBoolean("lab.auto") ? builder : builder.transport(TransportKind.IB);
    }

    static Process start(String script) throws IOException {
        return new ProcessBuilder("sh", "-c", script).inheritIO().start();
    }

    static void run(String script) throws Exception {
        succeed(start(script));
    }

    static void succeed(Process process) throws InterruptedException {
        assertThat(process.waitFor(Await.TIMEOUT.toNanos(), TimeUnit.NANOSECONDS))
                .as("%s ended", process.info())
                .isTrue();
        assertThat(process.exitValue()).isZero();
    }
}
