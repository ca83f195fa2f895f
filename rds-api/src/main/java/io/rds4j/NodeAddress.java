package io.rds4j;

/**
 * Where a node listens: {@code host[@nodePort]}, such as {@code 10.0.0.7}, {@code db1@7000} or {@code [::1]@7000}.
 * Making one never asks a name server.
 *
 * @param host an IP address without brackets, or a host name; kept in canonical form
 * @param nodePort the TCP or RDMA-CM port, or {@link #DEFAULT_NODE_PORT}; a node opened on 0 picks a free one
 */
public record NodeAddress(String host, int nodePort) {
    /** Stands for the Linux kernel's port on each transport: 16385, but 18634 for RDMA over IPv4. */
    public static final int DEFAULT_NODE_PORT = -1;

    /**
     * Checks both parts.
     *
     * @throws InvalidAddressException if one is malformed
     */
    public NodeAddress {
        host = AddressSyntax.host(host, host);
        if (nodePort < DEFAULT_NODE_PORT || nodePort > AddressSyntax.MAX_PORT) {
            throw new InvalidAddressException(host + "@" + nodePort, "the node port must be from 0 to 65535");
        }
    }

    /**
     * Parses {@code host[@nodePort]}.
     *
     * @throws InvalidAddressException if the text is malformed
     */
    public static NodeAddress parse(String text) {
        return AddressSyntax.node(text, text);
    }

    /** Returns the address of an RDS port on this node. */
    public RdsAddress port(int port) {
        return new RdsAddress(this, port);
    }

    /** Returns whether the host is an IP address and not a name. */
    public boolean isLiteral() {
        return AddressSyntax.isLiteral(host);
    }

    /** Returns the form that {@link #parse} reads. */
    @Override
    public String toString() {
        String shown = host.contains(":") ? "[" + host + "]" : host;
        return nodePort == DEFAULT_NODE_PORT ? shown : shown + "@" + nodePort;
    }
}
