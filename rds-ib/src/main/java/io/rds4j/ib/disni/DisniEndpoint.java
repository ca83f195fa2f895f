package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.RdmaCmId;
import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import java.io.IOException;
import java.net.InetAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One RDMA-CM id that carries a connection. */
final class DisniEndpoint implements CmEndpoint {
    static final int RESOLVE_TIMEOUT_MILLIS = 5000;

    private static final Logger LOG = LoggerFactory.getLogger(DisniEndpoint.class);
    /** One below the maximum, which Soft-RoCE treats as unlimited, so that a dead peer is detected. */
    private static final int RETRIES = 6;

    private static final int ENDLESS_RNR_RETRIES = 7;

    /** A SEND this short travels in its work request, which saves the device a read of our memory. */
    private static final int INLINE_BYTES = 128;

    /** Room for an RDS ack. */
    private static final int MIN_INLINE_BYTES = 64;

    /** The most READs and atomics in flight each way. A power of two, to which Soft-RoCE would round it up. */
    private static final int MAX_READS = 16;

    private final DisniContext context;
    private final RdmaCmId id;
    private final InetAddress remote;
    private final Consumer<DisniEndpoint> onClose;
    private @Nullable Handler handler;
    private @Nullable DisniQueuePair queuePair;
    private int readsIn;
    private int readsOut;

    DisniEndpoint(
            DisniContext context,
            RdmaCmId id,
            InetAddress remote,
            @Nullable Handler handler,
            Consumer<DisniEndpoint> onClose) {
        this.context = context;
        this.id = id;
        this.remote = remote;
        this.handler = handler;
        this.onClose = onClose;
        readsIn = Math.min(MAX_READS, context.attributes().maxReadsIn());
        readsOut = Math.min(MAX_READS, context.attributes().maxReadsOut());
    }

    /** Keeps the READs in flight within what the peer's request allows. */
    void agreeWith(CmEvent request) {
        readsIn = Math.min(readsIn, request.readsIn());
        readsOut = Math.min(readsOut, request.readsOut());
    }

    long handle() {
        return Natives.handle(id);
    }

    /** Tells the connection manager that data has overtaken the handshake's last message. */
    void onEarlyData() {
        if (id.isOpen()) {
            Natives.notifyEstablished(handle());
        }
    }

    @Override
    public InetAddress remoteAddress() {
        return remote;
    }

    @Override
    public QueuePair createQueuePair(
            ProtectionDomain domain, CompletionQueue completions, int sendDepth, int receiveDepth) throws IOException {
        IbvQPInitAttr attributes = new IbvQPInitAttr();
        attributes.setQp_type(IbvQP.IBV_QPT_RC);
        attributes.setSend_cq(((DisniCompletionQueue) completions).queue);
        attributes.setRecv_cq(((DisniCompletionQueue) completions).queue);
        attributes.cap().setMax_send_wr(sendDepth);
        attributes.cap().setMax_recv_wr(receiveDepth);
        try {
            IbvQP created = createInlining(((DisniDomain) domain).domain(), attributes);
            queuePair =
                    new DisniQueuePair(context, created, this, attributes.cap().getMax_inline_data());
            return queuePair;
        } catch (NativeException failure) {
            throw DisniWorkQueues.explain(failure, sendDepth, receiveDepth);
        }
    }

    /** The inline limit cannot be queried, so smaller sizes are tried until one is accepted. */
    private IbvQP createInlining(IbvPd domain, IbvQPInitAttr attributes) throws IOException {
        for (int bytes = INLINE_BYTES; bytes >= MIN_INLINE_BYTES; bytes /= 2) {
            try {
                attributes.cap().setMax_inline_data(bytes);
                return id.createQP(domain, attributes);
            } catch (NativeException refused) {
                LOG.debug("No queue pair that inlines {} bytes: {}", bytes, refused.getMessage());
            }
        }
        attributes.cap().setMax_inline_data(0);
        return id.createQP(domain, attributes);
    }

    @Override
    public void connect(byte[] privateData) throws IOException {
        Natives.connect(openHandle(), RETRIES, ENDLESS_RNR_RETRIES, readsIn, readsOut, privateData);
    }

    @Override
    public void accept(byte[] privateData, Handler newHandler) throws IOException {
        handler = newHandler;
        context.device.ackTimeout.apply(openHandle());
        Natives.accept(openHandle(), RETRIES, ENDLESS_RNR_RETRIES, readsIn, readsOut, privateData);
    }

    @Override
    public void reject(byte[] privateData) {
        try {
            Natives.reject(openHandle(), privateData);
        } catch (IOException failure) {
            LOG.debug("Could not reject {}; closing will: {}", remote.getHostAddress(), failure.getMessage());
        }
    }

    private long openHandle() throws IOException {
        if (!id.isOpen()) {
            throw new IOException("the endpoint is closed");
        }
        return handle();
    }

    void onEvent(CmEvent event) {
        Handler listener = handler;
        if (listener == null) {
            return;
        }
        switch (event.type()) {
            case CmEvent.ADDRESS_RESOLVED -> resolveRoute(listener);
            case CmEvent.ROUTE_RESOLVED -> listener.onResolved();
            case CmEvent.ESTABLISHED -> listener.onEstablished(event.privateData());
            case CmEvent.DISCONNECTED -> {
                disconnect();
                listener.onDisconnected();
            }
            default -> {
                IOException failure = CmEvent.failure(event.type(), event.status(), event.privateData());
                if (failure != null) {
                    listener.onFailed(failure);
                }
            }
        }
    }

    private void resolveRoute(Handler listener) {
        try {
            id.resolveRoute(RESOLVE_TIMEOUT_MILLIS);
        } catch (IOException failure) {
            listener.onFailed(new IOException("there is no RDMA route to the peer: " + failure.getMessage()));
        }
    }

    /** Answers the peer, and puts the queue pair in error, which flushes it. */
    private void disconnect() {
        Cleanup.free("a connection", () -> {
            // It fails if the connection was never made or has ended, which is as good.
            id.disconnect();
            return 0;
        });
    }

    @Override
    public void close() {
        if (!id.isOpen()) {
            return;
        }
        handler = null;
        onClose.accept(this);
        if (queuePair != null) {
            queuePair.retire();
            disconnect();
            Cleanup.free("a queue pair", id::destroyQP);
        }
        Cleanup.free("an RDMA-CM id", id::destroyId);
    }
}
