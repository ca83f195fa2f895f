package io.rds4j.cli.tls;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Authority;
import io.rds4j.trials.fuzz.FuzzTarget;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A PEM file gives its certificates and its key, or an error that names it. Each input is tried as text and as DER. */
public final class PemTarget implements FuzzTarget {
    private static final Path NAME = Path.of("fuzzed.pem");

    private final List<KeyPair> pairs = new ArrayList<>();

    public PemTarget() throws GeneralSecurityException {
        for (String algorithm : List.of("EC", "RSA", "Ed25519")) {
            pairs.add(KeyPairGenerator.getInstance(algorithm).generateKeyPair());
        }
    }

    @Override
    public void feed(byte[] input) {
        read(new String(input, StandardCharsets.ISO_8859_1));
        read(block("CERTIFICATE", input) + block(input.length % 2 == 0 ? "PRIVATE KEY" : "EC PRIVATE KEY", input));
    }

    private void read(String text) {
        PemFile file = new PemFile(NAME, text);
        attempt(file::certificates);
        pairs.forEach(pair -> attempt(() -> file.key(pair.getPublic())));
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
        byte[] certificate = new Authority().certificate.getEncoded();
        List<byte[]> seeds = new ArrayList<>(List.of(certificate));
        for (KeyPair pair : pairs) {
            byte[] key = pair.getPrivate().getEncoded();
            seeds.add(key);
            seeds.addAll(FuzzTarget.texts(block("CERTIFICATE", certificate) + block("PRIVATE KEY", key)));
        }
        return seeds;
    }
}
