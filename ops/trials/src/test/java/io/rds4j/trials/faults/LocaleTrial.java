package io.rds4j.trials.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcServer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The JDK takes its messages from the C library, which translates them where it has the translations. */
public class LocaleTrial {
    @Test
    @Timeout(60)
    void aTakenPortIsInUseInGermanToo() throws Exception {
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                LocaleTrial.class.getName());
        builder.environment().put("LC_ALL", "C.UTF-8");
        builder.environment().put("LANGUAGE", "de");

        byte[] output =
                builder.redirectErrorStream(true).start().getInputStream().readAllBytes();

        assertThat(new String(output, UTF_8).lines())
                .containsSubsequence("server: AddressInUseException", "node: AddressInUseException");
    }

    public static void main(String[] arguments) throws Exception {
        int port = RpcServer.builder().open(Carrier.tcp(), 0).address().port();
        try {
            RpcServer.builder().open(Carrier.tcp(), port);
        } catch (RdsException refused) {
            System.out.println("server: " + refused.getClass().getSimpleName());
        }
        try {
            RdsNode.open("127.0.0.1@" + port);
        } catch (RdsException refused) {
            System.out.println("node: " + refused.getClass().getSimpleName());
        }
    }
}
