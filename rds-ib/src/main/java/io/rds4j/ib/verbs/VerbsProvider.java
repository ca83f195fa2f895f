package io.rds4j.ib.verbs;

import io.rds4j.NoDeviceException;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** One implementation of the verbs. */
public interface VerbsProvider {
    /**
     * Opens the device that has a local address. A failure leaves nothing open.
     *
     * @param name the device that it must be, if the user named one
     * @throws NoDeviceException with what stands in the way. It has a cause if a device is there and cannot be
     *     used, which a node that falls back to TCP reports.
     */
    Device open(InetAddress address, @Nullable String name) throws NoDeviceException;
}
