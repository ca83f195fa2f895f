package io.rds4j.core.node;

import io.rds4j.AddressNotAvailableException;
import io.rds4j.NodeAddress;
import io.rds4j.core.identity.Resolver;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import io.rds4j.core.transport.tcp.TcpProvider;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.util.random.RandomGenerator;

/** The real clocks, DNS, sockets and threads. */
public class SystemPlatform implements Platform {
    /** Makes a platform. It holds no resources. */
    public SystemPlatform() {}

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public long wallMillis() {
        return System.currentTimeMillis();
    }

    @Override
    public RandomGenerator newRandom() {
        return new SecureRandom();
    }

    @Override
    public Resolver newResolver(String nodeName) {
        return new SystemResolver("rds4j-resolver " + nodeName);
    }

    @Override
    @SuppressWarnings("AddressSelection") // A node binds one address: the first that the system lists.
    public InetAddress resolveLocal(NodeAddress address) throws AddressNotAvailableException {
        try {
            return InetAddress.getByName(address.host());
        } catch (UnknownHostException unknown) {
            throw new AddressNotAvailableException("the local host " + address.host() + " does not resolve", unknown);
        }
    }

    @Override
    public TransportProvider tcp(StreamLinks links) {
        return new TcpProvider(links);
    }

    @Override
    public boolean hasThreads() {
        return true;
    }
}
