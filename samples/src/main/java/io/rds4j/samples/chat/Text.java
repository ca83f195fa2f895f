package io.rds4j.samples.chat;

import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/** The rules for text that others wrote. */
public final class Text {
    /** What {@link #isName} allows. */
    public static final String NAME_RULE = "1 to 32 characters, with no spaces, control codes or any of <>[]()*";

    static final int MAX_LINE_CHARS = 16_384;

    // This is narrower than \p{C}, which would also match the joiners and tags in emoji, and emoji newer than the JDK.
    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u206F]");
    private static final Pattern DIRECTION_MARKS = Pattern.compile("[\\u061C\\u200E\\u200F]");
    private static final Pattern NAME = Pattern.compile("[^\\p{Z}<>\\[\\]()*\\uFFFD]{1,32}");
    private static final Pattern INVISIBLE = Pattern.compile("[\\p{M}\\p{Cf}\\u115F\\u1160\\u2800]");

    private Text() {}

    /** Returns text that stays on its line and cannot control a terminal. */
    public static String printable(String text) {
        String unmarked = DIRECTION_MARKS.matcher(text.replace('\t', ' ')).replaceAll("");
        return CONTROLS.matcher(unmarked).replaceAll("\uFFFD");
    }

    /** Returns whether a nickname or a room may be called this. A valid name cannot imitate the brackets around it. */
    public static boolean isName(String name) {
        return NAME.matcher(name).matches() && printable(name).equals(name);
    }

    /** Returns a key that is equal for names that differ only in case, accents or invisible characters. */
    static String normalized(String name) {
        String plain = Normalizer.normalize(name, Normalizer.Form.NFKD);
        return INVISIBLE.matcher(plain).replaceAll("").toLowerCase(Locale.ROOT);
    }
}
