package io.rds4j.ib.verbs;

import java.io.IOException;
import java.net.InetAddress;

/**
 * One end of a connection. A SEND that finds no receive is repeated without end. Private data may arrive padded with
 * zeros.
 */
public interface CmEndpoint extends VerbsObject {
    InetAddress remoteAddress();

    /**
     * Makes the one queue pair, before {@link #connect} or {@link #accept}. Both its queues complete on one queue. The domain
     * may be of another context on the same device.
     */
    QueuePair createQueuePair(ProtectionDomain domain, CompletionQueue completions, int sendDepth, int receiveDepth)
            throws IOException;

    /** Asks a resolved peer for a connection. */
    void connect(byte[] privateData) throws IOException;

    /** Accepts a request. A receive may complete before {@code onEstablished}, and sends may be posted from then. */
    void accept(byte[] privateData, Handler handler) throws IOException;

    /** Refuses a request, with at most 148 bytes. The endpoint must still be closed. */
    void reject(byte[] privateData);

    /** Disconnects and destroys the queue pair, after which the device touches none of its buffers. */
    @Override
    void close();

    /** Hears an endpoint's events until it is closed. */
    interface Handler {
        void onResolved();

        /** The connection is made. On the side that asked, the private data is the acceptor's. */
        void onEstablished(byte[] privateData);

        /** The peer disconnected. Its last SENDs may still be in the completion queue, and all other requests flush. */
        void onDisconnected();

        /** The attempt or the connection failed. The message is one line for a user. A refusal is a {@link RejectedException}. */
        void onFailed(IOException cause);
    }
}
