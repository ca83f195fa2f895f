package io.rds4j.cli.settings;

import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Suggestions;
import io.rds4j.cli.console.Terminal;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a properties file. {@link java.util.Properties} would not do: it has no line numbers, lets the last of two keys
 * win, and drops the backslashes of a Windows path, all silently.
 */
final class SettingsFile {
    private static final Pattern ENTRY = Pattern.compile("([^=:\\h]*)\\h*[=:]?(.*)", Pattern.DOTALL);
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|([\\\\:=#! ]))");
    private static final Pattern COMMENT = Pattern.compile("\\h#(\\h|$)");
    private static final Pattern QUOTED = Pattern.compile("\"[^\"]*\"|'[^']*'");

    private final Path file;
    private final Map<Setting<?>, RawValue> values = new LinkedHashMap<>();
    private final Map<Setting<?>, Integer> lineOf = new LinkedHashMap<>();

    private SettingsFile(Path file) {
        this.file = file;
    }

    /** Reads the file. {@code name} is the setting that named it, for error messages. */
    static Map<Setting<?>, RawValue> read(Path file, RawValue name) throws CommandFailure {
        SettingsFile reader = new SettingsFile(file);
        List<String> lines =
                TextFile.read(file, name).lines().map(RawValue::trim).toList();
        for (int i = 0; i < lines.size(); i++) {
            int first = i;
            if (!lines.get(i).isEmpty() && "#!".indexOf(lines.get(i).charAt(0)) < 0) {
                StringBuilder entry = new StringBuilder(lines.get(i));
                while (isContinued(lines.get(i)) && i + 1 < lines.size()) {
                    entry.deleteCharAt(entry.length() - 1).append(lines.get(++i));
                }
                reader.add(entry.toString(), first + 1);
            }
        }
        return reader.values;
    }

    /** Returns whether it ends in a backslash that is not itself escaped, nor part of a comment. */
    private static boolean isContinued(String line) {
        int end = line.length();
        while (end > 0 && line.charAt(end - 1) == '\\') {
            end--;
        }
        return (line.length() - end) % 2 == 1 && !COMMENT.matcher(line).find();
    }

    private void add(String entry, int line) throws CommandFailure {
        String location = file + ", line " + line;
        Matcher parts = ENTRY.matcher(entry);
        if (!parts.matches() || entry.indexOf('\ufffd') >= 0) {
            throw CommandFailure.usage(location + " is not UTF-8; save the file as that");
        }
        String value = unescape(RawValue.unquote(withoutComment(parts.group(2))));
        Setting<?> setting = named(parts.group(1), !value.isEmpty(), location);
        RawValue given = new RawValue(value, RawValue.Source.FILE, setting.key() + " in " + location);
        RawValue earlier = values.putIfAbsent(setting, given);
        lineOf.putIfAbsent(setting, line);
        if (earlier != null && !earlier.text().equals(value)) {
            throw given.refusal("line " + lineOf.get(setting) + " gives it another value; keep one"
                    + (setting.isList() ? ", with commas between the ranges" : ""));
        }
    }

    private static Setting<?> named(String key, boolean hasValue, String location) throws CommandFailure {
        for (Setting<?> setting : Setting.all()) {
            if (setting.key().equals(key)) {
                return setting;
            }
        }
        String hint =
                Suggestions.hint(key, Setting.all().stream().map(Setting::key).toList());
        // The file may be a secret or a private key, given by mistake. Quote only what looks like a mistyped setting.
        if (hint.isEmpty() || !hasValue) {
            throw CommandFailure.usage("unknown key in " + location + " (not shown, in case it is a secret)"
                    + (hint.isEmpty() ? "; 'rds serve --help' lists the settings" : hint));
        }
        throw CommandFailure.usage("unknown key " + Terminal.quote(key) + " in " + location + hint);
    }

    private static String withoutComment(String value) {
        Matcher quoted = QUOTED.matcher(RawValue.trim(value));
        int from = quoted.lookingAt() ? value.indexOf(quoted.group()) + quoted.end() : 0;
        Matcher comment = COMMENT.matcher(value);
        return comment.find(from) ? value.substring(0, comment.start()) : value;
    }

    /** Undoes what {@code Properties.store} writes. A value with any other backslash is a path, and stays as it is. */
    private static String unescape(String value) {
        if (ESCAPE.matcher(value).replaceAll("").contains("\\")) {
            return value;
        }
        return ESCAPE.matcher(value)
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? escape.group(2)
                                : Character.toString(Integer.parseInt(escape.group(1), 16))));
    }
}
