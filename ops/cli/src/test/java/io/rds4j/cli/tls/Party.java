package io.rds4j.cli.tls;

import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.concurrent.atomic.AtomicLong;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.io.pem.PemObject;

/** A name and its keys, which can have many certificates. "node" and "peer" are on loopback, and all others are authorities. */
record Party(String name, KeyPair keys) {
    private static final AtomicLong SERIALS = new AtomicLong();

    Party(String name) {
        this(name, "secp256r1", 0);
    }

    /** Takes an algorithm or a curve, and a size, where 0 is the usual one. */
    Party(String name, String algorithm, int bits) {
        this(name, generate(algorithm, bits));
    }

    String key() throws IOException {
        return Pem.text(new PemObject("PRIVATE KEY", keys.getPrivate().getEncoded()));
    }

    String own() throws Exception {
        return sign(this, 2);
    }

    String sign(Party subject) throws Exception {
        return sign(subject, 1);
    }

    /** Returns a certificate that lasts three days, of which so many are left. */
    String sign(Party subject, int daysLeft) throws Exception {
        Instant end = Instant.now().plus(Duration.ofDays(daysLeft));
        boolean node = subject.name.equals("node") || subject.name.equals("peer");
        var builder = new JcaX509v3CertificateBuilder(
                new X500Name("CN=" + name),
                BigInteger.valueOf(SERIALS.incrementAndGet()),
                Date.from(end.minus(Duration.ofDays(3))),
                Date.from(end),
                new X500Name("CN=" + subject.name),
                subject.keys.getPublic());
        builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(!node));
        if (node) {
            builder.addExtension(
                    Extension.subjectAlternativeName,
                    false,
                    new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1")));
        }
        return Pem.text(builder.build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate())));
    }

    private static KeyPair generate(String algorithm, int bits) {
        try {
            boolean curve = algorithm.startsWith("sec");
            KeyPairGenerator generator = KeyPairGenerator.getInstance(curve ? "EC" : algorithm);
            if (curve) {
                generator.initialize(new ECGenParameterSpec(algorithm));
            } else if (algorithm.startsWith("RSA")) {
                generator.initialize(bits == 0 ? 2048 : bits);
            }
            return generator.generateKeyPair();
        } catch (GeneralSecurityException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
