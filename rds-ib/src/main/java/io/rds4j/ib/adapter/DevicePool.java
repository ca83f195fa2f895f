package io.rds4j.ib.adapter;

import io.rds4j.Errno;
import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.VerbsProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** One provider's open devices. Opening and closing are serialised, so nobody sees a device that is half open or half closed. */
final class DevicePool {
    final VerbsProvider provider;

    private final HostEnvironment host;
    private final List<SharedDevice> devices = new ArrayList<>();

    DevicePool(VerbsProvider provider, HostEnvironment host) {
        this.provider = provider;
        this.host = host;
    }

    /** Opens an adapter. A failure undoes this call's steps, and no other's. */
    synchronized Adapter open(DeviceQuery query, AdapterRequest request) throws RdsException {
        try {
            SharedDevice shared = find(query);
            try {
                return attach(shared, Objects.requireNonNullElse(query.address(), shared.address), request);
            } finally {
                closeIfUnused(shared);
            }
        } catch (OutOfMemoryError full) {
            throw new RdsException(Errno.ENOMEM, "no memory to open an adapter: " + full.getMessage(), full);
        }
    }

    private SharedDevice find(DeviceQuery query) throws RdsException {
        for (SharedDevice shared : devices) {
            if (!shared.isRemoved() && shared.device.serves(query)) {
                return shared;
            }
        }
        SharedDevice opened = new SharedDevice(provider, query);
        devices.add(opened);
        return opened;
    }

    private Adapter attach(SharedDevice shared, InetAddress address, AdapterRequest request) throws RdsException {
        boolean relaxed = isRelaxed(shared, request.aware());
        EventDispatcher events = request.dispatcher();
        if (events == null) {
            events = new EventDispatcher(request.queueLength());
        } else if (!shared.feeds(events)) {
            throw new RdsException(
                    Errno.EBADF, "the dispatcher is closed, or belongs to another device than " + name(shared));
        }
        DeviceContext context;
        try {
            context = shared.device.openContext(address, relaxed);
        } catch (RdsException specific) {
            throw specific;
        } catch (IOException failure) {
            throw new NoDeviceException("cannot use " + name(shared) + ": " + failure.getMessage(), failure);
        }
        Adapter adapter;
        try {
            adapter = new Adapter(this, shared, context, address, relaxed, events);
            shared.adapters.add(adapter);
        } catch (OutOfMemoryError full) {
            context.close();
            throw full;
        }
        // Checked after the add: a removal is reported once, and an earlier one reached only the other adapters.
        if (shared.isRemoved()) {
            shared.adapters.remove(adapter);
            context.close();
            IOException cause = new IOException("it has failed or was removed");
            throw new NoDeviceException("cannot use " + name(shared) + ": " + cause.getMessage(), cause);
        }
        return adapter;
    }

    private boolean isRelaxed(SharedDevice shared, boolean aware) throws RdsException {
        boolean allowed = host.allowsRelaxedOrdering();
        return switch (shared.attributes.ordering()) {
            case STRICT -> false;
            case RELAXED_ON_REQUEST -> allowed && aware;
            case RELAXED -> {
                if (allowed && !aware) {
                    throw new RdsException(
                            Errno.EINVAL,
                            name(shared) + " may write to memory out of order; a caller that relies on completions"
                                    + " alone puts " + AdapterRegistry.AWARE_PREFIX + " before the name");
                }
                yield allowed;
            }
        };
    }

    synchronized void release(SharedDevice shared, Adapter adapter) {
        shared.adapters.remove(adapter);
        try {
            adapter.context().close();
        } finally {
            closeIfUnused(shared);
        }
    }

    private void closeIfUnused(SharedDevice shared) {
        if (shared.adapters.isEmpty()) {
            devices.remove(shared);
            shared.device.close();
        }
    }

    private static String name(SharedDevice shared) {
        return shared.attributes.name();
    }
}
