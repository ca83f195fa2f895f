package io.rds4j;

import java.util.Objects;

/**
 * A socket's address: {@code host[@nodePort]:port}, such as {@code 10.0.0.7:4000} or {@code [::1]@7000:4000}.
 *
 * @param node the node that has the socket
 * @param port the RDS port, 0 to 65535, which has nothing to do with TCP or UDP ports. A datagram to port 0 is a ping:
 *     the node answers with an empty datagram from port 0.
 */
public record RdsAddress(NodeAddress node, int port) {
    /**
     * Checks the port.
     *
     * @throws InvalidAddressException if it is out of range
     */
    public RdsAddress {
        Objects.requireNonNull(node, "node");
        if (port < 0 || port > AddressSyntax.MAX_PORT) {
            throw new InvalidAddressException(node + ":" + port, "the port must be from 0 to 65535");
        }
    }

    /**
     * Parses {@code host[@nodePort]:port}. It never asks a name server.
     *
     * @throws InvalidAddressException if the text is malformed
     */
    public static RdsAddress parse(String text) {
        int colon = text.lastIndexOf(':');
        if (colon < 0 || colon < text.lastIndexOf(']')) {
            throw new InvalidAddressException(text, "the port is missing; write host[@nodePort]:port");
        }
        NodeAddress node = AddressSyntax.node(text.substring(0, colon), text);
        return new RdsAddress(node, AddressSyntax.port(text.substring(colon + 1), "port", text));
    }

    /** Returns the form that {@link #parse} reads. */
    @Override
    public String toString() {
        return node + ":" + port;
    }
}
