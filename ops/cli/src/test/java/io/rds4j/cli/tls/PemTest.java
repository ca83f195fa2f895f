package io.rds4j.cli.tls;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PSSParameterSpec;
import java.security.spec.RSAKeyGenParameterSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.DERSequence;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.util.Arrays;
import org.bouncycastle.util.io.pem.PemObject;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PemTest {
    private static final String HOST = "127.0.0.1";
    private static final Authority CA = new Authority();
    private static final Party ROOT = new Party("root");
    private static final Party OTHER = new Party("other root");
    private static final Party MIDDLE = new Party("middle");
    private static final Party NODE = new Party("node");

    @RegisterExtension
    final Rig rig = new Rig();

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "secp256r1, PRIVATE KEY",
        "secp256r1, EC PRIVATE KEY",
        "secp384r1, EC PARAMETERS",
        "secp521r1, PRIVATE KEY",
        "RSA, PRIVATE KEY",
        "RSA, RSA PRIVATE KEY",
        "RSASSA-PSS, PRIVATE KEY",
        "RSASSA-PSS, RSA-PSS PRIVATE KEY",
        "Ed25519, PRIVATE KEY",
        "Ed448, PRIVATE KEY"
    })
    void eachKindOfKeyWorksInEachOfItsForms(String algorithm, String label) throws Exception {
        Party node = new Party("node", algorithm, 0);
        PrivateKeyInfo info =
                PrivateKeyInfo.getInstance(node.keys().getPrivate().getEncoded());
        String key = switch (label) {
            case "PRIVATE KEY" -> node.key();
            case "EC PARAMETERS" ->
                block(label, info.getPrivateKeyAlgorithm().getParameters())
                        + block("EC PRIVATE KEY", info.parsePrivateKey());
            default -> block(label, info.parsePrivateKey());
        };
        assertWorks(ROOT.own() + ROOT.sign(node), key, ROOT.own(), ROOT);
    }

    @Test
    void anRsaPssKeyMayBeBoundToOneHashButNotToTwo() throws Exception {
        Party one = boundToSha384And(MGF1ParameterSpec.SHA384);
        assertWorks(ROOT.sign(one), one.key(), ROOT.own(), ROOT);
        Party two = boundToSha384And(MGF1ParameterSpec.SHA1);
        assertRefused(ROOT.sign(two), two.key(), "bound to other hashes");
    }

    private static Party boundToSha384And(MGF1ParameterSpec mask) throws Exception {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSASSA-PSS");
        PSSParameterSpec hashes = new PSSParameterSpec("SHA-384", "MGF1", mask, 48, 1);
        generator.initialize(new RSAKeyGenParameterSpec(1024, RSAKeyGenParameterSpec.F4, hashes));
        return new Party("node", generator.generateKeyPair());
    }

    @Test
    void certificatesMayComeInAnyOrderRepeatedAndAmongOthers() throws Exception {
        String own = MIDDLE.sign(NODE);
        String middle = ROOT.sign(MIDDLE);
        String wrongKey = OTHER.sign(new Party("middle"));
        for (String chain : List.of(
                own + middle + middle + own,
                own + ROOT.own() + middle,
                OTHER.own() + wrongKey + ROOT.own() + middle + own,
                ROOT.sign(MIDDLE, -1) + MIDDLE.sign(NODE, -1) + MIDDLE.sign(NODE, 5) + own + middle,
                own + middle + OTHER.sign(ROOT, -1))) {
            assertWorks(chain, NODE.key(), OTHER.own() + ROOT.own() + ROOT.own(), ROOT);
        }
    }

    @Test
    void oneFileServesForAllWithAnyOfItsAuthorities() throws Exception {
        String all = OTHER.own()
                + OTHER.key()
                + ROOT.sign(MIDDLE)
                + OTHER.sign(MIDDLE)
                + MIDDLE.sign(NODE)
                + block("DH PARAMETERS", new DERSequence())
                + NODE.key()
                + ROOT.own();
        assertWorks(all, all, all, ROOT);
        assertWorks(all, all, all, OTHER);
    }

    @Test
    void aFileWorksHoweverItWasSavedOrJoined() throws Exception {
        List<String> parts = List.of(NODE.key(), MIDDLE.sign(NODE), ROOT.sign(MIDDLE), ROOT.own());
        String all = String.join("", parts);
        for (String text : List.of(
                "\uFEFF" + String.join("\uFEFF", parts),
                ("Bag Attributes\n" + String.join("\n# café: next\n", parts)).replace("\n", " \r\n"),
                all.replace("-\n-", "--"),
                all.indent(4),
                all.replace('\n', ' '))) {
            assertWorks(text, text, text, ROOT);
        }
        Path wide = Files.writeString(folder.resolve("wide"), "\uFEFF" + all, StandardCharsets.UTF_16LE);
        assertWorks(new Pem(wide, wide, wide), ROOT);
    }

    @Test
    void certificatesMayBeInAPkcs7BlockOrOpenSslsTrustedForm() throws Exception {
        List<X509Certificate> chain = new PemFile(folder, MIDDLE.sign(NODE) + ROOT.sign(MIDDLE)).certificates();
        byte[] bundle =
                CertificateFactory.getInstance("X.509").generateCertPath(chain).getEncoded("PKCS7");
        byte[] root = new PemFile(folder, ROOT.own()).certificates().get(0).getEncoded();
        byte[] trusted = Arrays.concatenate(root, new DERSequence().getEncoded());
        assertWorks(
                Pem.text(new PemObject("PKCS7", bundle)),
                NODE.key(),
                Pem.text(new PemObject("TRUSTED CERTIFICATE", trusted)),
                ROOT);
    }

    @Test
    void whatNoPeerCouldAcceptIsRefusedWithItsCause() throws Exception {
        assertRefused(MIDDLE.sign(NODE) + ROOT.sign(MIDDLE, -1), NODE.key(), "intermediate certificate", "expired at");
        assertRefused(ROOT.sign(NODE), new Party("node", "Ed25519", 0).key(), "matches no certificate");
        assertRefused(ROOT.sign(NODE), NODE.key().repeat(17), "more than 16 keys");
        assertRefused(ROOT.sign(NODE), NODE.key().replaceFirst("\n", "\nProc-Type: 4,ENCRYPTED\n\n"), "is encrypted");
        ASN1Encodable[] tenFields = Collections.nCopies(10, new ASN1Integer(1)).toArray(ASN1Encodable[]::new);
        assertRefused(ROOT.sign(NODE), block("RSA PRIVATE KEY", new DERSequence(tenFields)), "more than two primes");
        Party dsa = new Party("node", "DSA", 0);
        assertRefused(ROOT.sign(dsa), dsa.key(), "type DSA");
        Party weak = new Party("node", "RSA", 512);
        assertRefused(ROOT.sign(weak), weak.key(), "512 bits");
        KeyPairGenerator koblitz = KeyPairGenerator.getInstance("EC", new BouncyCastleProvider());
        koblitz.initialize(new ECGenParameterSpec("secp256k1"));
        Party curve = new Party("node", koblitz.generateKeyPair());
        assertRefused(ROOT.sign(curve), curve.key(), "the curve secp256k1");

        StringBuilder chain = new StringBuilder(MIDDLE.sign(NODE));
        for (int i = 0; i < 8; i++) {
            chain.append(ROOT.sign(MIDDLE));
        }
        assertRefused(chain.toString(), NODE.key(), "more than 8 certificates");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a.key | PRIVATE KEY     | ENCRYPTED PRIVATE KEY     | is encrypted
            a.key | PRIVATE KEY     | OPENSSH PRIVATE KEY       | OpenSSH
            a.key | PRIVATE         | PUBLIC                    | has no line '-----BEGIN PRIVATE KEY-----'
            a.key | (?m)^M...       | AAAA                      | is damaged
            a.crt | (?m)^MII.       | MAAA                      | certificate 1 in
            a.crt | -----END.*      | ''                        | -----END CERTIFICATE----- not found
            a.crt | (?m)^M          | M=M                       | base64
            a.ca  | (?s).*          | ''                        | has no line '-----BEGIN CERTIFICATE-----'
            """)
    void aBadFileIsNamedWithItsProblem(String name, String from, String to, String problem) throws Exception {
        Pem pem = Pem.write(folder, "a", CA.issue(HOST), CA);
        Path file = folder.resolve(name);
        Files.writeString(file, Files.readString(file).replaceAll(from, to));
        assertThatThrownBy(pem::open).hasMessageContainingAll(name, problem);
    }

    @Test
    void aCertificateOutsideItsTimeOrAMissingFileIsNamed() throws Exception {
        assertThatThrownBy(Pem.write(folder, "b", CA.issue("EC", Duration.ofDays(4), HOST), CA)::open)
                .hasMessageContaining("b.crt is not valid until");
        Pem pem = Pem.write(folder, "a", CA.issue("EC", Duration.ofDays(-1), HOST), CA);
        assertThatThrownBy(pem::open).hasMessageContaining("a.crt expired at");
        Files.delete(pem.key());
        assertThatThrownBy(pem::open).hasMessageContaining("a.key: there is no such file");
    }

    @Test
    void aChangeIsPassedOnOnceAndOnlyWhenTheKeyAndTheCertificateAgree() throws Exception {
        Pem pem = Pem.write(folder, "a", CA.issue(HOST), CA);
        Pem next = Pem.write(folder, "next", CA.issue(HOST), CA);
        PemWatch watch = pem.open();
        List<SSLContext> changes = new ArrayList<>();
        watch.reload(changes::add);
        Files.writeString(pem.chain(), Files.readString(next.chain()));
        watch.reload(changes::add);
        assertThat(changes).isEmpty();
        assertThatThrownBy(pem::open).hasMessageContaining("matches no certificate");

        Files.writeString(pem.key(), Files.readString(next.key()));
        watch.reload(changes::add);
        watch.reload(changes::add);
        assertThat(changes).hasSize(1);
    }

    @Test
    void aRenewalThatWasNotYetValidTakesOverWhenTheCertificateExpires() throws Exception {
        Duration soon = Duration.ofSeconds(3);
        Pem first = Pem.write(folder, "first", CA.issue("EC", soon, HOST), CA);
        Pem renewal = Pem.write(folder, "renewal", CA.issue("EC", soon.plusDays(3), HOST), CA);
        PemWatch watch = write(
                        Files.readString(first.chain()) + Files.readString(renewal.chain()),
                        Files.readString(first.key()) + Files.readString(renewal.key()),
                        Files.readString(first.authorities()))
                .open();
        List<SSLContext> contexts = new ArrayList<>(List.of(watch.context()));
        X509Certificate renewed = PemFile.read(renewal.chain()).certificates().get(0);
        Await.until("the renewal is valid", () -> Chains.isCurrent(renewed));

        watch.reload(contexts::add);

        RdsSocket receiver = bind(rig.open(tcp().tls(contexts.get(contexts.size() - 1))));
        Traffic.pass(bind(rig.open(tcp().tls(CA.context(HOST)))), receiver.localAddress(), receiver);
    }

    private void assertWorks(String chain, String key, String authorities, Party peersRoot) throws Exception {
        assertWorks(write(chain, key, authorities), peersRoot);
    }

    /** Passes a datagram each way, with a peer that knows only one root. Each side dials once. */
    private void assertWorks(Pem files, Party peersRoot) throws Exception {
        SSLContext own = files.open().context();
        Party peer = new Party("peer");
        SSLContext theirs =
                write(peersRoot.sign(peer), peer.key(), peersRoot.own()).open().context();
        for (List<SSLContext> ends : List.of(List.of(own, theirs), List.of(theirs, own))) {
            RdsSocket receiver = bind(rig.open(tcp().tls(ends.get(0))));
            Traffic.pass(bind(rig.open(tcp().tls(ends.get(1)))), receiver.localAddress(), receiver);
        }
    }

    private void assertRefused(String chain, String key, String... cause) throws Exception {
        assertThatThrownBy(write(chain, key, ROOT.own())::open)
                .isInstanceOf(IOException.class)
                .hasMessageContaining(folder.toString())
                .hasMessageContainingAll(cause);
    }

    private Pem write(String chain, String key, String authorities) throws IOException {
        return new Pem(
                Files.writeString(folder.resolve("chain"), chain),
                Files.writeString(folder.resolve("key"), key),
                Files.writeString(folder.resolve("authorities"), authorities));
    }

    private static String block(String label, ASN1Encodable content) throws IOException {
        return Pem.text(new PemObject(label, content.toASN1Primitive().getEncoded()));
    }
}
