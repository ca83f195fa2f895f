package io.rds4j.cli.tls;

import io.rds4j.core.testing.Authority;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.util.io.pem.PemObject;

/** A node's three files, written by another implementation than the one that reads them. */
public record Pem(Path chain, Path key, Path authorities) {
    public static Pem write(Path folder, String name, Authority.Identity identity, Authority authority)
            throws IOException {
        Pem pem = new Pem(folder.resolve(name + ".crt"), folder.resolve(name + ".key"), folder.resolve(name + ".ca"));
        Files.writeString(pem.chain, text(identity.certificate()));
        Files.writeString(
                pem.key, text(new PemObject("PRIVATE KEY", identity.key().getEncoded())));
        Files.writeString(pem.authorities, text(authority.certificate));
        return pem;
    }

    static String text(Object value) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(value);
        }
        return text.toString();
    }

    public String flags() {
        return " --tls-cert " + chain + " --tls-key " + key + " --tls-ca " + authorities;
    }

    PemWatch open() throws IOException {
        return new PemWatch(chain, key, authorities);
    }
}
