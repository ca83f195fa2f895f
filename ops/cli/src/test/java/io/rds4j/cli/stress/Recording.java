package io.rds4j.cli.stress;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rds4j.cli.stress.wire.Options;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.List;

/** A run of the real tool. The resource's first lines say where it came from. */
public record Recording(List<Event> events) {
    @SuppressWarnings("ArrayRecordComponent")
    public record Event(boolean fromActive, String kind, byte[] bytes, long cookie) {}

    public static Recording of(String name) throws IOException {
        try (InputStream in = Recording.class.getResourceAsStream("/stress/" + name + ".txt")) {
            return new Recording(new String(in.readAllBytes(), US_ASCII)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .map(line -> line.split(" ", -1))
                    .map(words -> new Event(
                            words[0].equals("active"),
                            words[1],
                            HexFormat.of().parseHex(words[2]),
                            words.length > 3 ? Long.parseUnsignedLong(words[3], 16) : 0))
                    .toList());
        }
    }

    public byte[] block() {
        return events.get(0).bytes().clone();
    }

    Options options() throws IOException {
        return Options.read(new ByteArrayInputStream(block()));
    }
}
