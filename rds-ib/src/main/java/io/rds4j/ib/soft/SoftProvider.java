package io.rds4j.ib.soft;

import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.ib.soft.cm.InteropCheck;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.net.PacketNetwork;
import io.rds4j.ib.soft.net.UdpNetwork;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.Device;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.VerbsProvider;
import java.net.InetAddress;
import java.util.List;
import java.util.function.Consumer;

/** The software adapter: RoCEv2 with no device, native code or root. It is used only when asked for by name. */
public final class SoftProvider implements VerbsProvider {
    static final String NAME = "soft";

    private final String name;
    private final PacketNetwork network;

    /** Makes the provider that uses UDP. */
    public SoftProvider() {
        this(NAME, new UdpNetwork());
    }

    /** Makes one on another network. It and its device have this name. */
    public SoftProvider(String name, PacketNetwork network) {
        this.name = name;
        this.network = network;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean isAutomatic() {
        return false;
    }

    @Override
    public List<String> deviceNames() {
        return List.of(name);
    }

    @Override
    public List<String> obstacles() {
        String obstacle = network.obstacle();
        return obstacle == null ? List.of() : List.of(InteropCheck.NEEDS + obstacle);
    }

    @Override
    public Device open(DeviceQuery query, Consumer<AsyncEvent> events) throws RdsException {
        if (!SoftDevice.isNamedBy(query, name)) {
            throw new NoDeviceException("the soft adapter has one device, '" + name + "', with one port, 1", null);
        }
        InetAddress address = SoftDevice.addressOf(query);
        // The ICRC covers both addresses, and a socket on a wildcard does not learn its own.
        if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
            throw new NoDeviceException(
                    "the soft adapter needs one of this machine's addresses, not " + address.getHostAddress(), null);
        }
        return new SoftDevice(name, new DeviceEngine(network, network.bind(address, query.udpPort()), events));
    }
}
