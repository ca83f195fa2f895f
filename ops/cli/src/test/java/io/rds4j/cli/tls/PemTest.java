package io.rds4j.cli.tls;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PemTest {
    private static final String HOST = "127.0.0.1";
    private static final Authority CA = new Authority();

    @RegisterExtension
    final Rig rig = new Rig();

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"EC, EC PRIVATE KEY", "RSA, RSA PRIVATE KEY", "Ed25519, PRIVATE KEY"})
    void eachKindOfKeyWorksEvenInOneUntidyFile(String algorithm, String label) throws Exception {
        Authority.Identity identity = CA.issue(algorithm, Duration.ofDays(1), HOST);
        Pem pem = Pem.write(folder, "a", identity, CA);
        String all = "\uFEFFBag Attributes\n" + Pem.text(identity.key()) + "\n# own\n" + Files.readString(pem.chain());
        assertThat(all).contains("BEGIN " + label);
        Files.writeString(pem.chain(), all.replace("\n", " \r\n"));

        SSLContext context = new PemWatch(pem.chain(), pem.chain(), pem.authorities()).context();
        RdsSocket receiver = bind(rig.open(tcp().tls(context)));
        Traffic.pass(bind(rig.open(tcp().tls(CA.context(HOST)))), receiver.localAddress(), receiver);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a.key | PRIVATE KEY     | ENCRYPTED PRIVATE KEY | has a password
            a.key | PRIVATE         | PUBLIC                | has no line '-----BEGIN PRIVATE KEY-----'
            a.key | (?m)^M...       | AAAA                  | is damaged, or is not EC
            a.crt | (?m)^MII.       | AAAA                  | certificate 1 in
            a.crt | -----END.*      | ''                    | lacks the line '-----END CERTIFICATE-----'
            a.crt | (?m)^M          | M=M                   | is not Base64
            a.ca  | (?s).*          | ''                    | has no line '-----BEGIN CERTIFICATE-----'
            """)
    void aBadFileIsNamedWithItsProblem(String name, String from, String to, String problem) throws Exception {
        Pem pem = Pem.write(folder, "a", CA.issue(HOST), CA);
        Path file = folder.resolve(name);
        Files.writeString(file, Files.readString(file).replaceAll(from, to));
        assertThatThrownBy(pem::open).hasMessageContainingAll(name, problem);
    }

    @Test
    void aCertificateOutsideItsTimeOrAMissingFileIsNamed() throws Exception {
        assertThatThrownBy(Pem.write(folder, "b", CA.issue("EC", Duration.ofDays(4), HOST), CA)::open)
                .hasMessageContaining("b.crt is not valid until");
        Pem pem = Pem.write(folder, "a", CA.issue("EC", Duration.ofDays(-1), HOST), CA);
        assertThatThrownBy(pem::open).hasMessageContaining("a.crt expired at");
        Files.delete(pem.key());
        assertThatThrownBy(pem::open).hasMessageContaining("a.key: there is no such file");
    }

    @Test
    void aChangeIsPassedOnOnceAndOnlyWhenTheKeyAndTheCertificateAgree() throws Exception {
        Pem pem = Pem.write(folder, "a", CA.issue(HOST), CA);
        Pem next = Pem.write(folder, "next", CA.issue(HOST), CA);
        PemWatch watch = pem.open();
        List<SSLContext> changes = new ArrayList<>();
        watch.look(changes::add);
        Files.writeString(pem.chain(), Files.readString(next.chain()));
        watch.look(changes::add);
        assertThat(changes).isEmpty();
        assertThatThrownBy(pem::open).hasMessageContaining("is not that of the first certificate");

        Files.writeString(pem.key(), Files.readString(next.key()));
        watch.look(changes::add);
        watch.look(changes::add);
        assertThat(changes).hasSize(1);
    }
}
