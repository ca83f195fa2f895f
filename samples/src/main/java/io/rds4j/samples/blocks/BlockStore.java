package io.rds4j.samples.blocks;

import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.SendStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Serves the files of one directory, to anyone who can reach its socket. One thread runs it. */
public final class BlockStore {
    static final int MAX_TRANSFERS = 64;

    /** A client that is silent for this long loses its transfer. */
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(5);

    private static final String STOPPING = "it is stopping";

    private final RdsSocket socket;
    private final Path directory;
    private final Map<RdsAddress, StoreTransfer> transfers = new HashMap<>();
    private volatile long deadlineNanos;
    private volatile boolean stopping;

    public BlockStore(RdsSocket socket, Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            throw new IOException(directory + " is not a directory");
        }
        this.socket = socket;
        this.directory = directory;
    }

    /**
     * Serves until it is stopped or the socket is closed, and then removes unfinished uploads.
     *
     * @return the number of transfers that it gave up at the end
     */
    public int run() throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(BlockMessage.MAX_BYTES);
        IncomingMessage request = new IncomingMessage(bytes);
        try {
            while (true) {
                Duration left = timeLeft();
                boolean ending = left != null && (transfers.isEmpty() || left.isZero());
                Duration wait = ending ? Duration.ZERO : left != null || transfers.isEmpty() ? left : IDLE_TIMEOUT;
                bytes.clear();
                boolean received = receive(request.timeout(wait));
                if (received && !request.source().equals(socket.localAddress())) {
                    answer(request.source(), bytes.flip());
                }
                if (ending && (!received || Duration.ZERO.equals(left))) {
                    return giveUp();
                }
                expire();
            }
        } catch (RdsClosedException stopped) {
            return transfers.size();
        } finally {
            for (RdsAddress client : List.copyOf(transfers.keySet())) {
                end(client);
            }
        }
    }

    /** Refuses new transfers, and lets those that are open go on for a time. Any thread may call it. */
    public void stop(Duration linger) {
        deadlineNanos = System.nanoTime() + linger.toNanos();
        stopping = true;
        try {
            socket.trySend(ByteBuffer.allocate(0), socket.localAddress()); // It wakes the store's thread.
        } catch (RdsException closed) {
            // Then the store has ended.
        }
    }

    private @Nullable Duration timeLeft() {
        return stopping ? Duration.ofNanos(Math.max(0, deadlineNanos - System.nanoTime())) : null;
    }

    private boolean receive(IncomingMessage request) throws RdsException {
        try {
            return socket.recvmsg(request);
        } catch (RdsTimeoutException quiet) {
            return false;
        }
    }

    private int giveUp() throws RdsException {
        for (RdsAddress client : transfers.keySet()) {
            socket.trySend(BlockMessage.error(STOPPING).toBytes(), client);
        }
        return transfers.size();
    }

    private void answer(RdsAddress client, ByteBuffer bytes) throws IOException {
        OutgoingMessage answer;
        boolean done = true;
        try {
            BlockMessage request = BlockMessage.parse(bytes);
            if (request.kind() == BlockMessage.Kind.ERROR) {
                end(client);
                return;
            }
            StoreTransfer transfer = advance(client, request);
            transfer.lastRequestNanos = System.nanoTime();
            answer = transfer.next();
            done = transfer.isDone();
        } catch (IOException | InvalidPathException failure) {
            answer = new OutgoingMessage(
                    BlockMessage.error(String.valueOf(failure.getMessage())).toBytes());
        }
        // It never waits, so a client that does not read holds up nobody else.
        if (socket.sendmsg(answer.to(client).timeout(Duration.ZERO)) != SendStatus.QUEUED || done) {
            end(client);
        }
    }

    private StoreTransfer advance(RdsAddress client, BlockMessage request) throws IOException {
        if (request.kind() == BlockMessage.Kind.GET || request.kind() == BlockMessage.Kind.PUT) {
            end(client);
            if (stopping) {
                throw new IOException(STOPPING);
            }
            if (transfers.size() == MAX_TRANSFERS) {
                throw new IOException("the store is busy with " + MAX_TRANSFERS + " transfers");
            }
            StoreTransfer begun = new StoreTransfer(socket, directory, request);
            transfers.put(client, begun);
            return begun;
        }
        StoreTransfer transfer = transfers.get(client);
        if (transfer == null || request.kind() != BlockMessage.Kind.NEXT) {
            throw new IOException("no transfer is in progress; the store may have restarted");
        }
        transfer.closeWindow(request.checksum());
        return transfer;
    }

    private void expire() throws IOException {
        for (Map.Entry<RdsAddress, StoreTransfer> entry : List.copyOf(transfers.entrySet())) {
            if (System.nanoTime() - entry.getValue().lastRequestNanos >= IDLE_TIMEOUT.toNanos()) {
                end(entry.getKey());
            }
        }
    }

    private void end(RdsAddress client) throws IOException {
        StoreTransfer transfer = transfers.remove(client);
        if (transfer != null) {
            transfer.close();
        }
    }
}
