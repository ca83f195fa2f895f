package io.rds4j.core.transport;

import io.rds4j.Counter;
import io.rds4j.RdsException;
import io.rds4j.RegionOption;
import io.rds4j.TransportKind;
import io.rds4j.core.loop.IoLoops;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Carries frames between one local address and its peers. It knows nothing of sequences, acks or reconnects.
 *
 * <p>A transport starts no thread: it gives the node's loops their pollers. Every method runs under the control lock and must
 * not block, unless it says otherwise. A new link belongs to the control loop.
 */
public interface Transport {
    /** Where Linux RDS listens for TCP, and for RDMA over IPv6. */
    int KERNEL_PORT = 16_385;

    int KERNEL_RDMA_IPV4_PORT = 18_634;

    TransportKind kind();

    /** Returns the node port asked for or, if that was 0, the one chosen. */
    int nodePort();

    /** Returns whether it can dial an address at all. If not, the next transport in rank is tried at once. */
    default boolean canReach(InetAddress remote) {
        return true;
    }

    /** Called before any other use. */
    void start(IoLoops loops) throws RdsException;

    /** Begins to accept links. */
    void listen(Acceptor acceptor) throws RdsException;

    /**
     * Begins to dial from the local address. The caller sets the deadline, and closes the link when it passes.
     *
     * @param nodePort a port, or {@link NodeAddress#DEFAULT_NODE_PORT}
     * @throws IOException if it fails at once; the handler then gets no call
     */
    Link connect(InetAddress remote, int nodePort, int typeOfService, LinkHandler handler) throws IOException;

    /**
     * Lets peers use a whole direct buffer through the device, with the rights among the options. Any thread may call
     * it at any time, without the control lock, and it may take long.
     *
     * @return null if the transport has no device, or has none just now
     */
    default @Nullable Registration register(ByteBuffer memory, Set<RegionOption> options) throws IOException {
        return null;
    }

    /** Ends the links still in their handshake that got access to memory by an earlier proof of the secret. */
    default void onSecretDropped() {}

    /** Returns what the transport itself has counted, to be added to the node's counters. It may be called after close. */
    default Map<Counter, Long> counts() {
        return Map.of();
    }

    /** Returns the bytes of its own buffers that are registered with a device. It may be called after close. */
    default long registeredBytes() {
        return 0;
    }

    /** Frees everything. The loops have stopped and every link is closed. It may block for a short, bounded time. */
    void close();
}
