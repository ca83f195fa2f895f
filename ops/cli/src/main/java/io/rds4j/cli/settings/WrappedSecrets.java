package io.rds4j.cli.settings;

import java.util.regex.Pattern;

/** Distinguishes one secret that an encoding tool has wrapped over two lines from two secrets. */
final class WrappedSecrets {
    private static final int XXD_COLUMNS = 60;
    private static final int OPENSSL_COLUMNS = 64;
    private static final int COREUTILS_COLUMNS = 76;
    private static final Pattern HEX = Pattern.compile("\\p{XDigit}+");
    private static final Pattern BASE64 = Pattern.compile("[\\w+/-]+={0,6}");

    /** Base64 of this length almost never consists only of hexadecimal digits. */
    private static final int SURELY_HEX_CHARS = 16;

    private WrappedSecrets() {}

    /**
     * Returns whether the next line clearly continues this one. Two full lines of 64 characters count as two secrets.
     */
    static boolean continues(String line, String next) {
        int columns = line.length();
        if (next.length() > columns || line.endsWith("=") || !is(BASE64, line) || !is(BASE64, next)) {
            return false;
        }
        if (is(HEX, line)) {
            return is(HEX, next) && (columns == XXD_COLUMNS || columns == COREUTILS_COLUMNS);
        }
        if (next.length() % 4 != 0 || (is(HEX, next) && next.length() >= SURELY_HEX_CHARS)) {
            return false;
        }
        return columns == COREUTILS_COLUMNS
                || (columns == OPENSSL_COLUMNS && (next.length() < columns || next.endsWith("=")));
    }

    private static boolean is(Pattern form, String text) {
        return form.matcher(text).matches();
    }
}
