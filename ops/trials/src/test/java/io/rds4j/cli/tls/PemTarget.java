package io.rds4j.cli.tls;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Authority;
import io.rds4j.trials.fuzz.FuzzTarget;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A PEM file gives its certificates, its keys and a context, or an error that names it. Each input is tried as text and as DER. */
public final class PemTarget implements FuzzTarget {
    private static final Path NAME = Path.of("fuzzed.pem");

    private final List<Authority.Identity> identities = new ArrayList<>();
    private final PemFile certificates;

    public PemTarget() throws Exception {
        Authority authority = new Authority();
        StringBuilder text = new StringBuilder();
        for (String algorithm : List.of("EC", "RSA", "Ed25519")) {
            Authority.Identity identity = authority.issue(algorithm, Duration.ofDays(1));
            identities.add(identity);
            text.append(block("CERTIFICATE", identity.certificate().getEncoded()));
        }
        certificates = new PemFile(NAME, text.toString());
    }

    @Override
    public void feed(byte[] input) {
        read(new String(input, StandardCharsets.ISO_8859_1));
        read(block("CERTIFICATE", input) + block(input.length % 2 == 0 ? "PRIVATE KEY" : "EC PRIVATE KEY", input));
    }

    private void read(String text) {
        PemFile file = new PemFile(NAME, text);
        attempt(file::certificates);
        attempt(file::keys);
        attempt(() -> new Credentials(file, file, file).load());
        attempt(() -> new Credentials(certificates, file, certificates).load());
    }

    private interface Reading {
        Object get() throws IOException;
    }

    private static void attempt(Reading reading) {
        try {
            assertThat(reading.get()).isNotNull();
        } catch (IOException refused) {
            assertThat(refused).hasMessageContaining(NAME.toString());
        }
    }

    private static String block(String label, byte[] der) {
        return "-----BEGIN " + label + "-----\n" + Base64.getMimeEncoder().encodeToString(der) + "\n-----END " + label
                + "-----\n";
    }

    @Override
    public List<byte[]> seeds() throws GeneralSecurityException {
        List<byte[]> seeds = new ArrayList<>();
        for (Authority.Identity identity : identities) {
            byte[] certificate = identity.certificate().getEncoded();
            byte[] key = identity.key().getEncoded();
            seeds.add(certificate);
            seeds.add(key);
            seeds.addAll(FuzzTarget.texts(block("CERTIFICATE", certificate) + block("PRIVATE KEY", key)));
        }
        return seeds;
    }
}
