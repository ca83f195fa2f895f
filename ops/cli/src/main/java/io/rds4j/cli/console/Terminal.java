package io.rds4j.cli.console;

import io.rds4j.NodeAddress;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;

/** What the commands say on standard error, and how they spell numbers. */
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

    /** Quotes what the user wrote, which may be a line of the wrong file altogether. */
    public static String quote(String text) {
        return "'" + shorten(text, MAX_QUOTED_CHARS) + "'";
    }

    public static String shorten(String text, int mostChars) {
        return text.length() <= mostChars ? text : text.substring(0, mostChars) + "...";
    }

    /** Tells scripts that the ports are bound. If the node picked a port, that comes first, as nobody else knows it. */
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
