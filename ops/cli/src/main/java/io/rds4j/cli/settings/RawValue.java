package io.rds4j.cli.settings;

import io.rds4j.InvalidAddressException;
import io.rds4j.RdsNode;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Terminal;
import java.util.function.Function;
import picocli.CommandLine.TypeConversionException;

/**
 * A value as the user wrote it.
 *
 * @param where the setting's name and source, for error messages
 */
public record RawValue(String text, Source source, String where) {
    /** In order of rising precedence. */
    public enum Source {
        FILE,
        ENVIRONMENT,
        FLAG
    }

    public static RawValue flag(Setting<?> setting, String text) {
        return new RawValue(text, Source.FLAG, setting.flag());
    }

    /** Parses the value, and has a builder check its range. */
    <T> T as(Setting<T> setting) throws CommandFailure {
        String shown = setting.equals(Setting.SECRET_FILE) ? "the value" : Terminal.quote(text);
        return read(shown, setting.accepted, written -> {
            T value = setting.reader.apply(written);
            setting.setter.accept(RdsNode.builder(), value);
            return value;
        });
    }

    /** Parses the value. If the reader refuses it, the error says what is accepted. */
    public <T> T read(String accepted, Function<String, T> reader) throws CommandFailure {
        return read(Terminal.quote(text), accepted, reader);
    }

    private <T> T read(String shown, String accepted, Function<String, T> reader) throws CommandFailure {
        // An empty value may come from an unset variable. Using the default could then turn off TLS or the allow-list.
        if (text.isBlank()) {
            throw refusal("the value is empty; give " + accepted + ", or leave it out");
        }
        try {
            return reader.apply(text);
        } catch (InvalidAddressException malformed) {
            throw refusal(shown + " is not " + accepted + " ("
                    + Terminal.shorten(String.valueOf(malformed.getMessage()), 200) + ")");
        } catch (IllegalArgumentException | TypeConversionException malformed) {
            throw refusal(shown + " is not " + accepted);
        }
    }

    public CommandFailure refusal(String problem) {
        return CommandFailure.usage(where + ": " + problem);
    }

    /** Strips surrounding spaces and then one pair of quotes, which editors, shells and container files leave. */
    static String unquote(String text) {
        String value = trim(text);
        boolean quoted = value.matches("(?s)\".*\"|'.*'|\u201c.*\u201d|\u2018.*\u2019");
        return quoted ? value.substring(1, value.length() - 1) : value;
    }

    /** Also strips the non-breaking and zero-width spaces that come with text pasted from a web page. */
    static String trim(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isSpace(text.charAt(start))) {
            start++;
        }
        while (start < end && isSpace(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    private static boolean isSpace(char c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c) || Character.getType(c) == Character.FORMAT;
    }
}
