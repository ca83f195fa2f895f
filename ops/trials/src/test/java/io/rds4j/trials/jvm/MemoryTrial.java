package io.rds4j.trials.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Jdks;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A want of direct memory or of heap is back-pressure, and all works again afterwards. */
class MemoryTrial {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "share, tcp, -ea",
        "share, tls, -ea",
        "share, soft, -ea",
        "share, tcp, '--limit-modules=java.base,java.logging'",
        "dead-peer, tcp, -ea",
        "reopen, tcp, -ea",
        "reopen, soft, -ea",
        "taken, tcp, -ea",
        "taken, tls, -ea",
        "taken, soft, -ea",
        "taken, tcp, '--limit-modules=java.base,java.logging'",
        "taken-first, tcp, -ea"
    })
    void tenMebibytesOfDirectMemoryAreEnough(String program, String transport, String option) throws Exception {
        List<String> options = List.of("-Xmx128m", "-XX:MaxDirectMemorySize=10M", option);

        assertThat(Program.run(Program.THIS_JDK, options, Cramped.class, program, argument(transport)))
                .isEqualToIgnoringNewLines("done");
    }

    @ParameterizedTest
    @CsvSource({"tcp, G1, false", "tcp, Serial, false", "tls, G1, false", "soft, G1, false", "tcp, G1, true"})
    void trafficOutlivesAFullHeap(String transport, String collector, boolean onJdk25) throws Exception {
        Path jdk = onJdk25 ? Jdks.jdk25() : Program.THIS_JDK;
        List<String> options = List.of("-Xmx32m", "-XX:+Use" + collector + "GC");

        assertThat(Program.run(jdk, options, Cramped.class, "heap", argument(transport)))
                .endsWith("done\n")
                .doesNotContain("in thread \"rds4j");
    }

    @Test
    void callbacksThatFillTheHeapStillRun() throws Exception {
        List<String> options = List.of("-Xmx32m", "-XX:+UseSerialGC");

        assertThat(Program.run(Program.THIS_JDK, options, CallbackPile.class)).endsWith("done\n");
    }

    @Test
    void aJvmsFirstWorkCanBeQueuedOnAFullHeap() throws Exception {
        List<String> options = List.of("-Xmx32m", "-XX:+UseSerialGC");

        assertThat(Program.run(Program.THIS_JDK, options, FirstWork.class)).isEqualToIgnoringNewLines("done");
    }

    private String argument(String transport) throws Exception {
        if (!transport.equals("tls")) {
            return transport;
        }
        Authority authority = new Authority();
        Authority.Identity identity = authority.issue("127.0.0.1");
        char[] password = Cramped.PASSWORD.toCharArray();
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setKeyEntry("node", identity.key(), password, new Certificate[] {identity.certificate()});
        store.setCertificateEntry("authority", authority.certificate);
        Path file = folder.resolve("node.p12");
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, password);
        }
        return file.toString();
    }
}
