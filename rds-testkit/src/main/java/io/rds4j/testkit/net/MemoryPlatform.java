package io.rds4j.testkit.net;

import io.rds4j.AddressNotAvailableException;
import io.rds4j.NodeAddress;
import io.rds4j.core.connection.Resolver;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Gives nodes a network and host names that exist only in memory. Thread-safe. */
public class MemoryPlatform extends SystemPlatform {
    /** 10.0.0.0, after which hosts are numbered in the order in which they are added. */
    private static final int NETWORK = 10 << 24;

    private final StreamNetwork network;
    private final Map<String, InetAddress> hosts = new ConcurrentHashMap<>();
    private final AtomicInteger lastHost = new AtomicInteger(NETWORK);

    public MemoryPlatform(StreamNetwork network) {
        this.network = network;
    }

    /** Gives a host name an IP address, and returns that. */
    public InetAddress addHost(String name) {
        try {
            InetAddress address = InetAddress.getByAddress(
                    ByteBuffer.allocate(4).putInt(lastHost.incrementAndGet()).array());
            hosts.put(name, address);
            hosts.put(address.getHostAddress(), address);
            return address;
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    @Override
    public Resolver newResolver(String nodeName) {
        return (address, callback) -> {
            InetAddress found = hosts.get(address.host());
            callback.accept(found == null ? List.of() : List.of(found));
        };
    }

    @Override
    public InetAddress resolveLocal(NodeAddress address) throws AddressNotAvailableException {
        InetAddress found = hosts.get(address.host());
        if (found == null) {
            throw new AddressNotAvailableException(address.host() + " is not a host of the cluster", null);
        }
        return found;
    }

    @Override
    public TransportProvider tcp(StreamLinks links) {
        return network.provider(links);
    }
}
