package io.rds4j.rpc;

import io.rds4j.NoDeviceException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.rpc.client.ClientCarrier;
import io.rds4j.rpc.rdma.RdmaClient;
import io.rds4j.rpc.rdma.RdmaServer;
import io.rds4j.rpc.rds.RdsClient;
import io.rds4j.rpc.rds.RdsServer;
import io.rds4j.rpc.server.ServerCarrier;
import io.rds4j.rpc.server.ServerLimits;
import io.rds4j.rpc.tcp.TcpClient;
import io.rds4j.rpc.tcp.TcpServer;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How calls travel. A client and its server must use the same kind. It is only a description: it holds nothing open, and any
 * number of clients and servers may be opened from it.
 */
public final class Carrier {
    private interface ClientOpener {
        ClientCarrier open() throws IOException;
    }

    private interface ServerOpener {
        ServerCarrier open(int port, ServerLimits limits) throws IOException;
    }

    private final String description;
    private final ClientOpener client;
    private final ServerOpener server;

    private Carrier(String description, ClientOpener client, ServerOpener server) {
        this.description = description;
        this.client = client;
        this.server = server;
    }

    /** RDS sockets on a node's first address, over whichever transport reaches each peer. Closing leaves the node open. */
    public static Carrier rds(RdsNode node) {
        return new Carrier(
                "RDS on " + node.address(),
                () -> new RdsClient(node),
                (port, limits) -> new RdsServer(node.bind(port), limits));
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
        return new Carrier(
                "RDMA on " + local.host(),
                () -> {
                    requireRdsIb();
                    return new RdmaClient(adapter, local);
                },
                (port, limits) -> {
                    requireRdsIb();
                    return new RdmaServer(adapter, local, port, limits);
                });
    }

    private static void requireRdsIb() throws NoDeviceException {
        try {
            Class.forName("io.rds4j.ib.verbs.VerbsProvider", false, Carrier.class.getClassLoader());
        } catch (ClassNotFoundException missing) {
            throw new NoDeviceException("RPC over RDMA needs io.rds4j:rds-ib on the class or module path", null);
        }
    }

    /**
     * Plain ONC RPC over TCP, for the portmapper, MOUNT and the like. A server listens on loopback only, and a client
     * reaches any host. Every field is copied.
     */
    public static Carrier tcp() {
        return new Carrier("TCP", () -> new TcpClient(null), (port, limits) -> new TcpServer(null, port, limits));
    }

    /**
     * As {@link #tcp()}, but on one local address, or with {@code 0.0.0.0} on all. Nothing authenticates or encrypts a call, so
     * anyone who can reach that address can call.
     */
    public static Carrier tcp(String localHost) {
        Objects.requireNonNull(localHost, "localHost");
        return new Carrier(
                "TCP on " + localHost,
                () -> new TcpClient(localHost),
                (port, limits) -> new TcpServer(localHost, port, limits));
    }

    ClientCarrier openClient() throws RdsException {
        try {
            return client.open();
        } catch (IOException failure) {
            throw explain("cannot open an RPC client over " + this, failure);
        }
    }

    ServerCarrier openServer(int port, ServerLimits limits) throws RdsException {
        try {
            return server.open(port, limits);
        } catch (IOException failure) {
            throw explain("cannot serve RPC at port " + port + " over " + this, failure);
        }
    }

    private static RdsException explain(String what, IOException failure) {
        return failure instanceof RdsException known
                ? known
                : new RdsException(null, what + ": " + failure.getMessage(), failure);
    }

    @Override
    public String toString() {
        return description;
    }
}
