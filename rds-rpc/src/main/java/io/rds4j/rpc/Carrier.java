package io.rds4j.rpc;

import io.rds4j.NoDeviceException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.rpc.spi.CarrierSpec;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How calls travel. A client and its server must use the same kind. It is only a description: it holds nothing open, and any
 * number of clients and servers may be opened from it.
 */
public final class Carrier {
    final CarrierSpec spec;
    private final String description;

    private Carrier(String description, CarrierSpec spec) {
        this.description = description;
        this.spec = spec;
    }

    /** RDS sockets on a node's first address, over whichever transport reaches each peer. Closing leaves the node open. */
    public static Carrier rds(RdsNode node) {
        return new Carrier("RDS on " + node.address(), new CarrierSpec.Rds(node));
    }

    /**
     * RPC-over-RDMA version 1, as NFS uses it, on the device that has a local address. An address's port is that of RDMA-CM.
     * Without {@code rds-ib}, opening a client or a server throws {@link NoDeviceException}.
     */
    public static Carrier rdma(NodeAddress local) {
        return verbs(local, null);
    }

    /**
     * RPC-over-RDMA version 1 on a named adapter. For {@code soft}, a node port is the UDP port, here and in a server's
     * address: 4791 by default, and any free one for 0.
     */
    public static Carrier rdma(NodeAddress local, String adapter) {
        return verbs(local, Objects.requireNonNull(adapter, "adapter"));
    }

    private static Carrier verbs(NodeAddress local, @Nullable String adapter) {
        return new Carrier("RDMA on " + local.host(), new CarrierSpec.Rdma(local, adapter));
    }

    /**
     * Plain ONC RPC over TCP, for the portmapper, MOUNT and the like. A server listens on loopback only, and a client
     * reaches any host. Every field is copied.
     */
    public static Carrier tcp() {
        return new Carrier("TCP", new CarrierSpec.Tcp(null));
    }

    /**
     * As {@link #tcp()}, but on one local address, or with {@code 0.0.0.0} on all. Nothing authenticates or encrypts a call, so
     * anyone who can reach that address can call.
     */
    public static Carrier tcp(String localHost) {
        Objects.requireNonNull(localHost, "localHost");
        return new Carrier("TCP on " + localHost, new CarrierSpec.Tcp(localHost));
    }

    RdsException explain(String what, IOException failure) {
        return failure instanceof RdsException known
                ? known
                : new RdsException(null, what + " over " + this + ": " + failure.getMessage(), failure);
    }

    @Override
    public String toString() {
        return description;
    }
}
