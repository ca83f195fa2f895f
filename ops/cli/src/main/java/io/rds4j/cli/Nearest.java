package io.rds4j.cli;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Finds what a mistyped word was meant to be. */
public final class Nearest {
    private static final int MAX_CHARS = 64;
    private static final int SLIPS = 2;

    private Nearest() {}

    /** Returns the end of an error about a word that is none of these. It is always the nearest, however far. */
    public static String hint(String word, List<String> known) {
        return known.stream()
                .min(byNearnessTo(word))
                .map(name ->
                        "; " + (isNear(word, name) ? "did you mean '" + name + "'?" : "the nearest is '" + name + "'"))
                .orElse("");
    }

    /** Returns the same, or nothing if no name is near enough to be what was meant. */
    static String hintIfNear(String word, List<String> known) {
        return hint(word, known.stream().filter(name -> isNear(word, name)).toList());
    }

    /** A slip of the fingers is likelier than a word too many or too few, and that is likelier than anything else. */
    private static Comparator<String> byNearnessTo(String word) {
        return Comparator.comparing((String name) -> !isNear(word, name))
                .thenComparing(name -> edits(letters(word), letters(name)) > SLIPS)
                .thenComparing(name -> !overlap(letters(word), letters(name)))
                .thenComparingInt(name -> edits(letters(word), letters(name)));
    }

    private static boolean isNear(String word, String name) {
        String typed = letters(word);
        String meant = letters(name);
        return edits(typed, meant) <= (Math.min(typed.length(), meant.length()) + 1) / 3 || overlap(typed, meant);
    }

    private static boolean overlap(String a, String b) {
        return Math.min(a.length(), b.length()) >= 3 && (a.contains(b) || b.contains(a));
    }

    /** Leaves out case, punctuation and our prefix, so that {@code rds4j.forgetTime} is {@code forget-time}. */
    private static String letters(String word) {
        String letters =
                word.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "").replaceFirst("^rds4j", "");
        return letters.substring(0, Math.min(MAX_CHARS, letters.length()));
    }

    /** Counts the insertions, deletions, changes and swaps of neighbours that make one word the other. */
    private static int edits(String a, String b) {
        int[][] cost = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int change = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(change, 1 + Math.min(cost[i - 1][j], cost[i][j - 1]));
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[a.length()][b.length()];
    }
}
