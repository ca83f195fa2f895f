package io.rds4j.ib.adapter;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the registry asks of this machine. Tests override it. */
class HostEnvironment {
    private static final String STRICT_PROPERTY = "io.rds4j.strictOrdering";
    private static final Set<String> STRICT_PROCESSORS = Set.of("amd64", "x86_64", "x86", "i386", "i686");
    private static final Path DAT_CONF = Path.of("/etc/dat.conf");

    boolean allowsRelaxedOrdering() {
        return allowsRelaxedOrdering(System.getProperty("os.arch", ""), System.getProperty(STRICT_PROPERTY));
    }

    /** A switch that is set to anything but "false" is on, so a misspelling errs on the safe side. */
    static boolean allowsRelaxedOrdering(String processor, @Nullable String strictSwitch) {
        return !STRICT_PROCESSORS.contains(processor)
                && (strictSwitch == null || strictSwitch.equalsIgnoreCase("false"));
    }

    /** Reads {@code dat.conf} as it is now. */
    DatConf datConf() {
        String override = System.getenv("DAT_OVERRIDE");
        if (override != null && !override.isEmpty()) {
            return DatConf.read(override);
        }
        return Files.notExists(DAT_CONF) ? DatConf.NONE : DatConf.read(DAT_CONF.toString());
    }

    /** Returns a network interface's addresses, best first. There are none if there is no such interface. */
    List<InetAddress> addressesOf(String networkInterface) throws IOException {
        NetworkInterface found = NetworkInterface.getByName(networkInterface);
        return found == null
                ? List.of()
                : found.inetAddresses()
                        .sorted(Comparator.comparing(InetAddress::isLinkLocalAddress)
                                .thenComparing(Inet6Address.class::isInstance))
                        .toList();
    }

    /** Returns the host name up to its first dot. */
    String shortName() throws IOException {
        return InetAddress.getLocalHost().getHostName().replaceFirst("\\..*", "");
    }

    InetAddress resolve(String hostName) throws IOException {
        return InetAddress.getAllByName(hostName)[0];
    }
}
