package io.rds4j.cli.console;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import org.apache.commons.text.similarity.JaroWinklerSimilarity;

/** Suggests a name for a mistyped one. picocli's own suggestions miss swapped letters, and know no keys or variables. */
public final class Suggestions {
    private static final double MIN_SIMILARITY = 0.85;

    private Suggestions() {}

    /** Returns the end of an error message that names the most similar name, or "" if none is similar. */
    public static String hint(String word, Collection<String> known) {
        String typed = withoutPrefix(Terminal.shorten(word, 64));
        return known.stream()
                .max(Comparator.comparingDouble(name -> similarity(typed, name)))
                .filter(name -> similarity(typed, name) >= MIN_SIMILARITY)
                .map(name -> "; did you mean '" + name + "'?")
                .orElse("");
    }

    private static double similarity(String typed, String name) {
        return new JaroWinklerSimilarity().apply(typed, withoutPrefix(name));
    }

    /** A prefix that all names share would make them all look alike. */
    private static String withoutPrefix(String name) {
        return name.toLowerCase(Locale.ROOT).replaceFirst("^(-+|rds4j.)", "");
    }
}
