package io.rds4j.core.identity;

import io.rds4j.NodeAddress;
import io.rds4j.core.transport.Transport;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Substitute names and addresses, for peers that give none. */
public final class Names {
    /** No name server answers for this domain (RFC 6761). */
    private static final String SYNTHETIC_DOMAIN = ".rds4j.invalid";

    private static final Pattern LINK_LOCAL = Pattern.compile("(fe[89ab][0-9a-f]:[^%]*)(%.*)?");
    private static final Pattern SUFFIX = Pattern.compile("#[0-9]+$");
    private static final Pattern SCOPE = Pattern.compile("[\\w.-]+");

    private Names() {}

    /** Returns an address for a node that has none of its own. It depends on the name alone, and is never dialled. */
    public static NodeAddress synthetic(String name) {
        UUID digest = UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8));
        return new NodeAddress(digest + SYNTHETIC_DOMAIN, NodeAddress.DEFAULT_NODE_PORT);
    }

    /** Returns the name of an unnamed dial-only node. Its form cannot collide with a certified name. */
    public static String anonymous(UUID incarnation) {
        return "anonymous-" + incarnation;
    }

    /** Returns whether a name is that of an unnamed dial-only node, at any of its local addresses. */
    public static boolean isAnonymous(String name, UUID incarnation) {
        return base(name).equals(anonymous(incarnation));
    }

    /** Returns a name without the suffix that a node adds for each local address after its first. */
    static String base(String name) {
        return SUFFIX.matcher(name).replaceFirst("");
    }

    public static boolean isSynthetic(NodeAddress address) {
        return address.host().endsWith(SYNTHETIC_DOMAIN);
    }

    /** Returns the address, which is also the name, of a kernel that is reached from a local address. */
    public static NodeAddress kernel(InetAddress address, int nodePort, InetAddress local) {
        NodeAddress seen = new NodeAddress(
                address.getHostAddress(), isKernelPort(nodePort) ? NodeAddress.DEFAULT_NODE_PORT : nodePort);
        NodeAddress scoped = rescope(seen, scope(address).isEmpty() ? local : address);
        return scoped == null ? seen : scoped;
    }

    public static boolean isKernelPort(int nodePort) {
        return nodePort == NodeAddress.DEFAULT_NODE_PORT
                || nodePort == Transport.KERNEL_PORT
                || nodePort == Transport.KERNEL_RDMA_IPV4_PORT;
    }

    /**
     * Gives a link-local address the scope of another on the same link, since a scope is local to one machine.
     *
     * @return null if {@code neighbour} has no scope
     */
    static @Nullable NodeAddress rescope(NodeAddress address, InetAddress neighbour) {
        Matcher linkLocal = LINK_LOCAL.matcher(address.host());
        if (!linkLocal.matches()) {
            return address;
        }
        String scope = scope(neighbour);
        return scope.isEmpty() ? null : new NodeAddress(linkLocal.group(1) + "%" + scope, address.nodePort());
    }

    /** Returns the interface of a link-local address, by name if it still exists, or else "". */
    private static String scope(InetAddress address) {
        if (!(address instanceof Inet6Address v6) || !v6.isLinkLocalAddress() || v6.getScopeId() <= 0) {
            return "";
        }
        String index = Integer.toString(v6.getScopeId());
        try {
            NetworkInterface found = NetworkInterface.getByIndex(v6.getScopeId());
            return found != null && SCOPE.matcher(found.getName()).matches() ? found.getName() : index;
        } catch (SocketException unlisted) {
            return index;
        }
    }
}
