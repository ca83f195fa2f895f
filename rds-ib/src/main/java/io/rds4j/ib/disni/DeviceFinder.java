package io.rds4j.ib.disni;

import io.rds4j.ib.verbs.DeviceQuery;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds a device's port by binding to local addresses, which works alike on RoCE and on IP over InfiniBand. */
final class DeviceFinder {
    private DeviceFinder() {}

    /** Returns an id that is bound to the first port that fits, or null. */
    static @Nullable BoundCmId find(DeviceQuery query) throws IOException {
        InetAddress wanted = query.address();
        for (InetAddress address : wanted != null ? List.of(wanted) : localAddresses()) {
            BoundCmId boundId = BoundCmId.bind(address);
            if (boundId != null) {
                if (fits(boundId, query)) {
                    return boundId;
                }
                boundId.close();
            }
        }
        return null;
    }

    private static boolean fits(BoundCmId boundId, DeviceQuery query) {
        return (query.name() == null || query.name().equals(boundId.deviceName()))
                && (query.port() == 0 || query.port() == boundId.port());
    }

    /** Returns IPv4 addresses first and link-local ones last. */
    private static List<InetAddress> localAddresses() throws SocketException {
        return NetworkInterface.networkInterfaces()
                .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
                .flatMap(NetworkInterface::inetAddresses)
                .sorted(Comparator.comparing(InetAddress::isLinkLocalAddress)
                        .thenComparing(address -> address instanceof Inet6Address))
                .toList();
    }
}
