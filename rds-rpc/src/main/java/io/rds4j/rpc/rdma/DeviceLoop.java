package io.rds4j.rpc.rdma;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.log.Loggers;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.AdapterRequest;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.rpc.support.Locks;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * An adapter, and the one thread that takes its events for all connections. Its lock guards the adapter and everything made
 * from it. Other threads take the lock and post for themselves.
 */
final class DeviceLoop {
    private static final Logger LOG = Loggers.of(DeviceLoop.class);

    /** It is fair, or a busy loop would keep every other thread out. */
    final ReentrantLock lock = Locks.create(true);

    final Adapter adapter;
    final ProtectionDomain domain;

    private final Set<Channel> channels = new LinkedHashSet<>();
    private final ArrayDeque<Channel> due = new ArrayDeque<>();
    private final Thread thread;

    private Runnable onFullHeap = () -> {};
    private boolean stopped;
    private long eventsLost;
    private @Nullable String whyEnded;

    DeviceLoop(@Nullable String adapterName, NodeAddress local, String threadName) throws IOException {
        // A buffer is read only after its completion, or after the SEND that follows its WRITE.
        AdapterRequest request = AdapterRequest.on(InetAddress.getByName(local.host()), udpPort(local))
                .awareOfRelaxedOrdering();
        AdapterRegistry registry = AdapterRegistry.standard();
        adapter = adapterName == null ? registry.openAutomatic(request) : registry.open(adapterName, request);
        try {
            domain = adapter.context().createProtectionDomain();
        } catch (IOException | RuntimeException failure) {
            adapter.close();
            throw failure;
        }
        thread = Threads.looping(threadName, new FaultLog(LOG, System::nanoTime), () -> stopped, this::step);
    }

    static int udpPort(NodeAddress node) {
        return node.nodePort() == NodeAddress.DEFAULT_NODE_PORT ? DeviceQuery.ROCE_PORT : node.nodePort();
    }

    /** Returns the address of one of the adapter's RDMA-CM ports. */
    RdsAddress address(int port) {
        int udpPort = adapter.udpPort() == DeviceQuery.ROCE_PORT ? NodeAddress.DEFAULT_NODE_PORT : adapter.udpPort();
        return new NodeAddress(adapter.address().getHostAddress(), udpPort).port(port);
    }

    /** The action hears that a step was cut short by a full heap, and must allocate nothing. */
    void start(Runnable onFullHeap) {
        this.onFullHeap = onFullHeap;
        thread.start();
    }

    /** Returns the context, or throws why it is closed. */
    DeviceContext context() throws IOException {
        if (whyEnded != null) {
            throw new IOException(whyEnded);
        }
        return adapter.context();
    }

    void add(Channel channel) {
        channels.add(channel);
    }

    void remove(Channel channel) {
        channels.remove(channel);
    }

    /** Has a channel polled in this pass or the next. */
    void summon(Channel channel) {
        due.add(channel);
        if (!thread.equals(Thread.currentThread())) {
            adapter.context().wakeup();
        }
    }

    private void step() {
        try {
            if (!passOrClose()) {
                adapter.context().await(DeviceContext.FOREVER);
            }
        } catch (OutOfMemoryError full) {
            onFullHeap.run();
        }
    }

    /** Returns false if there is nothing to do but wait. */
    private boolean passOrClose() {
        lock.lock();
        try {
            boolean busy = whyEnded == null && pass();
            if (whyEnded != null) {
                stopped = true;
                adapter.close();
            }
            return busy || stopped;
        } finally {
            lock.unlock();
        }
    }

    private boolean pass() {
        boolean busy = adapter.context().dispatch();
        for (AsyncEvent event; (event = adapter.events().poll()) != null; ) {
            onEvent(event);
        }
        if (adapter.events().lost() != eventsLost) {
            eventsLost = adapter.events().lost();
            onUpheaval("events of the RDMA device were lost");
        }
        for (int left = due.size(); left > 0; left--) {
            due.remove().poll();
            busy = true;
        }
        return busy;
    }

    private void onEvent(AsyncEvent event) {
        switch (event.type()) {
            case PORT_ACTIVE -> {}
            case PORT_DOWN, ADDRESS_CHANGED, DEVICE_REMOVED -> onUpheaval(event.message());
            case QUEUE_PAIR_ERROR, COMPLETION_QUEUE_ERROR ->
                channels.stream()
                        .filter(channel -> channel.owns(event.subject()))
                        .forEach(channel -> channel.fail(event.message()));
        }
    }

    private void onUpheaval(String reason) {
        if (adapter.isRemoved()) {
            LOG.error("RPC on {} has stopped: {}", adapter.attributes().name(), reason);
            end(reason);
        } else {
            channels.forEach(channel -> channel.fail(reason));
        }
    }

    private void end(String reason) {
        if (whyEnded == null) {
            whyEnded = reason;
            List.copyOf(channels).forEach(channel -> channel.close(reason));
        }
    }

    /** Ends every channel, and then the thread, which closes the adapter. Call it without the lock. */
    void close() {
        lock.lock();
        try {
            end("it was closed");
        } finally {
            lock.unlock();
        }
        if (thread.getState() == Thread.State.NEW) {
            adapter.close();
        } else {
            adapter.context().wakeup();
            Threads.join(thread, Deadlines.after(TimeUnit.SECONDS.toNanos(5)));
        }
    }
}
