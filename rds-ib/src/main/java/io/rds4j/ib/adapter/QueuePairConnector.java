package io.rds4j.ib.adapter;

import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.DeviceContext;
import java.io.IOException;
import java.net.InetAddress;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The RDMA-CM steps for a queue pair that carries no RDS link. The subclass creates the queue pair. The steps advance inside
 * {@link DeviceContext#dispatch}. Not thread-safe.
 */
public abstract class QueuePairConnector implements CmEndpoint.Handler {
    private @Nullable CmEndpoint dialled;
    private byte[] requestData = new byte[0];
    private boolean accepted;
    private int endsEstablished;
    private @Nullable IOException failure;

    /** Creates an endpoint's queue pair, just before its request is sent or accepted. */
    protected abstract void createQueuePair(CmEndpoint endpoint) throws IOException;

    /** Resolves the route to a peer, and then sends a request with this private data. */
    protected final void dial(
            DeviceContext device, InetAddress remote, int port, int udpPort, int typeOfService, byte[] privateData)
            throws IOException {
        requestData = privateData;
        dialled = device.connectionManager().resolve(remote, port, udpPort, typeOfService, this);
    }

    /** Accepts the first request whose private data starts with a token, and rejects all others. */
    protected final void acceptOne(CmService.Listener listener, byte[] token) throws IOException {
        listener.listen((request, privateData) -> {
            if (accepted || !MessageDigest.isEqual(token, Arrays.copyOf(privateData, token.length))) {
                request.reject(new byte[0]);
                request.close();
                return;
            }
            try {
                createQueuePair(request);
                request.accept(new byte[0], this);
                accepted = true;
            } catch (IOException cause) {
                onFailed(cause);
            }
        });
    }

    @Override
    public void onResolved() {
        try {
            CmEndpoint resolved = Objects.requireNonNull(dialled);
            createQueuePair(resolved);
            resolved.connect(requestData);
        } catch (IOException cause) {
            onFailed(cause);
        }
    }

    @Override
    public void onEstablished(byte[] privateData) {
        endsEstablished++;
    }

    @Override
    public void onFailed(IOException cause) {
        failure = cause;
    }

    /** Returns how many of its endpoints are connected, which reaches 2 if it has dialled itself. */
    protected final int endsEstablished() {
        return endsEstablished;
    }

    /** Throws what {@link #onFailed} was last given, if anything. */
    protected final void checkNotFailed() throws IOException {
        if (failure != null) {
            throw failure;
        }
    }

    /** Closes the dialled endpoint, if it is open. */
    protected final void closeDialled() {
        if (dialled != null) {
            dialled.close();
            dialled = null;
        }
    }
}
