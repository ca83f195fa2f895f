package io.rds4j.ib.transport;

import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.EventDispatcher;
import io.rds4j.ib.verbs.AsyncEvent;
import java.io.IOException;
import java.util.Collection;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Acts on an adapter's events. It only ends links: the core dials them again, and sends what was not acknowledged. */
final class DeviceWatch {
    private static final Logger LOG = LoggerFactory.getLogger(DeviceWatch.class);
    private static final int EVENTS_PER_POLL = 64;

    private final FaultLog faults = new FaultLog(LOG, System::nanoTime);
    private final Adapter adapter;
    private final EventDispatcher events;
    private final Collection<IbLink> links;
    private long lost;
    private boolean gidsChanged;

    /** While this is false each dial asks the device, so nothing depends on hearing that the port is back. */
    private boolean portKnownActive;

    private @Nullable String whyGone;

    DeviceWatch(Adapter adapter, Collection<IbLink> links) {
        this.adapter = adapter;
        this.links = links;
        events = adapter.events();
    }

    /** Returns whether there were any events. */
    boolean poll() {
        int handled = 0;
        gidsChanged = false;
        for (AsyncEvent event; handled < EVENTS_PER_POLL && (event = events.poll()) != null; handled++) {
            handle(event);
        }
        // Asked once for many events, since a new container or VLAN brings several.
        if (gidsChanged) {
            checkGone();
        }
        long missed = events.lost() - lost;
        if (missed > 0) {
            lost += missed;
            onUpheaval(missed + " events of " + name() + " were lost");
        }
        return handled > 0 || missed > 0;
    }

    private void handle(AsyncEvent event) {
        switch (event.type()) {
            case PORT_ACTIVE -> LOG.info("{}", event.message());
            case PORT_DOWN -> {
                faults.warn("RDMA links are lost", event.message());
                endLinks(event.message());
            }
            case GIDS_CHANGED -> gidsChanged = true;
            case ADDRESS_CHANGED -> onUpheaval(event.message());
            case DEVICE_REMOVED -> onGone(event.message());
            case QUEUE_PAIR_ERROR -> owners(event).forEach(link -> link.onQueuePairFailed(event.message()));
            case COMPLETION_QUEUE_ERROR ->
                owners(event).forEach(link -> link.onFailed(new IOException(event.message())));
        }
    }

    private Stream<IbLink> owners(AsyncEvent event) {
        return links.stream().filter(link -> link.owns(event.subject()));
    }

    /** No link can be trusted now, and the device may have ceased to be the one for our address. */
    private void onUpheaval(String reason) {
        if (!checkGone()) {
            LOG.info("Making the RDMA connections again: {}", reason);
            endLinks(reason);
        }
    }

    private boolean checkGone() {
        String reason = adapter.whyGone();
        if (reason != null) {
            onGone(reason);
        }
        return reason != null;
    }

    private void onGone(String reason) {
        if (whyGone == null) {
            whyGone = reason;
            endLinks(reason);
        }
    }

    private void endLinks(String reason) {
        portKnownActive = false;
        links.forEach(link -> link.onFailed(new IOException(reason)));
    }

    /** Throws the reason if no connection can be made now. */
    void checkUsable() throws IOException {
        if (whyGone != null) {
            throw new IOException(whyGone);
        }
        if (!portKnownActive && !adapter.queryPort().active()) {
            throw new IOException("port " + adapter.attributes().port() + " of " + name() + " is down");
        }
        portKnownActive = true;
    }

    /** Returns why this adapter will never work again, or null if it may. */
    @Nullable
    String whyGone() {
        return whyGone;
    }

    private String name() {
        return "RDMA device " + adapter.attributes().name();
    }
}
