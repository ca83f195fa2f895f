package io.rds4j.ib.soft;

import io.rds4j.ib.soft.cm.CmAgent;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.EngineContext;
import io.rds4j.ib.soft.engine.SoftDomain;
import io.rds4j.ib.soft.engine.UdpDestination;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.soft.queue.QueuePairConfig;
import io.rds4j.ib.soft.queue.SoftCompletionQueue;
import io.rds4j.ib.soft.queue.UnreliableQueuePair;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.DatagramQueuePair;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.net.InetAddress;

/** One user's context on a soft device, which creates that user's verbs objects. */
final class SoftContext extends EngineContext implements CmService {
    private final DeviceAttributes attributes;
    final CmAgent agent;

    SoftContext(DeviceEngine engine, CmAgent agent, DeviceAttributes attributes, PacketPort.Waiter waiter) {
        super(engine, waiter);
        this.agent = agent;
        this.attributes = attributes;
    }

    @Override
    public DeviceAttributes attributes() {
        return attributes;
    }

    @Override
    public CmService connectionManager() {
        return this;
    }

    @Override
    public Listener bind(int port) throws IOException {
        synchronized (engine) {
            return objects.add(new SoftListener(this, port));
        }
    }

    @Override
    public CmEndpoint resolve(InetAddress remote, int port, int udpPort, int typeOfService, CmEndpoint.Handler handler)
            throws IOException {
        synchronized (engine) {
            engine.clock.tick();
            return SoftEndpoint.resolve(this, new UdpDestination(remote, udpPort), port, typeOfService, handler);
        }
    }

    @Override
    public ProtectionDomain createProtectionDomain() throws IOException {
        checkObjectLimit();
        return objects.add(new SoftDomain(this));
    }

    @Override
    public CompletionQueue createCompletionQueue(int capacity, Runnable onReady) throws IOException {
        checkObjectLimit();
        checkSize("a completion queue", capacity, SoftDevice.MAX_COMPLETIONS);
        return objects.add(new SoftCompletionQueue(this, capacity, onReady));
    }

    @Override
    public DatagramQueuePair createDatagramQueuePair(
            ProtectionDomain domain, CompletionQueue completions, int sendDepth, int receiveDepth, int queueKey)
            throws IOException {
        synchronized (engine) {
            return objects.add(
                    new UnreliableQueuePair(this, config(domain, completions, sendDepth, receiveDepth), queueKey));
        }
    }

    /** Checks what a queue pair is to be made of. */
    QueuePairConfig config(ProtectionDomain domain, CompletionQueue completions, int sendDepth, int receiveDepth)
            throws IOException {
        checkSize("a send queue", sendDepth, SoftDevice.MAX_QUEUE_DEPTH);
        checkSize("a receive queue", receiveDepth, SoftDevice.MAX_QUEUE_DEPTH);
        if (domain instanceof SoftDomain ownDomain
                && ownDomain.context.engine == engine
                && completions instanceof SoftCompletionQueue ownQueue
                && ownQueue.context == this) {
            return new QueuePairConfig(ownDomain, ownQueue, sendDepth, receiveDepth);
        }
        throw new IllegalArgumentException(
                "the protection domain is of another device, or the completion queue of another context");
    }

    private static void checkSize(String what, int size, int limit) throws IOException {
        if (size < 1 || size > limit) {
            throw new IOException(what + " holds from 1 to " + limit + " entries, not " + size);
        }
    }
}
