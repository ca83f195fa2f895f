package io.rds4j.cli.tls;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** What a node's three PEM files held at one time. */
record Credentials(PemFile chain, PemFile key, PemFile authorities) {
    private static final char[] NO_PASSWORD = {};

    static Credentials read(Path chain, Path key, Path authorities) throws IOException {
        return new Credentials(PemFile.read(chain), PemFile.read(key), PemFile.read(authorities));
    }

    Credentials readAgain() throws IOException {
        return read(chain.path(), key.path(), authorities.path());
    }

    /** Checks now what would otherwise show only as failed handshakes at the peers. */
    SSLContext toContext() throws IOException {
        List<X509Certificate> own = chain.certificates();
        X509Certificate leaf = own.get(0);
        Instant end = leaf.getNotAfter().toInstant();
        if (end.isBefore(Instant.now())) {
            throw new IOException("the certificate in " + chain + " expired at " + end);
        }
        Instant start = leaf.getNotBefore().toInstant();
        if (start.isAfter(Instant.now())) {
            throw new IOException("the certificate in " + chain + " is not valid until " + start);
        }
        PrivateKey secret = key.key(leaf.getPublicKey());
        try {
            if (!isPair(secret, leaf.getPublicKey())) {
                throw new IOException("the key in " + key + " is not that of the first certificate in " + chain);
            }
            KeyStore mine = emptyStore();
            mine.setKeyEntry("node", secret, NO_PASSWORD, own.toArray(X509Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(mine, NO_PASSWORD);

            KeyStore trusted = emptyStore();
            for (X509Certificate authority : authorities.certificates()) {
                trusted.setCertificateEntry("authority" + trusted.size(), authority);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trusted);

            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException unusable) {
            throw new IOException("cannot use " + chain + " with " + key + ": " + unusable.getMessage(), unusable);
        }
    }

    private static boolean isPair(PrivateKey secret, PublicKey open) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(
                switch (open.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> open.getAlgorithm();
                });
        signature.initSign(secret);
        signature.update((byte) 0);
        byte[] signed = signature.sign();
        signature.initVerify(open);
        signature.update((byte) 0);
        return signature.verify(signed);
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }
}
