package io.rds4j.ib.adapter;

import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.ib.verbs.DeviceQuery;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a name stands for.
 *
 * @param device the device's name, or null for any of the provider's
 * @param port the device's port, or 0 for any
 * @param addresses those that it may be opened on, best first, or none if any will do
 */
record AdapterTarget(DevicePool pool, @Nullable String device, int port, List<InetAddress> addresses) {
    private static final Pattern LITERAL = Pattern.compile(
            "((25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])\\.){3}(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])|[\\[:0-9a-fA-F]*:.*");

    static AdapterTarget of(DevicePool pool, @Nullable String device) {
        return new AdapterTarget(pool, device, 0, List.of());
    }

    /** Reads an entry's instance data. It looks up no host name, since most entries of a stock file name nothing here. */
    static AdapterTarget of(DevicePool pool, DatEntry entry, String where, HostEnvironment host)
            throws NoDeviceException {
        String instance = entry.instance();
        if (instance.isEmpty() || pool.provider.deviceNames().contains(instance)) {
            return new AdapterTarget(pool, instance.isEmpty() ? null : instance, entry.port(), List.of());
        }
        String problem = where + ": " + DatEntry.quote(instance) + " is not a device of " + pool.provider.name()
                + ", an interface with an address, or an IP address";
        List<InetAddress> addresses;
        try {
            addresses = host.addressesOf(instance);
            if (addresses.isEmpty() && LITERAL.matcher(instance).matches()) {
                // The brackets make an IPv6 address a parse and never a look-up.
                boolean bare = instance.contains(":") && !instance.startsWith("[");
                addresses = List.of(host.resolve(bare ? "[" + instance + "]" : instance));
            }
        } catch (IOException failure) {
            throw new NoDeviceException(problem, failure);
        }
        if (addresses.isEmpty()) {
            throw new NoDeviceException(problem, null);
        }
        return new AdapterTarget(pool, null, entry.port(), addresses);
    }

    Adapter open(String name, AdapterRequest request, HostEnvironment host) throws RdsException {
        InetAddress address = chooseAddress(name, request.address());
        try {
            return openOn(address, request);
        } catch (NoDeviceException failure) {
            if (address != null || device == null) {
                throw failure;
            }
            return openOn(addressByHostName(device, host, failure), request);
        }
    }

    private Adapter openOn(@Nullable InetAddress address, AdapterRequest request) throws RdsException {
        return pool.open(new DeviceQuery(device, port, address, request.udpPort()), request);
    }

    private @Nullable InetAddress chooseAddress(String name, @Nullable InetAddress wanted) throws NoDeviceException {
        if (addresses.isEmpty() || (wanted != null && addresses.contains(wanted))) {
            return wanted;
        }
        if (wanted == null || wanted.isAnyLocalAddress()) {
            return addresses.get(0);
        }
        throw new NoDeviceException(
                "the adapter " + name + " is for " + addresses.get(0).getHostAddress() + ", not "
                        + wanted.getHostAddress(),
                null);
    }

    /** Where the driver gives no address, the convention is a host name such as "alpha-ib0". None is ever made up. */
    private static InetAddress addressByHostName(String device, HostEnvironment host, NoDeviceException fromDriver)
            throws NoDeviceException {
        String number = device.replaceFirst("^[^0-9]*", "");
        try {
            return host.resolve(host.shortName() + "-ib" + (number.isEmpty() ? "0" : number));
        } catch (IOException unknown) {
            fromDriver.addSuppressed(unknown);
            throw fromDriver;
        }
    }
}
