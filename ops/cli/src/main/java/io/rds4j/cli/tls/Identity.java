package io.rds4j.cli.tls;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.PSSParameterSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;

/** A node's key and the certificate that belongs to it. */
record Identity(PrivateKey key, X509Certificate certificate) {
    /** The JDK's default policy refuses shorter ones. */
    private static final int MIN_RSA_BITS = 1024;

    /** P-256, P-384 and P-521: the curves of TLS 1.3. */
    private static final Set<String> CURVES = Set.of("1.2.840.10045.3.1.7", "1.3.132.0.34", "1.3.132.0.35");

    /**
     * Sorts the best certificate last: one that is valid now, then one that is not an authority, then the latest
     * expiry, which favours a renewal.
     */
    private static final Comparator<X509Certificate> PREFERENCE = Comparator.comparing(Chains::isCurrent)
            .thenComparing(certificate -> certificate.getBasicConstraints() < 0)
            .thenComparing(X509Certificate::getNotAfter);

    /** Finds a matching key and certificate, at any position in their files. */
    static Identity find(PemFile keys, PemFile certificates) throws IOException, GeneralSecurityException {
        Map<AlgorithmIdentifier, List<X509Certificate>> usable = new LinkedHashMap<>();
        Optional<String> unusable = Optional.empty();
        for (X509Certificate certificate : certificates.certificates()) {
            Optional<String> fault = faultOf(certificate.getPublicKey());
            if (fault.isEmpty()) {
                usable.computeIfAbsent(algorithmOf(certificate.getPublicKey()), unused -> new ArrayList<>())
                        .add(certificate);
            } else if (unusable.isEmpty()) {
                unusable = fault;
            }
        }
        List<Identity> pairs = new ArrayList<>();
        for (ASN1Encodable key : keys.keys()) {
            for (List<X509Certificate> alike : usable.values()) {
                pairs.addAll(pairsOf(key, alike));
            }
        }
        if (pairs.isEmpty()) {
            throw new IOException("the key in " + keys + " matches no "
                    + unusable.map(fault -> "usable certificate in " + certificates + ": one has " + fault)
                            .orElse("certificate in " + certificates));
        }
        return pairs.stream()
                .max(Comparator.comparing(Identity::certificate, PREFERENCE))
                .orElseThrow();
    }

    private static Optional<String> faultOf(PublicKey key) {
        if (key instanceof RSAPublicKey rsa) {
            if (rsa.getParams() instanceof PSSParameterSpec pss && !suitsTls(pss)) {
                return Optional.of(
                        "an RSA-PSS key that is bound to other hashes than TLS 1.3 signs with: it needs one of"
                                + " SHA-256, SHA-384 and SHA-512 for both the message and MGF1");
            }
            int bits = rsa.getModulus().bitLength();
            return bits < MIN_RSA_BITS
                    ? Optional.of("an RSA key of " + bits + " bits, and TLS needs " + MIN_RSA_BITS)
                    : Optional.empty();
        }
        if (key instanceof ECPublicKey ec) {
            return CURVES.contains(String.valueOf(algorithmOf(key).getParameters()))
                    ? Optional.empty()
                    : Optional.of("the curve " + ec.getParams() + ", and TLS 1.3 needs P-256, P-384 or P-521");
        }
        return key.getAlgorithm().startsWith("Ed")
                ? Optional.empty()
                : Optional.of("a key of type " + key.getAlgorithm() + ", which this Java cannot use for TLS 1.3");
    }

    private static boolean suitsTls(PSSParameterSpec pss) {
        return pss.getMGFParameters() instanceof MGF1ParameterSpec mask
                && mask.getDigestAlgorithm().equals(pss.getDigestAlgorithm())
                && List.of("SHA-256", "SHA-384", "SHA-512").contains(pss.getDigestAlgorithm());
    }

    /**
     * Signs with the key once, and pairs it with each certificate that verifies the signature. The certificates share
     * one algorithm.
     */
    private static List<Identity> pairsOf(ASN1Encodable bare, List<X509Certificate> alike)
            throws IOException, GeneralSecurityException {
        PublicKey sample = alike.get(0).getPublicKey();
        byte[] pkcs8 = new PrivateKeyInfo(algorithmOf(sample), bare).getEncoded();
        KeyFactory factory = KeyFactory.getInstance(sample.getAlgorithm());
        Signature signature = signatureFor(sample);
        PrivateKey key;
        byte[] signed;
        try {
            key = factory.generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
            signature.initSign(key);
            signature.update((byte) 0);
            signed = signature.sign();
        } catch (GeneralSecurityException | RuntimeException ofAnotherAlgorithm) {
            return List.of();
        }
        return alike.stream()
                .filter(certificate -> verifies(signature, certificate.getPublicKey(), signed))
                .map(certificate -> new Identity(key, certificate))
                .toList();
    }

    private static Signature signatureFor(PublicKey key) throws GeneralSecurityException {
        if (key instanceof RSAPublicKey rsa && rsa.getParams() != null) {
            // Such a key is bound to one hash and padding.
            Signature signature = Signature.getInstance("RSASSA-PSS");
            signature.setParameter(rsa.getParams());
            return signature;
        }
        return Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA", "RSASSA-PSS" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
    }

    private static boolean verifies(Signature signature, PublicKey key, byte[] signed) {
        try {
            signature.initVerify(key);
            signature.update((byte) 0);
            return signature.verify(signed);
        } catch (GeneralSecurityException ofAnotherSize) {
            return false;
        }
    }

    private static AlgorithmIdentifier algorithmOf(PublicKey key) {
        return SubjectPublicKeyInfo.getInstance(key.getEncoded()).getAlgorithm();
    }

    /** Leaves out the key. */
    @Override
    public String toString() {
        return certificate.getSubjectX500Principal().toString();
    }
}
