package io.rds4j.core.transport.tcp;

import io.rds4j.AddressInUseException;
import io.rds4j.AddressNotAvailableException;
import io.rds4j.Errno;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.TransportKind;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;

/** Opens RDS over TCP. */
public final class TcpProvider implements TransportProvider {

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
    public Transport open(Request request) throws RdsException {
        InetSocketAddress local = socketAddress(request.address(), request.listen() ? request.nodePort() : 0);
        ServerSocketChannel listener = null;
        try {
            if (request.listen()) {
                listener = ServerSocketChannel.open();
                listener.bind(local, BACKLOG).configureBlocking(false);
            } else {
                checkBindable(local.getAddress());
            }
            int nodePort = listener != null && request.nodePort() == 0
                    ? listener.socket().getLocalPort()
                    : request.nodePort();
            return new TcpTransport(request.address(), nodePort, listener, Selector.open(), links);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            TcpTransport.closeQuietly(listener);
            throw explain(local, failure);
        }
    }

    private static void checkBindable(InetAddress address) throws IOException {
        try (SocketChannel trial = SocketChannel.open()) {
            trial.bind(new InetSocketAddress(address, 0));
        }
    }

    /** Finds the cause by trial, since Java gives one exception for several and its text depends on the locale. */
    private static RdsException explain(InetSocketAddress local, Exception failure) {
        String host = local.getAddress().getHostAddress();
        if (failure instanceof IOException && !(failure instanceof BindException)) {
            return new RdsException(null, "cannot open TCP on " + host + ": " + failure.getMessage(), failure);
        }
        try {
            checkBindable(local.getAddress());
        } catch (IOException | UnsupportedAddressTypeException notOurs) {
            return new AddressNotAvailableException(host + " is not an address of this machine", failure);
        }
        String port = "TCP port " + local.getPort() + " on " + host;
        if (String.valueOf(failure.getMessage()).contains("denied")) {
            return new RdsException(Errno.EACCES, "this user may not listen on " + port, failure);
        }
        String hint = local.getPort() == Transport.KERNEL_PORT ? ", or unload rds_tcp if it is loaded" : "";
        return new AddressInUseException(
                port + " is in use; choose another node port with host@nodePort" + hint, failure);
    }
}
