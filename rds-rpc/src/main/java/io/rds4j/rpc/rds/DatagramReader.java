package io.rds4j.rpc.rds;

import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.ChunkLimits;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a socket into one reused buffer, and defines the sizes that clients and servers share. */
final class DatagramReader {
    static final int INLINE_BYTES = 64 << 10;

    /** The most calls that a client has in flight to one server. The header's credits repeat it, and are ignored. */
    static final int WINDOW = 128;

    /** Below this, copying an item costs less than the round trip that would fetch it. */
    private static final int THRESHOLD_BYTES = 32 << 10;

    static final CarrierProfile PROFILE =
            new CarrierProfile(INLINE_BYTES, WINDOW, THRESHOLD_BYTES, ChunkLimits.MAX_CHUNKS);

    private final RdsSocket socket;
    private final ByteBuffer buffer = ByteBuffer.allocate(INLINE_BYTES);
    private final IncomingMessage incoming = new IncomingMessage(buffer);

    DatagramReader(RdsSocket socket) {
        this.socket = socket;
    }

    /**
     * Empties a socket that is about to close, so that it does not warn of lost datagrams. None of them matters: they are
     * notices, replies to ended calls, and calls whose clients will learn that they are lost. Notifications stay for the
     * reader.
     */
    static void discardUnread(RdsSocket socket) {
        try {
            socket.shutdownInput(Duration.ZERO);
            ByteBuffer nowhere = ByteBuffer.allocate(INLINE_BYTES);
            while (socket.tryReceive(nowhere.clear()) != null) {}
        } catch (RdsException closedOrNotOurs) {
            // The close goes on.
        }
    }

    /** Waits for notifications or a datagram. The result lasts until the next receive. */
    IncomingMessage receive(@Nullable Duration timeout) throws RdsException {
        buffer.clear();
        socket.recvmsg(incoming.timeout(timeout));
        return incoming;
    }

    /** Returns a copy of the datagram. A truncated one is returned empty, so that it is dropped as malformed. */
    ByteBuffer payload() {
        return ByteBuffer.wrap(Arrays.copyOf(buffer.array(), incoming.isTruncated() ? 0 : incoming.length()));
    }
}
