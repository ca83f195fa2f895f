package io.rds4j.core.transport.tcp;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.TransportKind;
import io.rds4j.core.transport.BindErrors;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;

/** Opens RDS over TCP. */
public final class TcpProvider implements TransportProvider {

    /** TCP reaches every peer, so it comes last. */
    public static final int RANK = 100;

    private static final int BACKLOG = 4096;

    private final StreamLinks links;

    public TcpProvider(StreamLinks links) {
        this.links = links;
    }

    static InetSocketAddress socketAddress(InetAddress address, int nodePort) {
        return new InetSocketAddress(
                address, nodePort == NodeAddress.DEFAULT_NODE_PORT ? Transport.KERNEL_PORT : nodePort);
    }

    @Override
    public TransportKind kind() {
        return TransportKind.TCP;
    }

    @Override
    public int rank() {
        return RANK;
    }

    @Override
    public Transport open(Request request) throws RdsException {
        InetSocketAddress local = socketAddress(request.address(), request.listen() ? request.nodePort() : 0);
        ServerSocketChannel listener = null;
        try {
            if (request.listen()) {
                listener = ServerSocketChannel.open();
                listener.bind(local, BACKLOG).configureBlocking(false);
            } else {
                BindErrors.checkBindable(local.getAddress());
            }
            int nodePort = listener != null && request.nodePort() == 0
                    ? listener.socket().getLocalPort()
                    : request.nodePort();
            return new TcpTransport(request.address(), nodePort, listener, links);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            TcpTransport.closeQuietly(listener);
            String hint = local.getPort() == Transport.KERNEL_PORT ? ", or unload rds_tcp if it is loaded" : "";
            throw BindErrors.explain(local, failure, "; choose another node port with host@nodePort" + hint);
        }
    }
}
