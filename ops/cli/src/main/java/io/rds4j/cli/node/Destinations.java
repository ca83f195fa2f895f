package io.rds4j.cli.node;

import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.cli.console.CommandFailure;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Resolves and checks a command's destination node, and looks up its connection state. */
public final class Destinations {
    private static final int ANY_UDP_PORT = 9;
    private static final int DEFAULT_TCP_PORT = 16_385;

    private Destinations() {}

    /** Refuses an address at which no socket can be bound. */
    public static void checkPorts(String option, RdsAddress destination) throws CommandFailure {
        if (destination.port() <= 1 || destination.node().nodePort() == 0) {
            throw CommandFailure.usage(
                    option + " " + destination + " needs a port from 2 up, and a node port other than 0");
        }
    }

    /**
     * Resolves a destination now, to report a misspelt name. A node would retry forever, since names can appear later.
     */
    public static List<InetAddress> resolve(NodeAddress destination) throws CommandFailure {
        if (destination.nodePort() == 0) {
            throw new InvalidAddressException(destination.toString(), "a destination's node port cannot be 0");
        }
        List<InetAddress> addresses = lookUp(destination);
        if (addresses.get(0).isAnyLocalAddress() || addresses.get(0).isMulticastAddress()) {
            throw new InvalidAddressException(destination.toString(), "a destination must be one host");
        }
        return addresses;
    }

    /** Prefers an address that the source can reach, for a name that has both IPv4 and IPv6. */
    public static InetAddress resolve(NodeAddress destination, @Nullable InetAddress source) throws CommandFailure {
        return resolve(destination).stream()
                .filter(address -> source == null || source.getClass().isInstance(address))
                .findFirst()
                .orElseThrow(() -> CommandFailure.usage(
                        "the local address and " + destination + " must both be IPv4 or both be IPv6"));
    }

    public static List<InetAddress> lookUp(NodeAddress node) throws CommandFailure {
        try {
            return List.of(InetAddress.getAllByName(node.host()));
        } catch (UnknownHostException unknown) {
            throw new CommandFailure("cannot resolve host '" + node.host() + "'", unknown);
        }
    }

    /** Returns the source address that routing picks. Connecting a UDP socket sends nothing. */
    public static InetAddress sourceFor(InetAddress destination) throws CommandFailure {
        try (DatagramSocket probe = new DatagramSocket()) {
            probe.connect(new InetSocketAddress(destination, ANY_UDP_PORT));
            return probe.getLocalAddress();
        } catch (SocketException failure) {
            throw new CommandFailure(
                    "no route to " + destination.getHostAddress() + ": " + failure.getMessage(), failure);
        }
    }

    /** Returns whether an address leads to a local node, even under another name. */
    public static boolean areSameNode(NodeAddress local, NodeAddress other) throws CommandFailure {
        return tcpPort(local) == tcpPort(other)
                && lookUp(other).contains(lookUp(local).get(0));
    }

    private static int tcpPort(NodeAddress node) {
        return node.nodePort() == NodeAddress.DEFAULT_NODE_PORT ? DEFAULT_TCP_PORT : node.nodePort();
    }

    /** Returns this machine's IPv4 addresses, other than loopback. */
    static List<String> ownIpv4Hosts() throws SocketException {
        return NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(address -> address instanceof Inet4Address && !address.isLoopbackAddress())
                .map(InetAddress::getHostAddress)
                .toList();
    }

    public static boolean isThisMachine(InetAddress address) throws SocketException {
        return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
    }

    public static boolean isConnected(RdsNode node, NodeAddress destination) {
        return candidates(node, destination).stream()
                .anyMatch(peer -> peer.transport().isPresent());
    }

    public static Optional<String> lastFailure(RdsNode node, NodeAddress destination) {
        return candidates(node, destination).stream()
                .map(PeerStatus::lastFailure)
                .flatMap(Optional::stream)
                .findFirst();
    }

    /** Returns the peer that holds the destination, or that is being dialled there. */
    private static List<PeerStatus> candidates(RdsNode node, NodeAddress destination) {
        return node.peers().stream()
                .filter(peer ->
                        peer.address().equals(destination) || peer.addresses().contains(destination))
                .toList();
    }
}
