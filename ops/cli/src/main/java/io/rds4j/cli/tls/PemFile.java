package io.rds4j.cli.tls;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The text of one PEM file. What lies outside its blocks is ignored, as OpenSSL does. */
record PemFile(Path path, String text) {
    private static final int MAX_BYTES = 4 << 20;
    private static final Pattern BLOCK = Pattern.compile("-----BEGIN ([A-Z0-9 ]++)-----([^-]*+)(-----END \\1-----)?");
    private static final int SEQUENCE = 0x30;
    private static final int OCTET_STRING = 0x04;
    private static final byte[] VERSION_0 = {0x02, 1, 0};

    static PemFile read(Path path) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(path)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (IOException failure) {
            String reason = failure instanceof NoSuchFileException ? "there is no such file" : failure.toString();
            throw new IOException("cannot read " + path + ": " + reason, failure);
        }
        if (bytes.length > MAX_BYTES) {
            throw new IOException(path + " is longer than " + MAX_BYTES + " bytes");
        }
        return new PemFile(path, new String(bytes, StandardCharsets.ISO_8859_1));
    }

    List<X509Certificate> certificates() throws IOException {
        List<X509Certificate> all = new ArrayList<>();
        for (MatchResult block : blocks("CERTIFICATE")) {
            try {
                all.add((X509Certificate) CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(decode(block))));
            } catch (CertificateException malformed) {
                throw new IOException("certificate " + (all.size() + 1) + " in " + path + " is damaged", malformed);
            }
        }
        return all;
    }

    /** Reads the first private key, which must be of the same kind as a public one. */
    PrivateKey key(PublicKey partner) throws IOException {
        if (text.contains("BEGIN ENCRYPTED") || text.contains("4,ENCRYPTED")) {
            throw new IOException("the key in " + path + " has a password; remove that with 'openssl pkey'");
        }
        MatchResult block = blocks("PRIVATE KEY").get(0);
        byte[] bytes = decode(block);
        if (!block.group(1).equals("PRIVATE KEY")) {
            // The older RSA and EC forms lack only the wrapper of PKCS #8, whose algorithm the public key has too.
            bytes = der(SEQUENCE, VERSION_0, algorithmOf(partner.getEncoded()), der(OCTET_STRING, bytes));
        }
        try {
            return KeyFactory.getInstance(partner.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(bytes));
        } catch (GeneralSecurityException malformed) {
            throw new IOException(
                    "the key in " + path + " is damaged, or is not " + partner.getAlgorithm() + " like its certificate",
                    malformed);
        }
    }

    private List<MatchResult> blocks(String kind) throws IOException {
        List<MatchResult> found = BLOCK.matcher(text)
                .results()
                .filter(block -> block.group(1).endsWith(kind))
                .toList();
        if (found.isEmpty()) {
            throw new IOException(path + " has no line '-----BEGIN " + kind + "-----'; it must be PEM, in ASCII");
        }
        return found;
    }

    private byte[] decode(MatchResult block) throws IOException {
        if (block.group(3) == null) {
            throw new IOException(path + " lacks the line '-----END " + block.group(1) + "-----'");
        }
        try {
            return Base64.getMimeDecoder().decode(block.group(2));
        } catch (IllegalArgumentException malformed) {
            throw new IOException("a " + block.group(1) + " in " + path + " is not Base64", malformed);
        }
    }

    /** Returns the first element of a SubjectPublicKeyInfo. For RSA and EC its length takes one byte. */
    private static byte[] algorithmOf(byte[] info) {
        int start = 2 + (info[1] < 0 ? info[1] & 0x7F : 0);
        return Arrays.copyOfRange(info, start, start + 2 + (info[start + 1] & 0x7F));
    }

    private static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        byte[] digits = BigInteger.valueOf(length).toByteArray();
        int skipped = digits[0] == 0 && length > 0 ? 1 : 0;
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (length > 0x7F) {
            out.write(0x80 | (digits.length - skipped));
        }
        out.write(digits, skipped, digits.length - skipped);
        Arrays.stream(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }

    /** Leaves out the text, which may be a key. */
    @Override
    public String toString() {
        return path.toString();
    }
}
