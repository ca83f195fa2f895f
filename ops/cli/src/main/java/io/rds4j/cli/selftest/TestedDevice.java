package io.rds4j.cli.selftest;

import io.rds4j.NodeAddress;
import io.rds4j.cli.node.DeviceDescription;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.AdapterRequest;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceQuery;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The device under test.
 *
 * @param adapter the name that opens it, or null if its address does
 */
record TestedDevice(@Nullable String adapter, InetAddress address, DeviceAttributes attributes) {
    private static final int KERNEL_IPV4_PORT = 18_634;
    private static final int KERNEL_IPV6_PORT = 16_385;

    /** Finds the device by a name, an address or both, and describes it. */
    static TestedDevice find(@Nullable String name, @Nullable InetAddress address, Consumer<String> facts)
            throws IOException {
        // Report these first: for a real device name they are known even if opening the device crashes.
        if (name != null) {
            SystemFacts.ofDevice(name).forEach(facts);
        }
        try (Adapter adapter = open(name, address, 0)) {
            String device = adapter.attributes().name();
            if (!device.equals(name)) {
                SystemFacts.ofDevice(device).forEach(facts);
            }
            AdapterRegistry.standard().list().providers().forEach((providerName, provider) -> {
                if (provider.deviceNames().contains(device)) {
                    facts.accept(DeviceDescription.row("device", device + ", of provider " + providerName));
                    provider.obstacles().forEach(obstacle -> facts.accept(DeviceDescription.row("note", obstacle)));
                }
            });
            DeviceDescription.of(adapter).forEach(facts);
            if (!adapter.queryPort().active()) {
                throw new IOException("port " + adapter.attributes().port() + " of " + device + " is down");
            }
            return new TestedDevice(name, adapter.address(), adapter.attributes());
        }
    }

    /** Opens the device that a node has open. A software device is the same one only on the same UDP port. */
    Adapter openBeside(NodeAddress node) throws IOException {
        int kernelPort = address instanceof Inet4Address ? KERNEL_IPV4_PORT : KERNEL_IPV6_PORT;
        boolean usual = node.nodePort() == NodeAddress.DEFAULT_NODE_PORT || node.nodePort() == kernelPort;
        return open(adapter, address, usual ? DeviceQuery.ROCE_PORT : node.nodePort());
    }

    /** Returns what the peer's report says of this side. */
    String summary() {
        return attributes.name() + " (" + attributes.version() + "), " + SystemFacts.summary();
    }

    private static Adapter open(@Nullable String name, @Nullable InetAddress address, int udpPort) throws IOException {
        AdapterRequest request = AdapterRequest.on(address, udpPort).awareOfRelaxedOrdering();
        AdapterRegistry registry = AdapterRegistry.standard();
        return name == null ? registry.openAutomatic(request) : registry.open(name, request);
    }
}
