package io.rds4j.samples.chat;

import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/** The rules for text that others wrote. */
public final class Text {
    /** What {@link #isName} allows. */
    public static final String NAME_RULE = "1 to 32 characters, with no spaces, control codes or any of <>[]()*";

    static final int MAX_LINE_CHARS = 16_384;

    // Not all of \p{C}: emoji need its joiners and tags, and those newer than the JDK are unassigned to it.
    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u206F]");
    private static final Pattern DIRECTION_MARKS = Pattern.compile("[\\u061C\\u200E\\u200F]");
    private static final Pattern NAME = Pattern.compile("[^\\p{Z}<>\\[\\]()*\\uFFFD]{1,32}");
    private static final Pattern UNSEEN = Pattern.compile("[\\p{M}\\p{Cf}\\u115F\\u1160\\u2800]");

    private Text() {}

    /** Returns text that stays on its line and cannot steer a terminal. */
    public static String printable(String text) {
        String unmarked = DIRECTION_MARKS.matcher(text.replace('\t', ' ')).replaceAll("");
        return CONTROLS.matcher(unmarked).replaceAll("\uFFFD");
    }

    /** Returns whether a nickname or a room may be called this. It then cannot pass for the marks around it. */
    public static boolean isName(String name) {
        return NAME.matcher(name).matches() && printable(name).equals(name);
    }

    /** Returns the same for names that differ only in case, accents and characters that do not show. */
    static String outline(String name) {
        String plain = Normalizer.normalize(name, Normalizer.Form.NFKD);
        return UNSEEN.matcher(plain).replaceAll("").toLowerCase(Locale.ROOT);
    }
}
