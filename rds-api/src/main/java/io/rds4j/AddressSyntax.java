package io.rds4j;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The rules for the parts of an address. Nothing here asks a name server. */
final class AddressSyntax {
    static final int MAX_PORT = 65_535;

    private static final int MAX_HOST_CHARS = 253;
    private static final Pattern PORT = Pattern.compile("[0-9]{1,5}");
    private static final Pattern NUMERIC = Pattern.compile("[0-9.]+");
    private static final Pattern IPV4 =
            Pattern.compile("((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])(\\.(?!$)|$)){4}");
    private static final Pattern IPV6 = Pattern.compile("([0-9a-fA-F:.]+)(%[\\w.-]+)?");
    private static final Pattern NAME = Pattern.compile("\\w[\\w-]*(\\.[\\w-]+)*\\.?");
    private static final Pattern ZERO_GROUPS = Pattern.compile("(?:^|:)0(?::0)+(?::|$)");

    private AddressSyntax() {}

    /** Parses {@code host[@nodePort]}. Errors quote {@code whole}, which is what the user wrote. */
    static NodeAddress node(String text, String whole) {
        int at = text.indexOf('@');
        String host = at < 0 ? text : text.substring(0, at);
        int nodePort = at < 0 ? NodeAddress.DEFAULT_NODE_PORT : port(text.substring(at + 1), "node port", whole);
        boolean bracketed = host.startsWith("[") && host.endsWith("]");
        if (bracketed != host.contains(":")) {
            throw new InvalidAddressException(
                    whole,
                    bracketed
                            ? "only an IPv6 host goes in brackets"
                            : "the host has a ':'; write an IPv6 host in brackets and a node port after '@'");
        }
        return new NodeAddress(host(bracketed ? host.substring(1, host.length() - 1) : host, whole), nodePort);
    }

    static int port(String text, String what, String whole) {
        if (!PORT.matcher(text).matches() || Integer.parseInt(text) > MAX_PORT) {
            throw new InvalidAddressException(whole, "the " + what + " must be a number from 0 to " + MAX_PORT);
        }
        return Integer.parseInt(text);
    }

    /** Returns the canonical form of a host, so that equal hosts are equal strings. */
    static String host(String host, String whole) {
        if (host.isEmpty() || host.length() > MAX_HOST_CHARS) {
            throw new InvalidAddressException(whole, "the host must have 1 to " + MAX_HOST_CHARS + " characters");
        }
        if (host.contains(":")) {
            return ipv6(host, whole);
        }
        if (!(isLiteral(host) ? IPV4 : NAME).matcher(host).matches()) {
            throw new InvalidAddressException(whole, "the host is neither an IP address nor a host name");
        }
        return host.toLowerCase(Locale.ROOT);
    }

    static boolean isLiteral(String host) {
        return host.contains(":") || NUMERIC.matcher(host).matches();
    }

    private static String ipv6(String host, String whole) {
        Matcher parts = IPV6.matcher(host);
        try {
            if (parts.matches()) {
                // The brackets make this a parse and never a look-up.
                String full = InetAddress.getAllByName("[" + parts.group(1) + "]")[0].getHostAddress();
                return full.contains(":") ? shorten(full) + Objects.requireNonNullElse(parts.group(2), "") : full;
            }
        } catch (UnknownHostException malformed) {
            // Reported below, with the other malformed forms.
        }
        throw new InvalidAddressException(whole, "the host is not a valid IPv6 address");
    }

    /** Replaces the longest run of zero groups with "::", as RFC 5952 asks. */
    private static String shorten(String full) {
        String shortest = full;
        int mostZeros = 0;
        for (Matcher run = ZERO_GROUPS.matcher(full); run.find(); ) {
            int zeros = run.group().replace(":", "").length();
            if (zeros > mostZeros) {
                mostZeros = zeros;
                shortest = full.substring(0, run.start()) + "::" + full.substring(run.end());
            }
        }
        return shortest;
    }
}
