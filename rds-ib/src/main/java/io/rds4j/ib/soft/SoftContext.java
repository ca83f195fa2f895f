package io.rds4j.ib.soft;

import io.rds4j.ib.soft.net.Port;
import io.rds4j.ib.verbs.Attributes;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.ConnectionManager;
import io.rds4j.ib.verbs.DatagramQueuePair;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.Endpoint;
import io.rds4j.ib.verbs.OpenObjects;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One user's objects and events on a soft device. */
final class SoftContext implements DeviceContext, ConnectionManager {
    private static final int EVENTS_PER_PASS = 64;
    private static final long NANOS_PER_MILLI = TimeUnit.MILLISECONDS.toNanos(1);

    /** The longest sleep, which keeps sums of times from overflowing. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.DAYS.toNanos(365);

    final Engine engine;
    final OpenObjects objects = new OpenObjects();

    private final Attributes attributes;
    private final Port.Waiter waiter;

    /** Bounded by the objects: each has only a few events outstanding. */
    private final ArrayDeque<Runnable> events = new ArrayDeque<>();

    private boolean sleeping;
    private long sleepsUntilNanos;

    SoftContext(Engine engine, Attributes attributes, Port.Waiter waiter) {
        this.engine = engine;
        this.attributes = attributes;
        this.waiter = waiter;
    }

    @Override
    public Attributes attributes() {
        return attributes;
    }

    @Override
    public long nanoTime() {
        return engine.network.nanoTime();
    }

    @Override
    public ConnectionManager connectionManager() {
        return this;
    }

    @Override
    public Listener bind(int port) throws IOException {
        synchronized (engine) {
            return objects.add(engine.agent.bind(this, port));
        }
    }

    @Override
    public Endpoint resolve(InetAddress remote, int port, int udpPort, int typeOfService, Endpoint.Handler handler)
            throws IOException {
        synchronized (engine) {
            engine.clock.tick();
            return SoftEndpoint.resolve(this, new Peer(remote, udpPort), port, typeOfService, handler);
        }
    }

    @Override
    public ProtectionDomain createProtectionDomain() throws IOException {
        checkRoom();
        return objects.add(new SoftDomain(this));
    }

    @Override
    public CompletionQueue createCompletionQueue(int capacity, Runnable onReady) throws IOException {
        checkRoom();
        checkSize("a completion queue", capacity, SoftDevice.MAX_COMPLETIONS);
        return objects.add(new SoftCompletionQueue(this, capacity, onReady));
    }

    @Override
    public DatagramQueuePair createDatagramQueuePair(
            ProtectionDomain domain, CompletionQueue completions, int sendDepth, int receiveDepth, int queueKey)
            throws IOException {
        synchronized (engine) {
            return objects.add(
                    new UnreliableQueuePair(this, shape(domain, completions, sendDepth, receiveDepth), queueKey));
        }
    }

    /** Checks what a queue pair is to be made of. */
    QueueShape shape(ProtectionDomain domain, CompletionQueue completions, int sendDepth, int receiveDepth)
            throws IOException {
        checkSize("a send queue", sendDepth, SoftDevice.MAX_QUEUE_DEPTH);
        checkSize("a receive queue", receiveDepth, SoftDevice.MAX_QUEUE_DEPTH);
        if (domain instanceof SoftDomain ownDomain
                && ownDomain.context.engine == engine
                && completions instanceof SoftCompletionQueue ownQueue
                && ownQueue.context == this) {
            return new QueueShape(ownDomain, ownQueue, sendDepth, receiveDepth);
        }
        throw new IllegalArgumentException(
                "the protection domain is of another device, or the completion queue of another context");
    }

    void checkRoom() throws IOException {
        if (objects.size() >= SoftDevice.MAX_OBJECTS) {
            throw new IOException("the soft adapter's limit of " + SoftDevice.MAX_OBJECTS + " objects is reached");
        }
    }

    private static void checkSize(String what, int size, int limit) throws IOException {
        if (size < 1 || size > limit) {
            throw new IOException(what + " holds from 1 to " + limit + " entries, not " + size);
        }
    }

    /** Has {@link #dispatch} run a callback. */
    void raise(Runnable event) {
        events.add(event);
        wakeBy(engine.clock.now());
    }

    /** Ends a sleep that would last past a deadline. */
    void wakeBy(long deadlineNanos) {
        if (sleeping && sleepsUntilNanos - deadlineNanos > 0) {
            sleeping = false;
            waiter.wake();
        }
    }

    @Override
    public boolean dispatch() {
        boolean worked;
        synchronized (engine) {
            worked = engine.run();
            if (events.isEmpty()) {
                return worked;
            }
        }
        Runnable event;
        for (int i = 0; i < EVENTS_PER_PASS && (event = nextEvent()) != null; i++) {
            event.run();
        }
        return true;
    }

    private @Nullable Runnable nextEvent() {
        synchronized (engine) {
            return events.poll();
        }
    }

    @Override
    public void await(int timeoutMillis) {
        long millis;
        synchronized (engine) {
            long nanos = Math.min(
                    timeoutMillis == FOREVER ? LONGEST_SLEEP_NANOS : timeoutMillis * NANOS_PER_MILLI,
                    engine.nanosToWork());
            if (nanos <= 0 || !events.isEmpty()) {
                return;
            }
            sleeping = true;
            millis = (nanos + NANOS_PER_MILLI - 1) / NANOS_PER_MILLI;
            sleepsUntilNanos = engine.clock.now() + millis * NANOS_PER_MILLI;
            engine.sleepers.add(this);
        }
        try {
            waiter.await(millis);
        } finally {
            synchronized (engine) {
                sleeping = false;
                engine.sleepers.remove(this);
            }
        }
    }

    @Override
    public void wakeup() {
        waiter.wake();
    }

    @Override
    public int openObjects() {
        return objects.size();
    }

    @Override
    public void close() {
        objects.closeAll();
        waiter.close();
    }
}
