package io.rds4j.trials.sim;

import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RegionOption;
import io.rds4j.core.node.CoreNode;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One run of a {@link Pod}'s node, with its one socket, and what its application has seen. */
final class Run {
    static final int PORT = 10;

    final int number;
    final CoreNode node;
    final RdsSocket socket;
    final String name;
    final InetAddress ip;
    /** Null if it only dials. */
    final NodeAddress advertised;

    /** A word that peers add to by RDMA. */
    final ByteBuffer word = ByteBuffer.allocateDirect(Long.BYTES).order(ByteOrder.nativeOrder());

    final RdmaCookie cookie;

    /** The addresses at which a dial could have reached it. */
    final Set<NodeAddress> reachableAt = new HashSet<>();

    /** The events since its peers were last looked at. */
    final List<PeerEvent> events = new ArrayList<>();
    /** Who held each address at that look. */
    Map<NodeAddress, PeerStatus> holders = Map.of();

    final Set<String> reportedUp = new HashSet<>();
    /** For each name, the latest run from which a datagram has come. */
    final Map<String, Run> met = new HashMap<>();

    boolean leaving;
    long leftAt;

    Run(int number, Pod pod, CoreNode node, int path) throws RdsException {
        this.number = number;
        this.node = node;
        name = node.name();
        ip = pod.ip;
        advertised = pod.advertised();
        socket = node.bind(PORT);
        socket.setSendTimeout(Duration.ZERO);
        socket.setPath(path);
        cookie = socket.getRegion(word, RegionOption.ATOMIC).cookie();
        node.addPeerListener(events::add);
    }

    boolean advertises(NodeAddress address) {
        return address.equals(advertised);
    }

    @Override
    public String toString() {
        return name + "." + number + " at " + ip.getHostAddress();
    }
}
