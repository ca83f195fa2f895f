package io.rds4j.cli.tls;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** What a node's three PEM files held at one time. */
record Credentials(PemFile chain, PemFile key, PemFile authorities) {
    private static final char[] NO_PASSWORD = {};

    /** A context, and the node's certificate in it. */
    record Loaded(SSLContext context, X509Certificate certificate) {}

    static Credentials read(Path chain, Path key, Path authorities) throws IOException {
        return new Credentials(PemFile.read(chain), PemFile.read(key), PemFile.read(authorities));
    }

    Credentials readAgain() throws IOException {
        return read(chain.path(), key.path(), authorities.path());
    }

    /** Checks now what would otherwise show only as failed handshakes at the peers. */
    Loaded load() throws IOException {
        try {
            Identity identity = Identity.find(key, chain);
            List<X509Certificate> anchors = authorities.certificates();
            List<X509Certificate> own = Chains.of(identity.certificate(), chain, anchors);
            KeyStore mine = emptyStore();
            mine.setKeyEntry("node", identity.key(), NO_PASSWORD, own.toArray(X509Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(mine, NO_PASSWORD);

            KeyStore trusted = emptyStore();
            for (X509Certificate authority : anchors) {
                trusted.setCertificateEntry("authority" + trusted.size(), authority);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trusted);

            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return new Loaded(context, identity.certificate());
        } catch (GeneralSecurityException unusable) {
            throw new IOException("cannot use " + chain + " with " + key + ": " + unusable.getMessage(), unusable);
        }
    }

    /** Uses JKS, because the default store type refuses a chain in which a certificate has two issuers. */
    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }
}
