package io.rds4j.cli.settings;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Parses setting values. Each method throws {@link IllegalArgumentException}, and {@link Setting} describes the
 * expected form.
 */
final class ValueParsers {
    static final int MAX_PEERS = 16_384;

    private static final Pattern SIZE = Pattern.compile("([0-9]{1,12}(?:\\.[0-9]{1,2})?) ?(?:([kmg])i?)?b?");

    private ValueParsers() {}

    static String nodeName(String text) {
        RdsNode.builder().name(text);
        return text;
    }

    static String transport(String text) {
        String name = text.toLowerCase(Locale.ROOT);
        require(name.matches("auto|tcp|ib"));
        return name;
    }

    /** Keeps empty entries, so that an entry from an unset variable is refused and never means "allow all". */
    static List<String> list(String text) {
        return Stream.of(text.split(",", -1)).map(String::strip).toList();
    }

    static long size(String text) {
        Matcher parts = SIZE.matcher(text.toLowerCase(Locale.ROOT));
        require(parts.matches());
        int shift = parts.group(2) == null ? 0 : 10 * (1 + "kmg".indexOf(parts.group(2)));
        BigInteger bytes = new BigDecimal(parts.group(1))
                .multiply(BigDecimal.valueOf(1L << shift))
                .toBigInteger();
        require(bytes.bitLength() < Long.SIZE);
        return bytes.longValue();
    }

    static boolean bool(String text) {
        boolean on = text.matches("(?i)true|yes|on|1");
        require(on || text.matches("(?i)false|no|off|0"));
        return on;
    }

    static Optional<InetSocketAddress> listener(String text) {
        if (text.equalsIgnoreCase("off")) {
            return Optional.empty();
        }
        require(text.matches("([^:@]+|\\[.*]):[0-9]+"));
        RdsAddress address = RdsAddress.parse(text);
        NodeAddress host = address.node();
        return Optional.of(InetSocketAddress.createUnresolved(host.host(), address.port()));
    }

    static int peerCount(String text) {
        int count = Integer.parseInt(text);
        require(count >= 0 && count <= MAX_PEERS);
        return count;
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException();
        }
    }
}
