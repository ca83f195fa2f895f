package io.rds4j.core.transport;

import io.rds4j.RdsException;
import io.rds4j.TransportKind;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Makes a transport for a node. Those outside this module are found by {@code ServiceLoader}. */
public interface TransportProvider {
    TransportKind kind();

    /** Returns its place in the order in which a dial tries transports. The lowest goes first. */
    int rank();

    /**
     * Opens the transport for one local address, and reserves the node port if it is to listen. It takes no traffic
     * yet. A failure leaves nothing open.
     *
     * @throws io.rds4j.NoDeviceException if the transport cannot serve this address, with the reason. It has a cause
     *     only if a device is there and cannot be used, which a node that falls back tells its user.
     * @throws io.rds4j.AddressInUseException if the node port is taken
     */
    Transport open(Request request) throws RdsException;

    /**
     * What to open.
     *
     * @param address the local address, perhaps a wildcard
     * @param nodePort a port, 0 for any, or {@link NodeAddress#DEFAULT_NODE_PORT} for the kernel's on this transport
     * @param listen false for a node that only dials
     * @param adapter the device that the user named, if any
     */
    record Request(
            InetAddress address,
            int nodePort,
            boolean listen,
            @Nullable String adapter) {}
}
