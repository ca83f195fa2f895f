package io.rds4j.ib.verbs;

import java.io.IOException;
import java.net.InetAddress;
import java.util.function.BiConsumer;

/** RDMA-CM in the TCP port space, on the device's address. */
public interface CmService {
    /**
     * Reserves a port, or any port for 0.
     *
     * @throws io.rds4j.AddressInUseException if it is taken
     */
    Listener bind(int port) throws IOException;

    /**
     * Begins to find the route to a peer. The handler then hears {@code onResolved} or {@code onFailed}.
     *
     * @param udpPort the peer's {@link Device#udpPort}. Only a software device can reach any but the usual one.
     * @param typeOfService from 0 to 255, for the traffic class of the route
     */
    CmEndpoint resolve(InetAddress remote, int port, int udpPort, int typeOfService, CmEndpoint.Handler handler)
            throws IOException;

    /** A reserved port. */
    interface Listener extends VerbsObject {
        int port();

        /** Begins to take requests. Each brings its private data, and an endpoint that the callback must close. */
        void listen(BiConsumer<CmEndpoint, byte[]> onRequest) throws IOException;
    }
}
