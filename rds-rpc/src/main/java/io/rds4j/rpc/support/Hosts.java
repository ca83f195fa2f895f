package io.rds4j.rpc.support;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import java.net.InetAddress;

/** Converts the JDK's addresses to {@link RdsAddress}es. */
public final class Hosts {
    private Hosts() {}

    public static RdsAddress address(InetAddress host, int port) {
        return new NodeAddress(host.getHostAddress(), NodeAddress.DEFAULT_NODE_PORT).port(port);
    }
}
