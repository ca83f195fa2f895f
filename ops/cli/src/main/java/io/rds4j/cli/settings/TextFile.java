package io.rds4j.cli.settings;

import io.rds4j.cli.console.CommandFailure;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Path;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.XmlStreamReader;

/** Reads a small file that a user has written. */
final class TextFile {
    private static final int MAX_MEBIBYTES = 1;

    private TextFile() {}

    /** Reads the file. {@code name} is the setting that named it, for error messages. */
    static String read(Path file, RawValue name) throws CommandFailure {
        String text;
        // This reader is not only for XML: it honours a byte order mark, and otherwise reads UTF-8.
        try (Reader reader = XmlStreamReader.builder()
                .setByteArray(SmallFiles.read(file, MAX_MEBIBYTES))
                .get()) {
            text = IOUtils.toString(reader);
        } catch (IOException failure) {
            throw name.refusal(String.valueOf(failure.getMessage()));
        }
        if (text.indexOf(0) >= 0) {
            throw name.refusal(file + " is not text in UTF-8, or in UTF-16 with a byte order mark");
        }
        return text;
    }
}
