package io.rds4j.cli.tls;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Picks from a file the certificates that a node shows to its peers. */
final class Chains {
    /** The most that every JDK takes from a client by default. */
    private static final int MAX_LENGTH = 8;

    private Chains() {}

    /**
     * Returns a node's certificate and then its intermediates, nearest first. All valid issuers are included, so that a
     * cross-signed chain works with either authority. Roots are left out, since a peer uses only its own.
     */
    static List<X509Certificate> of(X509Certificate own, PemFile file, List<X509Certificate> authorities)
            throws IOException {
        checkCurrent(own, "the certificate in " + file);
        List<X509Certificate> all = file.certificates();
        List<X509Certificate> chain = new ArrayList<>(List.of(own));
        List<X509Certificate> expired = new ArrayList<>();
        for (int i = 0; i < chain.size(); i++) {
            for (X509Certificate other : all) {
                if (!chain.contains(other) && issued(other, chain.get(i)) && !issued(other, other)) {
                    (isCurrent(other) ? chain : expired).add(other);
                }
                if (chain.size() > MAX_LENGTH) {
                    throw new IOException("the chain in " + file + " has more than " + MAX_LENGTH + " certificates");
                }
            }
        }
        // An expired issuer does no harm if it has been renewed, or if the chain reaches an authority without it.
        if (authorities.stream().noneMatch(authority -> chain.stream().anyMatch(link -> issued(authority, link)))) {
            for (X509Certificate issuer : expired) {
                if (chain.stream()
                        .noneMatch(link -> link.getSubjectX500Principal().equals(issuer.getSubjectX500Principal()))) {
                    checkCurrent(issuer, "an intermediate certificate in " + file);
                }
            }
        }
        return chain;
    }

    static boolean isCurrent(X509Certificate certificate) {
        return validityProblem(certificate).isEmpty();
    }

    private static void checkCurrent(X509Certificate certificate, String name) throws IOException {
        Optional<String> problem = validityProblem(certificate);
        if (problem.isPresent()) {
            throw new IOException(name + " " + problem.get());
        }
    }

    private static Optional<String> validityProblem(X509Certificate certificate) {
        Instant now = Instant.now();
        Instant start = certificate.getNotBefore().toInstant();
        Instant end = certificate.getNotAfter().toInstant();
        if (end.isBefore(now)) {
            return Optional.of("expired at " + end);
        }
        return start.isAfter(now) ? Optional.of("is not valid until " + start) : Optional.empty();
    }

    private static boolean issued(X509Certificate issuer, X509Certificate subject) {
        if (!issuer.getSubjectX500Principal().equals(subject.getIssuerX500Principal())) {
            return false;
        }
        try {
            subject.verify(issuer.getPublicKey());
            return true;
        } catch (GeneralSecurityException wrongKey) {
            return false;
        }
    }
}
