package io.rds4j.ib.adapter;

import io.rds4j.Errno;
import io.rds4j.RdsException;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.PortState;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One user's handle on a device. Closing it must not overlap a call on its context. */
public final class Adapter implements AutoCloseable {
    private final DevicePool pool;
    private final SharedDevice shared;
    private final DeviceContext context;
    private final InetAddress address;
    private final boolean relaxed;
    private final EventDispatcher events;
    private final AtomicBoolean closed = new AtomicBoolean();

    Adapter(
            DevicePool pool,
            SharedDevice shared,
            DeviceContext context,
            InetAddress address,
            boolean relaxed,
            EventDispatcher events) {
        this.pool = pool;
        this.shared = shared;
        this.context = context;
        this.address = address;
        this.relaxed = relaxed;
        this.events = events;
    }

    /** Returns where to make queue pairs and the rest. Close the adapter, and not this. */
    public DeviceContext context() {
        return context;
    }

    public EventDispatcher events() {
        return events;
    }

    /** Returns what the device said of itself when it was opened. */
    public DeviceAttributes attributes() {
        return shared.attributes;
    }

    public InetAddress address() {
        return address;
    }

    public int udpPort() {
        return shared.device.udpPort();
    }

    /** Returns whether the device may write out of order to those of this adapter's regions that say so. */
    public boolean isRelaxed() {
        return relaxed;
    }

    /**
     * Returns why the adapter will never work again, or null if it may. It holds even if the event was lost. It asks the
     * kernel, so it is slow.
     */
    public @Nullable String whyGone() {
        String name = "RDMA device " + attributes().name();
        if (shared.isRemoved()) {
            return name + " has failed or was removed";
        }
        return shared.device.serves(new DeviceQuery(null, 0, address, udpPort()))
                ? null
                : name + " no longer has the address " + address.getHostAddress();
    }

    /** Opens one more context, for another thread. It hears no events, and must be closed before the adapter. */
    public DeviceContext openContext() throws IOException {
        return shared.device.openContext(address, false);
    }

    public PortState queryPort() throws IOException {
        return shared.device.queryPort();
    }

    /** Returns how many arriving packets the device has dropped, for all its adapters, by reason. */
    public Map<String, Long> drops() {
        return shared.device.drops();
    }

    /** Closes the adapter if nothing that was made from it is open. Otherwise it throws, and changes nothing. */
    public void closeGracefully() throws RdsException {
        int open = closed.get() ? 0 : context.openObjects();
        if (open > 0) {
            throw new RdsException(
                    Errno.EINVAL, "cannot close " + attributes().name() + " gracefully: objects still open: " + open);
        }
        close();
    }

    /** Closes abruptly, with all that was made from it. The device closes with its last adapter. */
    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            pool.release(shared, this);
        }
    }
}
