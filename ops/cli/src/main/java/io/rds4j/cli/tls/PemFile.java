package io.rds4j.cli.tls;

import io.rds4j.cli.settings.SmallFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.util.encoders.DecoderException;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;

/** The text of one PEM file. Blocks of other kinds, and what lies outside the blocks, are ignored, as OpenSSL does. */
record PemFile(Path path, String text) {
    private static final int MAX_MEBIBYTES = 4;
    private static final int MAX_KEYS = 16;
    private static final int TWO_PRIME_RSA_FIELDS = 9;
    private static final Pattern BOUNDARY = Pattern.compile("-----(BEGIN|END) [A-Z0-9 -]{1,40}?-----");

    static PemFile read(Path path) throws IOException {
        byte[] bytes = SmallFiles.read(path, MAX_MEBIBYTES);
        // PEM is ASCII, to which UTF-16 adds only zero bytes.
        return new PemFile(path, new String(bytes, StandardCharsets.ISO_8859_1).replace("\0", ""));
    }

    /** Returns at least one certificate, and each once, in the file's order. */
    List<X509Certificate> certificates() throws IOException {
        Set<X509Certificate> all = new LinkedHashSet<>();
        int number = 0;
        for (PemObject block : blocks("CERTIFICATE", "PKCS7")) {
            number++;
            try {
                CertificateFactory factory = CertificateFactory.getInstance("X.509");
                InputStream bytes = new ByteArrayInputStream(block.getContent());
                // OpenSSL's trusted form has its own settings after the certificate.
                (block.getType().startsWith("TRUSTED")
                                ? List.of(factory.generateCertificate(bytes))
                                : factory.generateCertificates(bytes))
                        .forEach(certificate -> all.add((X509Certificate) certificate));
            } catch (CertificateException | RuntimeException unreadable) {
                throw new IOException(
                        "cannot read certificate " + number + " in " + path + ": " + unreadable.getMessage(),
                        unreadable);
            }
        }
        if (all.isEmpty()) {
            throw new IOException(path + " has no certificate");
        }
        return List.copyOf(all);
    }

    /**
     * Returns at least one private key, without the wrapper of PKCS #8. A key's algorithm is taken from its
     * certificate, since the older forms need not name a curve or a padding.
     */
    List<ASN1Encodable> keys() throws IOException {
        List<ASN1Encodable> keys = new ArrayList<>();
        for (PemObject block : blocks("PRIVATE KEY")) {
            keys.add(key(block));
        }
        if (keys.size() > MAX_KEYS) {
            throw new IOException(path + " has more than " + MAX_KEYS + " keys");
        }
        return keys;
    }

    private ASN1Encodable key(PemObject block) throws IOException {
        // The older forms have headers only to name their cipher.
        if (block.getType().startsWith("ENCRYPTED") || !block.getHeaders().isEmpty()) {
            throw new IOException("the key in " + path + " is encrypted; remove its password with 'openssl pkey'");
        }
        if (block.getType().startsWith("OPENSSH")) {
            throw new IOException("the key in " + path + " is in OpenSSH's form; it must be PKCS #8, PKCS #1 or SEC 1");
        }
        ASN1Encodable key;
        try {
            ASN1Sequence outer = ASN1Sequence.getInstance(block.getContent());
            key = block.getType().equals("PRIVATE KEY")
                    ? PrivateKeyInfo.getInstance(outer).parsePrivateKey()
                    : outer;
        } catch (IOException | RuntimeException malformed) {
            throw new IOException("the key in " + path + " is damaged", malformed);
        }
        if (key instanceof ASN1Sequence fields && fields.size() > TWO_PRIME_RSA_FIELDS) {
            throw new IOException("the key in " + path + " is RSA with more than two primes, which Java cannot use");
        }
        return key;
    }

    /** Returns the blocks whose labels end in one of these kinds, and throws if there is none. */
    private List<PemObject> blocks(String... kinds) throws IOException {
        // The reader ignores a boundary that does not start a line, as after a byte order mark, an indent or
        // concatenated files.
        String lines = BOUNDARY.matcher(text).replaceAll("\n$0\n");
        // It also skips a label with a hyphen, and OpenSSL writes one.
        lines = lines.replace("RSA-PSS PRIVATE KEY", "RSA PRIVATE KEY");
        List<PemObject> found = new ArrayList<>();
        try (PemReader reader = new PemReader(new StringReader(lines))) {
            for (PemObject block; (block = reader.readPemObject()) != null; ) {
                if (List.of(kinds).stream().anyMatch(block.getType()::endsWith)) {
                    found.add(block);
                }
            }
        } catch (IOException | DecoderException malformed) {
            throw new IOException(path + " is damaged: " + malformed.getMessage(), malformed);
        }
        if (found.isEmpty()) {
            throw new IOException(path + " has no line '-----BEGIN " + kinds[0] + "-----'; it must be PEM");
        }
        return found;
    }

    /** Leaves out the text, which may be a key. */
    @Override
    public String toString() {
        return path.toString();
    }
}
