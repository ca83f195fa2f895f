package io.rds4j.ib.disni;

import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaEventChannel;
import com.ibm.disni.verbs.impl.NatCmaIdPrivate;
import io.rds4j.AddressInUseException;
import io.rds4j.Errno;
import io.rds4j.RdsException;
import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The ids of one RDMA-CM event channel, and the routing of its events. */
final class DisniConnectionManager implements CmService {
    private static final int BACKLOG = 1024;
    private static final int EVENTS_PER_PASS = 16;

    private final DisniContext context;
    private final BoundCmId boundId;
    private final RdmaEventChannel channel;
    private final InetAddress local;
    private final Map<Long, DisniEndpoint> endpoints = new HashMap<>();
    private final Map<Long, DisniListener> listeners = new HashMap<>();
    private final CmEvent event = new CmEvent();

    DisniConnectionManager(DisniContext context, BoundCmId boundId) {
        this.context = context;
        this.boundId = boundId;
        channel = boundId.channel();
        local = boundId.address();
    }

    @Override
    public Listener bind(int port) throws IOException {
        context.checkUsable();
        RdmaCmId id = channel.createId(RdmaCm.RDMA_PS_TCP);
        try {
            DisniListener listener =
                    new DisniListener(id, Natives.bind(Natives.handle(id), local.getAddress(), scope(local), port));
            listeners.put(Natives.handle(id), listener);
            return context.objects.add(listener);
        } catch (NativeException failure) {
            Cleanup.free("an RDMA-CM id", id::destroyId);
            String what = "RDMA port " + port + " on " + local.getHostAddress();
            if (failure.errno() == Errno.EADDRINUSE.number()) {
                throw new AddressInUseException(what + " is in use, by another node or by the kernel's RDS", failure);
            }
            if (failure.errno() == Errno.EACCES.number()) {
                throw new RdsException(Errno.EACCES, what + " needs privilege", failure);
            }
            throw failure;
        }
    }

    @Override
    public CmEndpoint resolve(InetAddress remote, int port, int udpPort, int typeOfService, CmEndpoint.Handler handler)
            throws IOException {
        context.checkUsable();
        DisniEndpoint endpoint = track(channel.createId(RdmaCm.RDMA_PS_TCP), remote, handler);
        try {
            if (typeOfService != 0) {
                Natives.setTypeOfService(endpoint.handle(), typeOfService);
            }
            context.device.ackTimeout.apply(endpoint.handle());
            Natives.resolveAddress(
                    endpoint.handle(),
                    local.getAddress(),
                    remote.getAddress(),
                    scope(local, remote),
                    port,
                    DisniEndpoint.RESOLVE_TIMEOUT_MILLIS);
            return endpoint;
        } catch (NativeException failure) {
            endpoint.close();
            throw failure;
        }
    }

    private DisniEndpoint track(RdmaCmId id, InetAddress remote, CmEndpoint.@Nullable Handler handler) {
        DisniEndpoint endpoint = new DisniEndpoint(context, id, remote, handler, closed -> {
            endpoints.remove(closed.handle());
            context.objects.remove(closed);
        });
        endpoints.put(endpoint.handle(), endpoint);
        return context.objects.add(endpoint);
    }

    /** Returns the interface that a link-local address belongs to, or 0. */
    static int scope(InetAddress address) {
        return address instanceof Inet6Address v6 && v6.isLinkLocalAddress() ? v6.getScopeId() : 0;
    }

    static int scope(InetAddress local, InetAddress remote) {
        return scope(local) != 0 ? scope(local) : scope(remote);
    }

    /** Handles pending events. */
    void dispatch() {
        for (int i = 0; i < EVENTS_PER_PASS && channel.isOpen() && event.read(Natives.handle(channel)); i++) {
            if (event.type() == CmEvent.DEVICE_REMOVAL) {
                context.device.onRemoved();
            } else if (event.type() == CmEvent.ADDRESS_CHANGE) {
                // Every id gets this event, so only the bound id's is reported.
                if (event.id() == boundId.id()) {
                    context.onAddressMoved();
                }
            } else if (event.type() == CmEvent.CONNECT_REQUEST) {
                onRequest();
            } else {
                DisniEndpoint endpoint = endpoints.get(event.id());
                if (endpoint != null) {
                    endpoint.onEvent(event);
                }
            }
        }
    }

    private void onRequest() {
        DisniEndpoint endpoint;
        try {
            // DiSNI uses the dispatcher only to find an id's device, which is never asked of this one.
            endpoint = track(new NatCmaIdPrivate(event.id(), channel, null), remoteAddress(event.id()), null);
        } catch (IOException impossible) {
            throw new IllegalStateException("DiSNI is loaded, and an address has 4 or 16 bytes", impossible);
        }
        DisniListener listener = listeners.get(event.listeningId());
        if (listener == null || listener.onRequest == null) {
            endpoint.close();
        } else {
            endpoint.agreeWith(event);
            listener.onRequest.accept(endpoint, event.privateData());
        }
    }

    private InetAddress remoteAddress(long id) throws UnknownHostException {
        byte[] ip = Natives.remoteAddress(id);
        InetAddress remote = InetAddress.getByAddress(ip);
        return remote instanceof Inet6Address && remote.isLinkLocalAddress() && scope(local) != 0
                ? Inet6Address.getByAddress(null, ip, scope(local))
                : remote;
    }

    private final class DisniListener implements Listener {
        private final RdmaCmId id;
        private final int port;
        private @Nullable BiConsumer<CmEndpoint, byte[]> onRequest;

        private DisniListener(RdmaCmId id, int port) {
            this.id = id;
            this.port = port;
        }

        @Override
        public int port() {
            return port;
        }

        @Override
        public void listen(BiConsumer<CmEndpoint, byte[]> callback) throws IOException {
            onRequest = callback;
            id.listen(BACKLOG);
        }

        @Override
        public void close() {
            if (context.objects.remove(this)) {
                listeners.remove(Natives.handle(id));
                Cleanup.free("an RDMA-CM id", id::destroyId);
            }
        }
    }
}
