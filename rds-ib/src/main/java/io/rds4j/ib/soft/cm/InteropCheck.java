package io.rds4j.ib.soft.cm;

import io.rds4j.ib.soft.net.PacketNetwork;
import io.rds4j.ib.verbs.DeviceQuery;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says what keeps a device from talking to Soft-RoCE or hardware, which would otherwise show only as silence. */
public record InteropCheck(PacketNetwork network, InetSocketAddress local) {
    public static final String NEEDS = "to talk to Soft-RoCE or hardware, the soft adapter needs ";

    /** Returns what is missing for a peer that takes packets on this port, or null if nothing is. */
    @Nullable
    String missing(int remotePort) {
        List<String> missing = new ArrayList<>();
        if (local.getPort() != DeviceQuery.ROCE_PORT || remotePort != DeviceQuery.ROCE_PORT) {
            missing.add("the default port (UDP " + DeviceQuery.ROCE_PORT + ") on both nodes, and these have "
                    + local.getPort() + " and " + remotePort);
        }
        if (local.getAddress() instanceof Inet6Address) {
            missing.add("IPv4");
        }
        String obstacle = network.obstacle();
        if (obstacle != null) {
            missing.add(obstacle);
        }
        return missing.isEmpty() ? null : NEEDS + String.join("; and ", missing);
    }
}
