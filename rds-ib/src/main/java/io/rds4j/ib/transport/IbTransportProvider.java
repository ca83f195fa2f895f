package io.rds4j.ib.transport;

import io.rds4j.AddressInUseException;
import io.rds4j.RdsException;
import io.rds4j.TransportKind;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.AdapterRequest;
import io.rds4j.ib.adapter.Reopener;
import io.rds4j.ib.transport.handshake.NodePorts;

/** Offers RDS over verbs to a node, on an adapter from the standard registry. */
public final class IbTransportProvider implements TransportProvider {
    /** For {@code ServiceLoader}. */
    public IbTransportProvider() {}

    @Override
    public TransportKind kind() {
        return TransportKind.IB;
    }

    @Override
    public int rank() {
        return 50;
    }

    @Override
    public Transport open(Request request) throws RdsException {
        return new ReopeningTransport(request, Reopener.RETRY_NANOS);
    }

    static IbTransport openTransport(Request request) throws RdsException {
        Adapter adapter;
        try {
            adapter = openAdapter(request, NodePorts.udp(request.address(), request.nodePort()));
        } catch (AddressInUseException taken) {
            if (request.listen()) {
                throw taken;
            }
            adapter = openAdapter(request, 0);
        }
        return IbTransport.open(adapter, request);
    }

    private static Adapter openAdapter(Request request, int udpPort) throws RdsException {
        // The rings read a buffer only after its completion.
        AdapterRequest how = AdapterRequest.on(request.address(), udpPort).awareOfRelaxedOrdering();
        AdapterRegistry registry = AdapterRegistry.standard();
        return request.adapter() == null ? registry.openAutomatic(how) : registry.open(request.adapter(), how);
    }
}
