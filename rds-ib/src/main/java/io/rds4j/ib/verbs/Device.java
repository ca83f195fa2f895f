package io.rds4j.ib.verbs;

import java.io.IOException;
import java.net.InetAddress;
import java.util.Map;

/** One port of an open device, which many users may share. Thread-safe. */
public interface Device extends AutoCloseable {
    /** Returns what it is and allows, as queried when it was opened. */
    DeviceAttributes attributes();

    /** Returns the address that it was opened for, or else its first. */
    InetAddress address();

    /** Returns the UDP port on which a software device takes its packets, and {@link DeviceQuery#ROCE_PORT} on others. */
    int udpPort();

    /** Returns whether opening for this query would find this same device. One that was removed serves none. */
    boolean serves(DeviceQuery query);

    /** Returns the state of the port now. */
    PortState queryPort() throws IOException;

    /** Returns how many arriving packets were dropped, by reason. It is empty where the kernel does the counting. */
    Map<String, Long> drops();

    /**
     * Opens a context. A failure leaves nothing behind.
     *
     * @param address the one of the device's addresses that its connections use
     * @param relaxedOrdering whether the device may write out of order to the regions that say so
     */
    DeviceContext openContext(InetAddress address, boolean relaxedOrdering) throws IOException;

    /** Closes the device. Its contexts must be closed. */
    @Override
    void close();
}
