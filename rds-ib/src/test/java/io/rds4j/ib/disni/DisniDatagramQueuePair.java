package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.impl.NatIbvQP;
import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.DatagramQueuePair;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.net.InetAddress;

/** An unreliable-datagram queue pair on a kernel device, against which the soft adapter's is tested. */
public final class DisniDatagramQueuePair extends DisniWorkQueues implements DatagramQueuePair {
    private final DisniContext context;
    private final DisniDomain domain;
    private final IbvQP queuePair;

    private DisniDatagramQueuePair(DisniContext context, DisniDomain domain, IbvQP queuePair) {
        super(context, queuePair, 0);
        this.context = context;
        this.domain = domain;
        this.queuePair = queuePair;
    }

    /** Makes one on any device. */
    public static DatagramQueuePair createOn(
            DeviceContext context,
            ProtectionDomain domain,
            CompletionQueue completions,
            int sendDepth,
            int receiveDepth,
            int queueKey)
            throws IOException {
        if (!(context instanceof DisniContext kernel)) {
            return context.createDatagramQueuePair(domain, completions, sendDepth, receiveDepth, queueKey);
        }
        kernel.checkUsable();
        return kernel.objects.add(create(
                kernel, (DisniDomain) domain, (DisniCompletionQueue) completions, sendDepth, receiveDepth, queueKey));
    }

    private static DisniDatagramQueuePair create(
            DisniContext context,
            DisniDomain domain,
            DisniCompletionQueue completions,
            int sendDepth,
            int receiveDepth,
            int queueKey)
            throws IOException {
        if (!completions.queue.isOpen()) {
            throw new IOException("the completion queue is closed");
        }
        try {
            long handle = Natives.createDatagramQueuePair(
                    domain.openHandle(),
                    Natives.handle(completions.queue),
                    sendDepth,
                    receiveDepth,
                    context.attributes().port(),
                    queueKey);
            // DiSNI uses the dispatcher only to find a queue pair's number, which is never asked of this one.
            return new DisniDatagramQueuePair(context, domain, new NatIbvQP(handle, null));
        } catch (NativeException failure) {
            throw explain(failure, sendDepth, receiveDepth);
        }
    }

    @Override
    public Destination destination(InetAddress address, int udpPort, int queuePairNumber, int queueKey)
            throws IOException {
        if (udpPort != DeviceQuery.ROCE_PORT) {
            throw new IOException(
                    "an RDMA device can send only to UDP port " + DeviceQuery.ROCE_PORT + ", not " + udpPort);
        }
        long route = Natives.createRoute(
                domain.openHandle(),
                context.address().getAddress(),
                address.getAddress(),
                DisniConnectionManager.scope(context.address(), address),
                DisniEndpoint.RESOLVE_TIMEOUT_MILLIS);
        return context.objects.add(new Route(route, queuePairNumber, queueKey));
    }

    @Override
    public void post(Destination to, SendList requests) throws IOException {
        Route route = (Route) to;
        if (route.closed) {
            throw new IOException("the destination is closed");
        }
        post(requests, route.handle, route.queuePairNumber, route.queueKey);
    }

    @Override
    public void close() {
        if (context.objects.remove(this)) {
            retire();
            queuePair.close();
            Cleanup.free("a queue pair", () -> Natives.destroyQueuePair(Natives.handle(queuePair)));
        }
    }

    private final class Route implements Destination {
        private final long handle;
        private final int queuePairNumber;
        private final int queueKey;
        private boolean closed;

        Route(long handle, int queuePairNumber, int queueKey) {
            this.handle = handle;
            this.queuePairNumber = queuePairNumber;
            this.queueKey = queueKey;
        }

        @Override
        public void close() {
            if (context.objects.remove(this)) {
                closed = true;
                Cleanup.free("an address handle", () -> Natives.destroyRoute(handle));
            }
        }
    }
}
