package io.rds4j.ib.adapter;

import io.rds4j.RdsException;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.Device;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.VerbsProvider;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * An open device and its adapters, each of which is one reference. The device's one event handler is here and not in an
 * adapter, so it serves whichever of them are left.
 */
final class SharedDevice {
    final Device device;
    final DeviceAttributes attributes;
    final InetAddress address;

    /** Changed under the pool's lock. The handler reads it without, since closing a device may wait for the handler. */
    final List<Adapter> adapters = new CopyOnWriteArrayList<>();

    private volatile boolean removed;

    /** Opens the device. A failure leaves it closed. */
    SharedDevice(VerbsProvider provider, DeviceQuery query) throws RdsException {
        device = provider.open(query, this::onEvent);
        try {
            attributes = device.attributes();
            address = device.address();
        } catch (RuntimeException | Error failure) {
            device.close();
            throw failure;
        }
    }

    boolean isRemoved() {
        return removed;
    }

    boolean feeds(EventDispatcher dispatcher) {
        return adapters.stream().anyMatch(adapter -> adapter.events() == dispatcher);
    }

    @SuppressWarnings("ReferenceEquality") // A context is known by its identity.
    private void onEvent(AsyncEvent event) {
        if (event.type() == AsyncEvent.Type.DEVICE_REMOVED) {
            removed = true;
        }
        List<Adapter> concerned = adapters.stream()
                .filter(adapter -> event.owner() == null || event.owner() == adapter.context())
                .toList();
        concerned.stream().map(Adapter::events).distinct().forEach(dispatcher -> dispatcher.offer(event));
        concerned.forEach(adapter -> adapter.context().wakeup());
    }
}
