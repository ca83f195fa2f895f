package io.rds4j.core.transport;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.concurrent.WorkQueue;
import java.nio.ByteBuffer;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What RPC needs of a socket beyond its public API. All of it works on a closed socket too. Thread-safe. */
public interface SocketServices {
    /** How a destination's node can be reached. */
    enum Reach {
        /** It is this node, or has a link on which a stale cookie fails only its own operation. */
        UP,
        /** It has a link over a device or the soft adapter, which a stale cookie breaks. */
        UP_ON_RDMA,
        /** It has no link, but is not yet known to be down. */
        LINKING,
        /** It has been reported down, or has never been reached and a dial has failed. */
        DOWN,
        /** It has closed in good order. */
        LEFT,
        /** No node holds the address, and none is being dialled there. */
        NOBODY;

        public boolean isUp() {
            return this == UP || this == UP_ON_RDMA;
        }

        public boolean isDown() {
            return this == DOWN || this == LEFT;
        }
    }

    /** The clock and the queues of a node that has no threads. They run when its owner steps it. */
    record Stepper(LongSupplier clock, Function<Runnable, WorkQueue.Work> timers, Executor tasks, long seed) {}

    /** As {@link RdsSocket#trySend}. With a cork, the caller must soon call {@link Cork#uncork}. */
    SendStatus trySend(ByteBuffer payload, RdsAddress destination, @Nullable Cork cork) throws RdsException;

    /** Takes the control lock. */
    Reach reach(RdsAddress destination);

    /** Returns whether a datagram or an RDMA operation to another node's port has no outcome yet. Takes the control lock. */
    boolean hasPendingTo(RdsAddress destination);

    /**
     * Lends an editor the payloads to a destination whose transmission has never begun, until it returns true. It may change their
     * bytes. It runs under the node's locks.
     *
     * @return whether it returned true
     */
    boolean editUnsent(RdsAddress destination, Predicate<ByteBuffer> editor);

    /** Cancels the RDMA operations to a destination that have not begun, and leaves its datagrams. */
    void cancelOperations(RdsAddress destination);

    /** As {@link RdsSocket#cancelSentTo}. It keeps a closing node from lingering for datagrams that nobody wants. */
    void discardSentTo(RdsAddress destination);

    /** Sets the one action that runs on the node's event thread when a close of the socket or its node begins, or here if one has. */
    void onClosing(Runnable action);

    /** Returns null if the node has threads of its own. */
    @Nullable
    Stepper stepper();

    /** Returns the services of a socket. */
    static SocketServices of(RdsSocket socket) {
        if (socket instanceof Provider provider) {
            return provider.services();
        }
        throw new IllegalArgumentException(
                "RPC needs a node's own sockets, not a " + socket.getClass().getName());
    }

    /** A socket that has them. */
    interface Provider {
        SocketServices services();
    }
}
