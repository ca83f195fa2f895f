package io.rds4j.testkit.net;

import io.rds4j.AddressNotAvailableException;
import io.rds4j.NodeAddress;
import io.rds4j.core.identity.Resolver;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Gives nodes a network and host names that exist only in memory. Thread-safe. */
public class MemoryPlatform extends SystemPlatform {
    /** 10.0.0.0, after which hosts are numbered in the order in which they are added. */
    private static final int NETWORK = 10 << 24;

    private final StreamNetwork network;
    private final NameServer names = new NameServer(this::nanoTime);
    private final AtomicInteger lastHost = new AtomicInteger(NETWORK);

    public MemoryPlatform(StreamNetwork network) {
        this.network = network;
    }

    public NameServer names() {
        return names;
    }

    /** Returns an IP address that no host has had. */
    public InetAddress newAddress() {
        try {
            return InetAddress.getByAddress(
                    ByteBuffer.allocate(4).putInt(lastHost.incrementAndGet()).array());
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Gives a host name a new IP address, and returns that. */
    public InetAddress addHost(String name) {
        InetAddress address = newAddress();
        names.set(name, List.of(address));
        return address;
    }

    @Override
    public Resolver newResolver(String nodeName) {
        return (address, callback) -> callback.accept(names.lookUp(address));
    }

    @Override
    public InetAddress resolveLocal(NodeAddress address) throws AddressNotAvailableException {
        List<InetAddress> found = address.isLiteral() ? names.lookUp(address) : names.latest(address.host());
        if (found.isEmpty()) {
            throw new AddressNotAvailableException(address.host() + " is not a host of the cluster", null);
        }
        return found.get(0);
    }

    @Override
    public TransportProvider tcp(StreamLinks links) {
        return network.provider(links);
    }
}
