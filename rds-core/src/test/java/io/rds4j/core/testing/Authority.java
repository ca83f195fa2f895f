package io.rds4j.core.testing;

import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority that a test makes for itself. */
public final class Authority {
    private static final AtomicLong SERIALS = new AtomicLong();

    public final X509Certificate certificate;
    private final KeyPair keys;
    private final X500Name name = new X500Name("CN=authority " + SERIALS.incrementAndGet());

    public record Identity(PrivateKey key, X509Certificate certificate) {
        public SSLContext trusting(Authority... authorities) throws GeneralSecurityException, IOException {
            KeyStore own = emptyStore();
            own.setKeyEntry("own", key, new char[0], new X509Certificate[] {certificate});
            KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
            keys.init(own, new char[0]);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust(authorities).getTrustManagers(), null);
            return context;
        }
    }

    public Authority() {
        try {
            keys = newKeys("EC");
            certificate = sign(builder(name, keys, Duration.ofDays(1))
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(true)));
        } catch (Exception impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Issues a certificate with these alternative names, each an IP address, a URI or a host name. */
    public Identity issue(String... names) throws Exception {
        return issue("EC", Duration.ofDays(1), names);
    }

    /** Issues one that lasts three days, of which this much is left. */
    public Identity issue(String algorithm, Duration left, String... names) throws Exception {
        KeyPair own = newKeys(algorithm);
        X509v3CertificateBuilder builder = builder(new X500Name("CN=subject"), own, left);
        if (names.length > 0) {
            GeneralName[] all = Stream.of(names).map(Authority::generalName).toArray(GeneralName[]::new);
            builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(all));
        }
        return new Identity(own.getPrivate(), sign(builder));
    }

    /** Returns a context with a new certificate, which trusts this authority alone. */
    public SSLContext context(String... names) throws Exception {
        return issue(names).trusting(this);
    }

    public static TrustManagerFactory trust(Authority... authorities) throws GeneralSecurityException, IOException {
        KeyStore trusted = emptyStore();
        for (Authority authority : authorities) {
            trusted.setCertificateEntry(authority.name.toString(), authority.certificate);
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trusted);
        return trust;
    }

    private static GeneralName generalName(String name) {
        int other = name.matches("[0-9.]+|[0-9a-f]*:[0-9a-f:]+") ? GeneralName.iPAddress : GeneralName.dNSName;
        return new GeneralName(name.contains("/") ? GeneralName.uniformResourceIdentifier : other, name);
    }

    private X509v3CertificateBuilder builder(X500Name subject, KeyPair own, Duration left) {
        Instant now = Instant.now();
        return new JcaX509v3CertificateBuilder(
                name,
                BigInteger.valueOf(SERIALS.incrementAndGet()),
                Date.from(now.plus(left).minus(Duration.ofDays(3))),
                Date.from(now.plus(left)),
                subject,
                own.getPublic());
    }

    private X509Certificate sign(X509v3CertificateBuilder builder) throws Exception {
        return new JcaX509CertificateConverter()
                .getCertificate(builder.build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate())));
    }

    private static KeyPair newKeys(String algorithm) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
        generator.initialize(algorithm.equals("RSA") ? 2048 : algorithm.equals("EC") ? 256 : 255);
        return generator.generateKeyPair();
    }

    /** This kind keeps a key without the thousands of hashes that the default spends on it. */
    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }
}
