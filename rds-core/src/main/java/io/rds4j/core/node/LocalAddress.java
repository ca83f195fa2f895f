package io.rds4j.core.node;

import io.rds4j.AddressInUseException;
import io.rds4j.InvalidAddressException;
import io.rds4j.NoDeviceException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.core.identity.Names;
import io.rds4j.core.peer.LocalEndpoint;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.spi.NodeSettings;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** One configured address with its transports open, in the order of their ranks. */
record LocalAddress(
        NodeAddress configured,
        @Nullable NodeAddress advertised,
        InetAddress bound,
        int nodePort,
        List<Transport> transports) {
    private static final Logger LOG = LoggerFactory.getLogger(LocalAddress.class);

    private static final int FREE_PORT_TRIES = 16;

    /** Opens the transports that the settings ask for. A failure leaves nothing open. */
    static LocalAddress open(
            NodeSettings.Local local, NodeSettings settings, Platform platform, List<TransportProvider> providers)
            throws RdsException {
        // TCP chooses a free port, and RDMA may have the same number in use.
        for (int tries = 1; local.address().nodePort() == 0 && tries < FREE_PORT_TRIES; tries++) {
            try {
                return open(local, settings, platform, providers, false);
            } catch (AddressInUseException taken) {
                LOG.debug("Choosing another node port: {}", taken.getMessage());
            }
        }
        return open(local, settings, platform, providers, true);
    }

    private static LocalAddress open(
            NodeSettings.Local local,
            NodeSettings settings,
            Platform platform,
            List<TransportProvider> providers,
            boolean lastTry)
            throws RdsException {
        NodeAddress configured = local.address();
        InetAddress bound = platform.resolveLocal(configured);
        boolean listen = !settings.dialOnly();
        if (bound.isMulticastAddress() || configured.host().equals("255.255.255.255")) {
            throw new InvalidAddressException(
                    configured.toString(), "a node cannot have a broadcast or multicast address");
        }
        if (listen && bound.isAnyLocalAddress() && local.advertised() == null) {
            throw new InvalidAddressException(
                    configured.toString(),
                    "a node on a wildcard must advertise an address; name one of this machine's");
        }
        List<Transport> transports = new ArrayList<>();
        int nodePort = configured.nodePort();
        try {
            // Start with the last transport in rank, which must work, and which chooses the free port for all.
            for (int i = providers.size() - 1; i >= 0; i--) {
                TransportProvider provider = providers.get(i);
                try {
                    transports.add(
                            0,
                            provider.open(new TransportProvider.Request(bound, nodePort, listen, settings.adapter())));
                    nodePort = transports.get(0).nodePort();
                } catch (RdsException failure) {
                    if (transports.isEmpty()
                            || settings.adapter() != null
                            || (!lastTry && failure instanceof AddressInUseException)) {
                        throw failure;
                    }
                    // Having no device for the address is normal. An unusable device is worth telling the user about.
                    boolean usual = failure instanceof NoDeviceException && failure.getCause() == null;
                    LOG.atLevel(usual ? Level.DEBUG : Level.INFO)
                            .log("Not using {} on {}: {}", provider.kind(), configured, failure.getMessage());
                }
            }
        } catch (RdsException | RuntimeException | Error failure) {
            transports.forEach(Transport::close);
            throw failure;
        }
        NodeAddress advertised = Objects.requireNonNullElse(local.advertised(), configured);
        if (advertised.nodePort() == 0) {
            advertised = new NodeAddress(advertised.host(), nodePort);
        }
        return new LocalAddress(configured, listen ? advertised : null, bound, nodePort, List.copyOf(transports));
    }

    LocalEndpoint.Identity identity(String name) {
        Set<NodeAddress> aliases = new HashSet<>(Set.of(advertised == null ? Names.synthetic(name) : advertised));
        if (advertised != null && !bound.isAnyLocalAddress()) {
            aliases.add(new NodeAddress(configured.host(), nodePort));
            aliases.add(new NodeAddress(bound.getHostAddress(), nodePort));
        }
        return new LocalEndpoint.Identity(name, advertised, bound, Set.copyOf(aliases));
    }

    void close() {
        transports.forEach(Transport::close);
    }

    /** Returns the providers of the transports that the settings allow, in the order of their ranks. */
    static List<TransportProvider> providers(NodeSettings settings, TransportProvider tcp) throws NoDeviceException {
        List<TransportProvider> providers = new ArrayList<>(List.of(tcp));
        if (!settings.transports().equals(Set.of(tcp.kind()))) {
            ServiceLoader.load(TransportProvider.class, LocalAddress.class.getClassLoader())
                    .forEach(providers::add);
        } else if (settings.adapter() != null) {
            throw new NoDeviceException("the adapter " + settings.adapter() + " cannot be used with TCP alone", null);
        }
        providers.removeIf(provider -> !settings.transports().contains(provider.kind()));
        if (providers.isEmpty() || (settings.adapter() != null && providers.equals(List.of(tcp)))) {
            throw new NoDeviceException("RDMA needs io.rds4j:rds-ib on the class or module path", null);
        }
        providers.sort(Comparator.comparingInt(TransportProvider::rank));
        return providers;
    }
}
