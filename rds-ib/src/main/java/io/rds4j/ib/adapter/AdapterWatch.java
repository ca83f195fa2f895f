package io.rds4j.ib.adapter;

import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.ib.verbs.AsyncEvent;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns an adapter's asynchronous events into connection failures, and detects when the adapter is lost for good. Its user
 * then closes the adapter and starts a {@link Reopener}. Not thread-safe.
 */
public final class AdapterWatch {
    private static final Logger LOG = LoggerFactory.getLogger(AdapterWatch.class);
    private static final int EVENTS_PER_POLL = 64;

    /** The connections that use the adapter. */
    public interface Connections {
        void failAll(String reason);

        /** Fails the connection whose queue pair or completion queue is the event's subject. */
        void failOwner(AsyncEvent event);
    }

    /** What follows a device reset: a failover of the address, or lost events. All connections fail in either case. */
    public enum OnReset {
        /** The adapter stays in use if the device still has its address. */
        CHECK_ADDRESS,
        /** The adapter counts as lost, so that its user binds its listener again. */
        REOPEN
    }

    private final FaultLog faults = new FaultLog(LOG, System::nanoTime);
    private final Adapter adapter;
    private final EventDispatcher events;
    private final OnReset onReset;
    private final Connections connections;
    private long lost;
    private boolean gidsChanged;

    /** While this is false each dial queries the port, so recovery does not depend on a PORT_ACTIVE event. */
    private boolean portKnownActive;

    private @Nullable String whyGone;

    public AdapterWatch(Adapter adapter, OnReset onReset, Connections connections) {
        this.adapter = adapter;
        this.onReset = onReset;
        this.connections = connections;
        events = adapter.events();
    }

    /** Handles a bounded number of events, and returns whether there were any. */
    public boolean poll() {
        int handled = 0;
        gidsChanged = false;
        for (AsyncEvent event; handled < EVENTS_PER_POLL && (event = events.poll()) != null; handled++) {
            handle(event);
        }
        // One check covers the whole batch: a new container or VLAN causes several events.
        if (gidsChanged) {
            checkGone();
        }
        long missed = events.lost() - lost;
        if (missed > 0) {
            lost += missed;
            onDeviceReset(missed + " events of " + name() + " were lost");
        }
        return handled > 0 || missed > 0;
    }

    private void handle(AsyncEvent event) {
        switch (event.type()) {
            case PORT_ACTIVE -> LOG.info("{}", event.message());
            case PORT_DOWN -> {
                faults.warn("RDMA links are lost", event.message());
                failAll(event.message());
            }
            case GIDS_CHANGED -> gidsChanged = true;
            case ADDRESS_CHANGED -> onDeviceReset(event.message());
            case DEVICE_REMOVED -> onGone(event.message());
            case QUEUE_PAIR_ERROR, COMPLETION_QUEUE_ERROR -> connections.failOwner(event);
        }
    }

    private void onDeviceReset(String reason) {
        if (onReset == OnReset.REOPEN) {
            onGone(reason);
        } else if (!checkGone()) {
            LOG.info("Making the RDMA connections again: {}", reason);
            failAll(reason);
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
            failAll(reason);
        }
    }

    private void failAll(String reason) {
        portKnownActive = false;
        connections.failAll(reason);
    }

    /** Throws the reason if no connection can be made now. */
    public void checkUsable() throws IOException {
        if (whyGone != null) {
            throw new IOException(whyGone);
        }
        if (!portKnownActive && !adapter.queryPort().active()) {
            throw new IOException("port " + adapter.attributes().port() + " of " + name() + " is down");
        }
        portKnownActive = true;
    }

    /** Returns why this adapter is lost for good, or null if it is not. */
    public @Nullable String whyGone() {
        return whyGone;
    }

    private String name() {
        return "RDMA device " + adapter.attributes().name();
    }
}
