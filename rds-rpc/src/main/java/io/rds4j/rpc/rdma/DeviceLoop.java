package io.rds4j.rpc.rdma;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.AdapterRequest;
import io.rds4j.ib.adapter.AdapterWatch;
import io.rds4j.ib.adapter.Reopener;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An adapter, and the one thread that takes its events for all connections. Its lock guards the adapter and everything made
 * from it. Other threads take the lock and post for themselves.
 *
 * <p>When the device is removed or the address leaves it, the loop closes it and opens the same name again.
 */
final class DeviceLoop implements AdapterWatch.Connections {
    private static final Logger LOG = LoggerFactory.getLogger(DeviceLoop.class);

    private static final String CLOSED = "it was closed";

    /** Fair, because a busy loop would otherwise keep every other thread out. */
    final BriefLock lock = BriefLock.fair();

    /** Makes what must exist on each adapter that the loop opens. */
    interface Setup {
        void run(DeviceContext context) throws IOException;
    }

    private record Device(Adapter adapter, ProtectionDomain domain, AdapterWatch watch) {}

    private final @Nullable String adapterName;
    private final InetAddress address;
    private final int udpPort;
    private final Set<VerbsConnection> channels = new LinkedHashSet<>();
    private final ArrayDeque<VerbsConnection> due = new ArrayDeque<>();
    private final Thread thread;
    private Runnable onFullHeap = () -> {};
    private Setup onReopened = context -> {};
    private volatile @Nullable Device device;
    private volatile boolean closed;
    private boolean stopped;
    private @Nullable Reopener<Device> reopener;
    private long reopenDelayNanos;

    /** Why there is no device, or why the thread is about to close it. */
    private @Nullable String whyEnded;

    DeviceLoop(@Nullable String adapterName, NodeAddress local, String threadName) throws IOException {
        this.adapterName = adapterName;
        Device first = open(InetAddress.getByName(local.host()), udpPort(local));
        device = first;
        address = first.adapter.address();
        udpPort = first.adapter.udpPort();
        thread = Threads.looping(threadName, new FaultLog(LOG, System::nanoTime), () -> stopped, this::step);
    }

    private Device open(InetAddress on, int onUdpPort) throws IOException {
        // The rings are read only after their completions.
        AdapterRequest request = AdapterRequest.on(on, onUdpPort).awareOfRelaxedOrdering();
        AdapterRegistry registry = AdapterRegistry.standard();
        Adapter adapter = adapterName == null ? registry.openAutomatic(request) : registry.open(adapterName, request);
        try {
            // A listener belongs to its device, and gets no more requests once its address has moved.
            AdapterWatch watch = new AdapterWatch(adapter, AdapterWatch.OnReset.REOPEN, this);
            return new Device(adapter, adapter.context().createProtectionDomain(), watch);
        } catch (IOException | RuntimeException | Error failure) {
            adapter.close();
            throw failure;
        }
    }

    static int udpPort(NodeAddress node) {
        return node.nodePort() == NodeAddress.DEFAULT_NODE_PORT ? DeviceQuery.ROCE_PORT : node.nodePort();
    }

    /** Returns the address of one of the adapter's RDMA-CM ports. */
    RdsAddress address(int port) {
        int nodePort = udpPort == DeviceQuery.ROCE_PORT ? NodeAddress.DEFAULT_NODE_PORT : udpPort;
        return new NodeAddress(address.getHostAddress(), nodePort).port(port);
    }

    /** Sets what runs on each reopened adapter. If it throws, that adapter is closed and another is tried. Call it before {@link #start}. */
    void onReopened(Setup setup) {
        onReopened = setup;
    }

    /** The action runs when a full heap has cut a step short, and must allocate nothing. */
    void start(Runnable onFullHeap) {
        this.onFullHeap = onFullHeap;
        thread.start();
    }

    /** Returns the context, or throws why there is none. */
    DeviceContext context() throws IOException {
        return working().adapter.context();
    }

    ProtectionDomain domain() throws IOException {
        return working().domain;
    }

    private Device working() throws IOException {
        if (whyEnded != null) {
            throw new IOException(whyEnded);
        }
        return Objects.requireNonNull(device);
    }

    void add(VerbsConnection channel) {
        channels.add(channel);
    }

    void remove(VerbsConnection channel) {
        channels.remove(channel);
    }

    /** Schedules a poll of a channel in this pass or the next. */
    void schedulePoll(VerbsConnection channel) {
        due.add(channel);
        if (!thread.equals(Thread.currentThread())) {
            wakeup();
        }
    }

    private void wakeup() {
        Device open = device;
        if (open != null) {
            open.adapter.context().wakeup();
        } else {
            LockSupport.unpark(thread);
        }
    }

    private void step() {
        try {
            Device open = device;
            if (open == null) {
                awaitDevice();
            } else if (!passOrRelease(open)) {
                open.adapter.context().await(DeviceContext.FOREVER);
            }
        } catch (OutOfMemoryError full) {
            onFullHeap.run();
        }
    }

    /** Returns false if there is nothing to do but wait. */
    private boolean passOrRelease(Device open) {
        lock.lock();
        try {
            boolean busy = whyEnded == null && pass(open);
            if (whyEnded == null) {
                return busy;
            }
            List.copyOf(channels).forEach(channel -> channel.close(Objects.requireNonNull(whyEnded)));
            due.clear();
            device = null;
            reopenDelayNanos = 0;
            open.adapter.close();
            return true;
        } finally {
            lock.unlock();
        }
    }

    private void awaitDevice() {
        if (closed) {
            stopped = true;
            if (reopener != null) {
                reopener.close();
            }
            return;
        }
        if (reopener == null) {
            Reopener<Device> started = new Reopener<>(
                    () -> open(address, udpPort), late -> late.adapter.close(), this::wakeup, Reopener.RETRY_NANOS);
            started.start(reopenDelayNanos);
            reopener = started;
            reopenDelayNanos = Reopener.RETRY_NANOS; // Applies if the device opens and its setup fails.
        }
        Device fresh = reopener.take();
        if (fresh == null) {
            // The limit covers an unpark that was consumed while this thread waited for a lock.
            LockSupport.parkNanos(Reopener.RETRY_NANOS);
        } else {
            reopener = null;
            adopt(fresh);
        }
    }

    private void adopt(Device fresh) {
        lock.lock();
        try {
            if (!closed) {
                onReopened.run(fresh.adapter.context());
                whyEnded = null;
                device = fresh;
                LOG.info("RPC is back on {}", fresh.adapter.attributes().name());
            }
        } catch (IOException failure) {
            LOG.debug("RDMA is not back yet: {}", failure.getMessage());
        } finally {
            if (device == null) {
                fresh.adapter.close();
            }
            lock.unlock();
        }
    }

    private boolean pass(Device open) {
        boolean busy = open.adapter.context().dispatch();
        busy |= open.watch.poll();
        if (whyEnded == null && open.watch.whyGone() != null) {
            whyEnded = open.watch.whyGone();
            LOG.warn("{}; RPC goes on once a device has {}", whyEnded, address.getHostAddress());
        }
        for (int left = due.size(); left > 0; left--) {
            due.remove().poll();
            busy = true;
        }
        return busy;
    }

    @Override
    public void failAll(String reason) {
        channels.forEach(channel -> channel.fail(reason));
    }

    @Override
    public void failOwner(AsyncEvent event) {
        channels.stream()
                .filter(channel -> channel.owns(event.subject()))
                .forEach(channel -> channel.fail(event.message()));
    }

    /** Ends every channel, and then the thread, which closes the adapter. Call it without the lock. */
    void close() {
        lock.run(() -> {
            closed = true;
            whyEnded = CLOSED;
            List.copyOf(channels).forEach(channel -> channel.close(CLOSED));
        });
        if (thread.getState() == Thread.State.NEW) {
            Objects.requireNonNull(device).adapter.close();
        } else {
            wakeup();
            Threads.join(thread, Deadlines.after(TimeUnit.SECONDS.toNanos(5)));
        }
    }
}
