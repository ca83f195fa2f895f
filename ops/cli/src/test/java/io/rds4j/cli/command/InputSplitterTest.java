package io.rds4j.cli.command;

import static io.rds4j.RdsSocket.MAX_DATAGRAM_BYTES;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class InputSplitterTest {
    @Test
    void onlyANewlineEndsALine() throws IOException {
        assertThat(all(InputSplitter.lines(stream("")))).isEmpty();
        assertThat(all(InputSplitter.lines(stream("\n")))).containsExactly("");
        assertThat(all(InputSplitter.lines(stream("a\r\n\nb\rc")))).containsExactly("a\r", "", "b\rc");
    }

    @Test
    void linesOfAnyLengthSurviveReadsOfAnyLength() throws IOException {
        Random random = new Random(3);
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            int length = i % 50 < 2 ? MAX_DATAGRAM_BYTES : random.nextInt(1 << random.nextInt(19));
            lines.add(Character.toString('a' + i % 26).repeat(length));
        }
        assertThat(all(InputSplitter.lines(stream(String.join("\n", lines) + "\n"))))
                .isEqualTo(lines);
    }

    @Test
    void aLineMayBeAsLongAsADatagramAndNoLonger() throws IOException {
        String longest = "x".repeat(MAX_DATAGRAM_BYTES);
        assertThat(all(InputSplitter.lines(stream(longest)))).containsExactly(longest);
        assertThatIOException()
                .isThrownBy(() -> all(InputSplitter.lines(stream("\n" + longest + "x"))))
                .withMessageStartingWith("line 2 is longer");
    }

    @Test
    void onlyTheLastBlockIsShort() throws IOException {
        assertThat(all(InputSplitter.blocks(stream("ab\ncdef"), 3))).containsExactly("ab\n", "cde", "f");
        assertThat(all(InputSplitter.blocks(stream("x".repeat(3 * MAX_DATAGRAM_BYTES)), MAX_DATAGRAM_BYTES)))
                .extracting(String::length)
                .containsExactly(MAX_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES);
    }

    /** Gives short reads, as a pipe does. */
    private static InputStream stream(String text) {
        Random random = new Random(4);
        return new ByteArrayInputStream(text.getBytes(ISO_8859_1)) {
            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                return super.read(into, offset, Math.min(length, 1 << random.nextInt(18)));
            }
        };
    }

    private static List<String> all(InputSplitter splitter) throws IOException {
        List<String> datagrams = new ArrayList<>();
        for (ByteBuffer next = splitter.next(); next != null; next = splitter.next()) {
            datagrams.add(ISO_8859_1.decode(next).toString());
        }
        return datagrams;
    }
}
