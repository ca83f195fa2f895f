package io.rds4j.ib.transport.handshake;

import io.rds4j.NodeAddress;
import io.rds4j.core.transport.Transport;
import io.rds4j.ib.verbs.DeviceQuery;
import java.net.Inet4Address;
import java.net.InetAddress;

/** The two ports that a node port stands for. A peer knows only the node port, so both must follow from it. */
public final class NodePorts {
    private NodePorts() {}

    /** Returns the RDMA-CM port. */
    public static int cm(InetAddress address, int nodePort) {
        return nodePort == NodeAddress.DEFAULT_NODE_PORT ? kernelPort(address) : nodePort;
    }

    /** Returns the port of a software device. The kernel's RDMA-CM port goes with the kernel's UDP port. */
    public static int udp(InetAddress address, int nodePort) {
        return isKernels(address, nodePort) ? DeviceQuery.ROCE_PORT : nodePort;
    }

    public static boolean isKernels(InetAddress address, int nodePort) {
        return cm(address, nodePort) == kernelPort(address);
    }

    private static int kernelPort(InetAddress address) {
        return address instanceof Inet4Address ? Transport.KERNEL_RDMA_IPV4_PORT : Transport.KERNEL_PORT;
    }
}
