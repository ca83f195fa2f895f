package io.rds4j.decode.model;

import io.rds4j.NodeAddress;
import java.net.InetAddress;
import java.net.UnknownHostException;

/** The two ends of a packet, as they are printed. Links without UDP or TCP have {@link #NO_PORT}. */
public record PacketEnds(String source, int sourcePort, String destination, int destinationPort) {
    static final int NO_PORT = -1;

    public PacketEnds(String source, String destination) {
        this(source, NO_PORT, destination, NO_PORT);
    }

    /** An IP address or a GID in its shortest form. */
    public static String address(byte[] bytes) {
        try {
            String text = InetAddress.getByAddress(bytes).getHostAddress();
            return text.contains(":") ? new NodeAddress(text, 0).host() : text;
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("an address has 4 or 16 bytes", e);
        }
    }

    public static String end(String address, int port) {
        if (port == NO_PORT) return address;
        return (address.contains(":") ? "[" + address + "]" : address) + ":" + port;
    }

    public PacketEnds withPorts(int from, int to) {
        return new PacketEnds(source, from, destination, to);
    }

    PacketEnds reversed() {
        return new PacketEnds(destination, destinationPort, source, sourcePort);
    }

    /** The same value for both directions. */
    public PacketEnds undirected() {
        int order = source.compareTo(destination);
        return order < 0 || (order == 0 && sourcePort <= destinationPort) ? this : reversed();
    }

    @Override
    public String toString() {
        return end(source, sourcePort) + " > " + end(destination, destinationPort);
    }
}
