package io.rds4j.ib.soft;

import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.soft.cm.CmAgent;
import io.rds4j.ib.soft.cm.CmConnection;
import io.rds4j.ib.soft.engine.UdpDestination;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A port of the connection manager. */
final class SoftListener implements CmService.Listener, CmAgent.Listener {
    /** The most requests that are neither connected nor ended. */
    static final int BACKLOG = 1024;

    private final SoftContext context;
    private final int port;

    /** Requests that its user has not seen yet, and so cannot close. */
    private final Set<SoftEndpoint> unseen = new LinkedHashSet<>();

    private @Nullable BiConsumer<CmEndpoint, byte[]> onRequest;
    private int unsettled;

    SoftListener(SoftContext context, int port) throws IOException {
        this.context = context;
        this.port = context.agent.bind(this, port);
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void listen(BiConsumer<CmEndpoint, byte[]> callback) {
        synchronized (context.engine) {
            onRequest = callback;
        }
    }

    @Override
    public boolean isListening() {
        return onRequest != null;
    }

    @Override
    public boolean isFull() {
        return unsettled >= BACKLOG || unseen.size() >= BACKLOG;
    }

    @Override
    public void onRequest(UdpDestination peer, CmMessage request, byte[] privateData) throws IOException {
        SoftEndpoint endpoint = new SoftEndpoint(context, peer, () -> unsettled--);
        CmConnection connection = endpoint.newConnection();
        unsettled++;
        unseen.add(endpoint);
        connection.onRequest(request);
        context.raise(() -> offer(endpoint, privateData));
    }

    private void offer(SoftEndpoint endpoint, byte[] privateData) {
        BiConsumer<CmEndpoint, byte[]> callback;
        synchronized (context.engine) {
            if (!unseen.remove(endpoint) || endpoint.hasEnded()) {
                endpoint.close();
                return;
            }
            context.objects.add(endpoint);
            callback = Objects.requireNonNull(onRequest);
        }
        callback.accept(endpoint, privateData);
    }

    @Override
    public void close() {
        synchronized (context.engine) {
            if (context.objects.remove(this)) {
                context.agent.unbind(port);
                unseen.forEach(SoftEndpoint::close);
                unseen.clear();
            }
        }
    }
}
