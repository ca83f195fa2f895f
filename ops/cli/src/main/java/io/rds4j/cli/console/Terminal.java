package io.rds4j.cli.console;

import io.rds4j.NodeAddress;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;

/** Formats messages for standard error, and numbers. */
public final class Terminal {
    private static final int MAX_QUOTED_CHARS = 60;

    private Terminal() {}

    /** Prints a failure as exactly one line, whatever the arguments or a peer put into it. */
    public static void error(String command, String problem) {
        System.err.println(command + ": " + printable(problem));
    }

    public static String printable(String text) {
        return text.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }

    /** Quotes user input, shortened because it may be a long line of the wrong file. */
    public static String quote(String text) {
        return "'" + shorten(text, MAX_QUOTED_CHARS) + "'";
    }

    public static String shorten(String text, int maxChars) {
        return text.length() <= maxChars ? text : text.substring(0, maxChars) + "...";
    }

    /** Tells scripts that the ports are bound. If the node picked a port, prints the address first. */
    public static void ready(NodeAddress requested, boolean pickedPort, Object actual) {
        if (pickedPort || requested.nodePort() == 0) {
            System.err.println("listening on " + actual);
        }
        System.err.println("ready");
    }

    public static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }

    public static String count(long value, String noun) {
        return number(value) + " " + noun + (value == 1 ? "" : "s");
    }

    public static String seconds(Duration time) {
        return BigDecimal.valueOf(time.toNanos(), 9).stripTrailingZeros().toPlainString() + " s";
    }
}
