package io.rds4j.rpc.support;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import java.net.InetAddress;

/** Turns the JDK's addresses into ours. */
public final class Hosts {
    private Hosts() {}

    public static RdsAddress address(InetAddress host, int port) {
        return new NodeAddress(host.getHostAddress(), NodeAddress.DEFAULT_NODE_PORT).port(port);
    }
}
