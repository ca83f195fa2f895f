package io.rds4j.spi;

import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;

/** The IP addresses that share a prefix. Not for applications. */
public record AddressRange(InetAddress first, int prefixBits) {
    /**
     * Parses {@code address} or {@code address/bits}.
     *
     * @throws InvalidAddressException if it is malformed
     */
    public static AddressRange parse(String text) {
        String[] parts = text.split("/", -1);
        InetAddress first = literal(parts[0].replaceAll("^\\[(.*)]$", "$1"), text);
        int width = width(first);
        if (parts.length == 1) {
            return new AddressRange(first, width);
        }
        if (parts.length > 2 || !parts[1].matches("[0-9]{1,3}") || Integer.parseInt(parts[1]) > width) {
            throw new InvalidAddressException(text, "the prefix length must be from 0 to " + width);
        }
        int bits = Integer.parseInt(parts[1]);
        BigInteger number = number(first);
        if (number.signum() != 0 && number.getLowestSetBit() < width - bits) {
            throw new InvalidAddressException(text, "it has bits set past its prefix");
        }
        return new AddressRange(first, bits);
    }

    /** Returns whether an address is in the range. Scopes play no part. */
    public boolean contains(InetAddress address) {
        return width(address) == width(first)
                && number(address).xor(number(first)).bitLength() <= width(first) - prefixBits;
    }

    private static InetAddress literal(String host, String text) {
        try {
            if (new NodeAddress(host, NodeAddress.DEFAULT_NODE_PORT).isLiteral() && !host.contains("%")) {
                return InetAddress.getAllByName(host)[0];
            }
        } catch (InvalidAddressException | UnknownHostException malformed) {
            // The message below says what would be right.
        }
        throw new InvalidAddressException(text, "a range is an IP address, or one with a prefix such as 10.0.0.0/8");
    }

    private static int width(InetAddress address) {
        return address.getAddress().length * Byte.SIZE;
    }

    private static BigInteger number(InetAddress address) {
        return new BigInteger(1, address.getAddress());
    }
}
