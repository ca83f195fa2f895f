package io.rds4j.ib.disni;

import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.Device;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.PortState;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One port of a kernel device. Its contexts read the events, and it reports them. */
final class DisniDevice implements Device {
    private final BoundCmId boundId;
    final long verbs;
    private final DeviceAttributes attributes;
    final AckTimeout ackTimeout;
    private final Consumer<AsyncEvent> events;
    private final List<DisniContext> contexts = new CopyOnWriteArrayList<>();
    private final AtomicBoolean removed = new AtomicBoolean();
    private boolean closed;

    private DisniDevice(BoundCmId boundId, Consumer<AsyncEvent> events) throws IOException {
        this.boundId = boundId;
        this.events = events;
        verbs = Natives.handle(boundId.verbs());
        attributes = boundId.queryAttributes();
        DeviceRequirements.check(boundId, attributes);
        ackTimeout = AckTimeout.parse(System.getProperty(AckTimeout.PROPERTY));
        Natives.unblockDevice(verbs);
    }

    /** Takes ownership of the id, even if it fails. */
    static DisniDevice open(BoundCmId boundId, Consumer<AsyncEvent> events) throws IOException {
        try {
            DisniDevice device = new DisniDevice(boundId, events);
            AsyncEvents.subscribe(device);
            return device;
        } catch (IOException failure) {
            boundId.close();
            throw failure;
        }
    }

    @Override
    public DeviceAttributes attributes() {
        return attributes;
    }

    @Override
    public InetAddress address() {
        return boundId.address();
    }

    @Override
    public int udpPort() {
        return DeviceQuery.ROCE_PORT;
    }

    @Override
    public boolean serves(DeviceQuery query) {
        // Without a context no removal event is read, so ask the kernel again.
        try (BoundCmId found = isRemoved() ? null : DeviceFinder.find(query)) {
            return found != null && has(found);
        } catch (IOException unknown) {
            // For example, descriptors have run out. Assume that an address in use is still there.
            return query.name() == null
                    && contexts.stream().anyMatch(context -> context.address().equals(query.address()));
        }
    }

    private boolean has(BoundCmId other) {
        return Natives.handle(other.verbs()) == verbs && other.port() == attributes.port();
    }

    @Override
    public synchronized PortState queryPort() throws IOException {
        checkUsable();
        return boundId.queryPort();
    }

    @Override
    public Map<String, Long> drops() {
        return Map.of();
    }

    @Override
    public synchronized DeviceContext openContext(InetAddress address, boolean relaxedOrdering) throws IOException {
        checkUsable();
        BoundCmId own = BoundCmId.bind(address);
        try {
            if (own == null || !has(own)) {
                throw new IOException(portName() + " does not have the address " + address.getHostAddress());
            }
            DisniContext context = new DisniContext(this, own, relaxedOrdering);
            contexts.add(context);
            return context;
        } catch (IOException failure) {
            if (own != null) {
                own.close();
            }
            throw failure;
        }
    }

    void forget(DisniContext context) {
        contexts.remove(context);
    }

    private void checkUsable() throws IOException {
        if (closed) {
            throw new IOException("RDMA device " + attributes.name() + " is closed");
        }
        checkPresent();
    }

    void checkPresent() throws IOException {
        if (isRemoved()) {
            throw new IOException(removalMessage());
        }
    }

    boolean isRemoved() {
        return removed.get();
    }

    /** Takes one of the kernel's events, on whichever thread read it. */
    void onEvent(int type, long subject) {
        switch (type) {
            case AsyncEvents.PORT_ACTIVE -> onPortEvent(subject, AsyncEvent.Type.PORT_ACTIVE, " is up");
            case AsyncEvents.PORT_ERROR -> onPortEvent(subject, AsyncEvent.Type.PORT_DOWN, " went down");
            case AsyncEvents.GID_CHANGE -> onPortEvent(subject, AsyncEvent.Type.GIDS_CHANGED, " changed its addresses");
            case AsyncEvents.DEVICE_FATAL -> onRemoved();
            default -> contexts.forEach(context -> context.onEvent(type, subject));
        }
    }

    private void onPortEvent(long port, AsyncEvent.Type type, String what) {
        if (port == attributes.port()) {
            report(new AsyncEvent(type, null, null, portName() + what));
        }
    }

    /** Reports the removal once, though each context and each id gets the event. */
    void onRemoved() {
        if (removed.compareAndSet(false, true)) {
            report(new AsyncEvent(AsyncEvent.Type.DEVICE_REMOVED, null, null, removalMessage()));
        }
    }

    void report(AsyncEvent event) {
        events.accept(event);
    }

    private String portName() {
        return "port " + attributes.port() + " of RDMA device " + attributes.name();
    }

    private String removalMessage() {
        return "RDMA device " + attributes.name() + " has failed or was removed";
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            AsyncEvents.unsubscribe(this);
            boundId.close();
            if (isRemoved()) {
                Natives.releaseRemovedDevices();
            }
        }
    }
}
