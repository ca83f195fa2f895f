package io.rds4j.core.transport;

import io.rds4j.AddressInUseException;
import io.rds4j.AddressNotAvailableException;
import io.rds4j.Errno;
import io.rds4j.RdsException;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;

/**
 * Finds why a bind failed. Java has one exception for a taken port, a foreign address and a privileged port, and its text is in
 * the language of the locale, so the cause is found by trial.
 */
public final class BindErrors {
    private BindErrors() {}

    /**
     * Returns the exception that names the cause of a failure to bind a TCP socket.
     *
     * @param advice what to add to the message if the port is taken
     */
    public static RdsException explain(InetSocketAddress local, Exception failure, String advice) {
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
        return isInUse(local.getAddress(), failure)
                ? new AddressInUseException(port + " is in use" + advice, failure)
                : new RdsException(Errno.EACCES, "this user may not listen on " + port, failure);
    }

    public static void checkBindable(InetAddress address) throws IOException {
        try (SocketChannel trial = SocketChannel.open()) {
            trial.bind(new InetSocketAddress(address, 0));
        }
    }

    /** Returns whether a bind failure has the same message as binding one port twice, in any locale. */
    public static boolean isInUse(InetAddress address, Exception failure) {
        try (SocketChannel first = SocketChannel.open();
                SocketChannel second = SocketChannel.open()) {
            second.bind(first.bind(new InetSocketAddress(address, 0)).getLocalAddress());
        } catch (BindException inUse) {
            return Objects.equals(inUse.getMessage(), failure.getMessage());
        } catch (IOException noTrial) {
            // A taken port is by far the likelier cause.
        }
        return true;
    }
}
