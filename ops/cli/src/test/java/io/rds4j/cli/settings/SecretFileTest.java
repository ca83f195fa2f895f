package io.rds4j.cli.settings;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import io.rds4j.spi.Builders;
import io.rds4j.spi.Secret;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretFileTest {
    private static final String FIRST = "q8Zr+Xk2/first#0123456789=";
    private static final String SECOND = "second-0123456789abcdef";
    private static final String BOTH = FIRST + "\n" + SECOND + "\n";

    @RegisterExtension
    final Rig rig = new Rig();

    @TempDir
    Path folder;

    @Test
    void aFileReadsTheSameHoweverItWasSaved() throws Exception {
        for (byte[] bytes : List.of(
                BOTH.getBytes(UTF_8),
                BOTH.strip().getBytes(UTF_8),
                ("\ufeff" + BOTH.replace("\n", "\r\n")).getBytes(UTF_8),
                ("\ufeff" + BOTH.replace("\n", "\r\n")).getBytes(UTF_16LE),
                ("\ufeff" + BOTH.replace("\n", "\r")).getBytes(UTF_16BE),
                ("\n\t" + BOTH.replace("\n", " \u00a0\n\n  ")).getBytes(UTF_8),
                ("\"" + FIRST + "\" \r\n'" + SECOND + "'").getBytes(UTF_8),
                ("#\n# made in March, for the orders cluster\n" + BOTH).getBytes(UTF_8))) {
            RdsNode.Builder builder = Rig.tcp();
            open(bytes).applyTo(builder);
            assertThat(Builders.read(builder).secrets())
                    .containsExactly(new Secret(FIRST.getBytes(UTF_8)), new Secret(SECOND.getBytes(UTF_8)));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                        | has no secret
            zq7-short                 | line 1: a cluster secret must have 16 to 1024 bytes, not 9
            GOOD;GOOD GOOD            | line 2: a secret must be printable ASCII with no spaces
            GOOD\u00e9                | line 1: a secret must be printable ASCII
            GOOD;#GOOD                | line 2: a comment needs a space
            GOOD;GOOD;GOOD            | has 3 secrets
            """)
    void aBadFileIsNamedAndNotQuoted(String text, String expected) {
        byte[] bytes =
                text.replace("GOOD", "zq7-0123456789abcdef").replace(';', '\n').getBytes(UTF_8);
        assertThatThrownBy(() -> open(bytes))
                .hasMessageStartingWith("--secret-file: " + folder.resolve("secret"))
                .hasMessageContaining(expected)
                .hasMessageNotContaining("zq7-");
    }

    @ParameterizedTest
    @CsvSource({"49, 64", "64, 64", "72, 64", "95, 64", "128, 64", "64, 76", "96, 76", "114, 76", "256, 76"})
    void aWrappedValueIsRefusedWithTheCure(int length, int columns) {
        byte[] text = Base64.getMimeEncoder(columns, new byte[] {'\n'}).encode(random(length));
        assertThatThrownBy(() -> open(text))
                .hasMessageContainingAll("one value wrapped at " + columns + " columns", "join its lines");
    }

    @Test
    void wrappedHexIsRefusedToo() {
        String hex = HexFormat.of().formatHex(random(48));
        assertThatThrownBy(() -> open((hex.substring(0, 60) + "\n" + hex.substring(60)).getBytes(UTF_8)))
                .hasMessageContaining("wrapped at 60 columns");
    }

    @Test
    void twoHonestSecretsAreNotTakenForOne() throws Exception {
        String hex = HexFormat.of().formatHex(random(32));
        String full = Base64.getEncoder().encodeToString(random(48));
        String padded = Base64.getEncoder().encodeToString(random(32));
        for (String text : List.of(
                hex + "\n" + HexFormat.of().formatHex(random(33), 1, 33),
                hex + "\n" + hex.substring(32),
                hex + "\n" + padded,
                full + "\n" + hex,
                full + "\n" + new StringBuilder(full).reverse(),
                padded + "\n" + full,
                full + "\n\n" + padded)) {
            RdsNode.Builder builder = Rig.tcp();
            open(text.getBytes(UTF_8)).applyTo(builder);
            assertThat(Builders.read(builder).secrets()).as(text).hasSize(2);
        }
    }

    private static byte[] random(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    @Test
    void aChangeIsTakenUpAndABadOneWarnsOnceAndChangesNothing() throws Exception {
        SecretFile file = open(FIRST.getBytes(UTF_8));
        RdsNode.Builder builder = Rig.tcp();
        file.applyTo(builder);
        RdsNode node = rig.open(builder);
        try (ErrorOutput log = new ErrorOutput()) {
            Files.writeString(folder.resolve("secret"), SECOND);
            file.reload(node);
            Files.writeString(folder.resolve("secret"), "");
            file.reload(node);
            file.reload(node);
            assertThat(log.text())
                    .containsOnlyOnce("Keeping the cluster secret as it was")
                    .doesNotContain(FIRST, SECOND);
        }
        RdsSocket peer = Rig.bind(rig.open(Rig.tcp().clusterSecret(SECOND.getBytes(UTF_8))));
        Traffic.pass(Rig.bind(node), peer.localAddress(), peer);
    }

    private SecretFile open(byte[] bytes) throws IOException {
        Path file = Files.write(folder.resolve("secret"), bytes);
        return new SecretFile(file, RawValue.flag(Setting.SECRET_FILE, file.toString()));
    }
}
