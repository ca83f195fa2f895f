package io.rds4j.core.connection;

import io.rds4j.NodeAddress;
import io.rds4j.core.transport.Transport;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.UUID;

/** The names and addresses that stand in where a peer gives none. */
public final class Names {
    /** No name server answers for this domain (RFC 6761). */
    private static final String SYNTHETIC_DOMAIN = ".rds4j.invalid";

    private static final Set<Integer> KERNEL_PORTS = Set.of(Transport.KERNEL_PORT, Transport.KERNEL_RDMA_IPV4_PORT);

    private Names() {}

    /** Returns an address for a node that has none of its own. It depends on the name alone, and is never dialled. */
    public static NodeAddress synthetic(String name) {
        UUID digest = UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8));
        return new NodeAddress(digest + SYNTHETIC_DOMAIN, NodeAddress.DEFAULT_NODE_PORT);
    }

    static boolean isSynthetic(NodeAddress address) {
        return address.host().endsWith(SYNTHETIC_DOMAIN);
    }

    /** Returns a kernel's address, which is also its name. */
    static NodeAddress kernel(InetAddress address, int nodePort) {
        return new NodeAddress(
                address.getHostAddress(), KERNEL_PORTS.contains(nodePort) ? NodeAddress.DEFAULT_NODE_PORT : nodePort);
    }
}
