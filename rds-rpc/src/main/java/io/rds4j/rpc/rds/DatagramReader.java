package io.rds4j.rpc.rds;

import io.rds4j.ControlMessage;
import io.rds4j.DatagramView;
import io.rds4j.IncomingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.TransportHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a socket in batches, and defines the sizes that clients and servers share. One thread may use it at a time. */
final class DatagramReader {
    /** The longest call, and the longest reply outside a session. */
    static final int INLINE_BYTES = 64 << 10;

    /** The longest reply in a session. Copying that much costs less than fetching it. */
    static final int SESSION_REPLY_BYTES = 128 << 10;

    /** The most calls that a client has in flight to one server, until they have begun. The header's credits repeat it, and are ignored. */
    static final int WINDOW = 128;

    /** While a session's replies are handled, small calls may fill the window up to this, so that each write serves more of them. */
    static final int WIDE_WINDOW = 512;

    static final int WIDE_WINDOW_BYTES = 1 << 20;

    /** Below this, copying an item costs less than the round trip that would fetch it. */
    private static final int THRESHOLD_BYTES = 32 << 10;

    // A batch is made of polls, until it has so many datagrams or bytes.
    private static final int DATAGRAMS_PER_POLL = 64;
    private static final int BATCH = WIDE_WINDOW / 2;
    private static final int BATCH_BYTES = 256 << 10;

    static final CarrierProfile PROFILE =
            new CarrierProfile(INLINE_BYTES, WINDOW, THRESHOLD_BYTES, ChunkLimits.MAX_CHUNKS);

    record Arrival(RdsAddress source, ByteBuffer payload) {}

    /** The datagrams that have been read and not yet handled. */
    final ArrayDeque<Arrival> arrivals = new ArrayDeque<>(BATCH);

    /** The notifications that have been read. Whoever has handled them empties this. */
    List<ControlMessage.Incoming> notifications = List.of();

    private final RdsSocket socket;
    private final IncomingMessage look = new IncomingMessage().peek(true);
    private final IncomingMessage peek = new IncomingMessage().peek(true).timeout(Duration.ZERO);
    private final IncomingMessage notes = new IncomingMessage().timeout(Duration.ZERO);
    private final DatagramView.Handler keep = this::keep;
    private int batchBytes;

    DatagramReader(RdsSocket socket) {
        this.socket = socket;
    }

    /**
     * Empties a socket that is about to close, so that it does not warn of lost datagrams. None of them matters: they are notices,
     * replies to ended calls, and calls whose clients will learn what became of them. Notifications stay for the reader.
     */
    static void discardUnread(RdsSocket socket) {
        try {
            socket.shutdownInput(Duration.ZERO);
            socket.poll(datagram -> {}, Integer.MAX_VALUE);
        } catch (IOException closed) {
            // The close goes on.
        }
    }

    /** Waits for notifications or datagrams, and reads some. Returns false if the timeout is zero and there are none. */
    boolean read(@Nullable Duration timeout) throws IOException {
        boolean any = await(timeout);
        if (any) {
            take(look);
        }
        return any;
    }

    /** As {@link #read}, but it reads nothing, so another thread may {@link #take} meanwhile. */
    boolean await(@Nullable Duration timeout) throws IOException {
        return socket.recvmsg(look.timeout(timeout));
    }

    /** Reads some of what has arrived, if anything has. */
    void take() throws IOException {
        if (socket.recvmsg(peek)) {
            take(peek);
        }
    }

    private void take(IncomingMessage first) throws IOException {
        if (!first.isNotification()) {
            batchBytes = 0;
            while (socket.poll(keep, DATAGRAMS_PER_POLL) == DATAGRAMS_PER_POLL
                    && arrivals.size() < BATCH
                    && batchBytes < BATCH_BYTES) {}
        } else if (socket.recvmsg(notes)) {
            notifications = notes.controls();
        }
    }

    /** What is too short for an xid, or too long for any message, is dropped. */
    private void keep(DatagramView datagram) {
        batchBytes += datagram.length() + TransportHeader.MIN_BYTES;
        if (datagram.length() >= Integer.BYTES && datagram.length() <= SESSION_REPLY_BYTES) {
            byte[] bytes = new byte[datagram.length()];
            datagram.get(0, bytes, 0, bytes.length);
            arrivals.add(new Arrival(datagram.source(), ByteBuffer.wrap(bytes)));
        }
    }

    /** On a node with no threads, has a step taken whenever the socket is readable, until it is closed. */
    void whenReadable(Runnable step) {
        try {
            socket.onReady(RdsSelector.Interest.READ, () -> {
                step.run();
                whenReadable(step);
            });
        } catch (RdsClosedException closed) {
            // Its owner hears of that by itself.
        }
    }
}
