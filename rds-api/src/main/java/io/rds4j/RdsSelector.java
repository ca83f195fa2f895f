package io.rds4j;

import java.io.IOException;
import java.time.Duration;
import java.util.Set;

/**
 * Waits on many sockets of one node. It is level-triggered, and a select costs time in proportion to the ready sockets
 * only. One thread selects at a time; any thread may call the other methods.
 */
public interface RdsSelector extends AutoCloseable {
    /** What a socket can be ready for. */
    enum Interest {
        /** A datagram or a notification waits. Only {@link RdsSocket#recvmsg} takes notifications. */
        READ,
        /** Room may have come free for a send that was refused, or none was refused. It is a hint to try, not a reservation. */
        WRITE
    }

    /** Receives ready sockets, on the selecting thread. It may use the selector's other methods. */
    @FunctionalInterface
    interface Handler {
        /** Handles one socket. The set cannot be changed. */
        void onReady(RdsSocket socket, Set<Interest> ready) throws IOException;
    }

    /**
     * Watches a socket, or replaces its interests. Closing the socket ends the watch.
     *
     * @throws IllegalArgumentException if the socket is another node's
     * @throws RdsClosedException if the socket or the selector is closed
     */
    void register(RdsSocket socket, Interest... interests) throws RdsClosedException;

    /** Stops watching a socket, if it is watched. */
    void unregister(RdsSocket socket);

    /**
     * Waits until a socket is ready, the timeout passes or {@link #wakeup} is called. Then it hands each ready socket
     * to the handler once. A timeout of zero does not wait.
     *
     * @return the number of sockets handled, perhaps 0
     * @throws RdsClosedException if the selector or its node is or becomes closed
     * @throws RdsInterruptedException if the thread is interrupted while it waits
     * @throws IllegalStateException if another select is in progress
     * @throws IOException what the handler throws; no readiness is lost
     */
    int select(Duration timeout, Handler handler) throws IOException;

    /** Makes the current select, or else the next, return at once. */
    void wakeup();

    /** Ends every watch and fails a waiting select. The sockets stay open. */
    @Override
    void close();
}
