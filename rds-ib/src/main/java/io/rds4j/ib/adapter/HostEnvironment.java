package io.rds4j.ib.adapter;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;

/** What the registry asks of the machine. */
interface HostEnvironment {
    boolean allowsRelaxedOrdering();

    /** Reads {@code dat.conf} as it is now. */
    DatConf datConf();

    /** Returns a network interface's addresses, best first. There are none if there is no such interface. */
    List<InetAddress> addressesOf(String networkInterface) throws IOException;

    /** Returns the host name up to its first dot. */
    String shortName() throws IOException;

    InetAddress resolve(String hostName) throws IOException;
}
