package io.rds4j.ib.soft.net;

import io.rds4j.RdsException;
import java.net.InetAddress;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The software adapter's sockets, clock and random source. Thread-safe. */
public interface PacketNetwork {
    /**
     * Takes a port, or any free port for 0.
     *
     * @throws io.rds4j.AddressInUseException if it is taken
     * @throws io.rds4j.NoDeviceException if the address cannot be used
     */
    PacketPort bind(InetAddress address, int port) throws RdsException;

    long nanoTime();

    /** Returns a source of keys and numbers for one device. */
    RandomGenerator newRandom();

    /** Returns why no port of this network can talk to Soft-RoCE or hardware, if none can. */
    @Nullable
    String obstacle();
}
