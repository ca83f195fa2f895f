package io.rds4j.ib.soft;

import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.soft.cm.CmAgent;
import io.rds4j.ib.soft.cm.CmConnection;
import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.UdpDestination;
import io.rds4j.ib.soft.queue.ReliableQueuePair;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins a user, a {@link CmConnection} and a queue pair. */
final class SoftEndpoint implements CmEndpoint, CmConnection.Owner, ReliableQueuePair.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(SoftEndpoint.class);

    private final SoftContext context;
    private final DeviceEngine engine;
    private final UdpDestination peer;
    private @Nullable Runnable onSettled;
    private @Nullable Handler handler;
    private @Nullable CmConnection connection;
    private @Nullable ReliableQueuePair queuePair;

    /** Kept because the request may have to be sent again with a lower MTU. */
    private @Nullable IpCmHeader requestHeader;

    private int port;
    private int typeOfService;
    private int mtu;
    private boolean closed;

    /** The callback runs once, when the endpoint is connected, has failed or is closed. */
    SoftEndpoint(SoftContext context, UdpDestination peer, @Nullable Runnable onSettled) {
        this.context = context;
        this.peer = peer;
        this.onSettled = onSettled;
        engine = context.engine;
    }

    static SoftEndpoint resolve(
            SoftContext context, UdpDestination peer, int port, int typeOfService, Handler handler) {
        SoftEndpoint endpoint = context.objects.add(new SoftEndpoint(context, peer, null));
        endpoint.handler = handler;
        endpoint.port = port;
        endpoint.typeOfService = typeOfService;
        try {
            endpoint.mtu = context.engine.mtus.towards(peer.address());
            endpoint.notifyHandler(Handler::onResolved);
        } catch (IOException failure) {
            context.engine.watch.onFailure(failure);
            endpoint.onEnded(new IOException(
                    "no route to " + peer.address().getHostAddress() + ": " + failure.getMessage(), failure));
        }
        return endpoint;
    }

    CmConnection newConnection() throws IOException {
        connection = new CmConnection(engine, context.agent, peer, this);
        return connection;
    }

    boolean hasEnded() {
        return connection != null && !connection.isLive();
    }

    @Override
    public InetAddress remoteAddress() {
        return peer.address();
    }

    @Override
    public QueuePair createQueuePair(
            ProtectionDomain domain, CompletionQueue completions, int sendDepth, int receiveDepth) throws IOException {
        synchronized (engine) {
            if (closed || queuePair != null) {
                throw new IOException("the endpoint is closed, or has its queue pair");
            }
            queuePair =
                    new ReliableQueuePair(context, context.config(domain, completions, sendDepth, receiveDepth), this);
            return queuePair;
        }
    }

    @Override
    public void connect(byte[] privateData) throws IOException {
        synchronized (engine) {
            engine.clock.tick();
            if (mtu == 0 || connection != null) {
                throw new IOException("the endpoint is not resolved, or has asked already");
            }
            checkLength(privateData, IpCmHeader.MAX_USER_BYTES);
            CmAgent agent = context.agent;
            requestHeader = new IpCmHeader(agent.freePort(), agent.localAddress(), peer.address(), privateData.clone());
            sendRequest();
        }
    }

    private void sendRequest() throws IOException {
        int number = requireQueuePair().number();
        newConnection().sendRequest(number, port, Objects.requireNonNull(requestHeader), mtu, typeOfService);
    }

    @Override
    public void accept(byte[] privateData, Handler newHandler) throws IOException {
        synchronized (engine) {
            engine.clock.tick();
            if (connection == null) {
                throw new IOException("the endpoint is no request");
            }
            checkLength(privateData, CmField.REP_PRIVATE_DATA.byteCount());
            connection.accept(requireQueuePair().number(), privateData);
            handler = newHandler;
        }
    }

    @Override
    public void reject(byte[] privateData) {
        synchronized (engine) {
            engine.clock.tick();
            if (connection != null) {
                connection.reject(privateData);
            }
        }
    }

    private ReliableQueuePair requireQueuePair() throws IOException {
        if (closed || queuePair == null) {
            throw new IOException("the endpoint is closed, or has no queue pair");
        }
        return queuePair;
    }

    private static void checkLength(byte[] privateData, int limit) throws IOException {
        if (privateData.length > limit) {
            throw new IOException("there is room for " + limit + " bytes of private data, not " + privateData.length);
        }
    }

    @Override
    public void onAgreed(ConnectionParameters parameters) {
        Objects.requireNonNull(queuePair).connect(parameters);
    }

    @Override
    public void onEstablished(byte[] privateData) {
        settle();
        notifyHandler(user -> user.onEstablished(privateData));
    }

    @Override
    public void onMtuRefused(int lower) {
        mtu = lower;
        try {
            sendRequest();
        } catch (IOException failure) {
            onEnded(failure);
        }
    }

    @Override
    public void onEnded(@Nullable IOException cause) {
        settle();
        // Notified first, so that the user gets the cause before the flushed requests.
        notifyHandler(cause == null ? Handler::onDisconnected : user -> user.onFailed(cause));
        if (queuePair != null) {
            queuePair.fail();
        }
    }

    @Override
    public void onFirstPacket() {
        Objects.requireNonNull(connection).onConfirmed();
    }

    /** A connection cannot change its MTU, so it ends, and the next has a lower one. */
    @Override
    public void onPacketTooLong(int refused) {
        if (!hasEnded()) {
            engine.mtus.limit(peer.address(), refused / 2);
            String reason = "the route to " + peer.address().getHostAddress() + " does not carry an MTU of " + refused;
            LOG.info("Ending an RDMA connection, so that the next uses smaller packets: {}", reason);
            Objects.requireNonNull(connection).abort(new IOException(reason));
        }
    }

    private void settle() {
        if (onSettled != null) {
            onSettled.run();
            onSettled = null;
        }
    }

    private void notifyHandler(Consumer<Handler> event) {
        Handler user = handler;
        if (user != null) {
            context.raise(() -> {
                if (!closed) {
                    event.accept(user);
                }
            });
        }
    }

    @Override
    public void close() {
        synchronized (engine) {
            if (closed) {
                return;
            }
            closed = true;
            engine.clock.tick();
            context.objects.remove(this);
            settle();
            if (queuePair != null) {
                queuePair.destroy();
            }
            if (connection != null) {
                connection.close();
            }
            // The connection stays for a while to answer late messages, and must not keep these objects reachable.
            queuePair = null;
            handler = null;
        }
    }
}
