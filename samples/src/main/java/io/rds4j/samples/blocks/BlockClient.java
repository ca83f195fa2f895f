package io.rds4j.samples.blocks;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteBuffer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Fetches and stores files. One thread uses it, and it has its socket to itself. */
public final class BlockClient {
    /** How much moves between two reports of progress. */
    private static final int STEP_BYTES = 8 << 20;

    private static final int MAX_TRIES = 10;

    /** Is called with a transfer's progress. */
    public interface Progress {
        void onProgress(long bytes, long size);
    }

    /**
     * A whole file.
     *
     * @param checksum its CRC-32C, as both sides found it
     */
    public record Result(long size, long checksum) {}

    private final RdsSocket socket;
    private final RdsAddress store;
    private final Progress progress;
    private @Nullable RdmaCookie cookie;

    /** Whether the store may have a transfer open for us. */
    private boolean engaged;

    /** Makes a client that gives up when one step takes longer than the timeout. */
    public BlockClient(RdsSocket socket, RdsAddress store, Duration timeout, Progress progress) {
        this.socket = socket;
        this.store = store;
        this.progress = progress;
        socket.setSendTimeout(timeout);
        socket.setReceiveTimeout(timeout);
    }

    /** Fetches a file. The target is replaced only by a whole one. */
    public Result get(String name, Path target) throws IOException {
        try {
            BlockMessage first = ask(new BlockMessage(BlockMessage.Kind.GET, 0, 0, name));
            try (PartFile file = new PartFile(target, first.size())) {
                Result result = move(first, file.channel, first.size(), true);
                file.finish();
                return result;
            }
        } finally {
            abandon();
        }
    }

    /** Stores a file. One that has the name is replaced only by a whole one. */
    public Result put(Path source, String name) throws IOException {
        if (!Files.isRegularFile(source) || !Files.isReadable(source)) {
            throw new IOException(source + " is not a file that can be read");
        }
        try (FileChannel file = FileChannel.open(source)) {
            long size = file.size();
            return move(ask(new BlockMessage(BlockMessage.Kind.PUT, size, 0, name)), file, size, false);
        } finally {
            abandon();
        }
    }

    private Result move(BlockMessage first, FileChannel file, long size, boolean fetching) throws IOException {
        Checksum checksum = new Checksum();
        BlockMessage answer = first;
        long offset = 0;
        while (offset < size && cookie != null) {
            RemoteBuffer window = socket.remote(store, cookie);
            int length = BlockMessage.windowAt(offset, size);
            ByteBuffer local =
                    file.map(fetching ? FileChannel.MapMode.READ_WRITE : FileChannel.MapMode.READ_ONLY, offset, length);
            for (int at = 0; at < length; at += STEP_BYTES) {
                ByteBuffer step = local.slice(at, Math.min(STEP_BYTES, length - at));
                copy(window, at, step, fetching);
                checksum.add(file, step.capacity());
                progress.onProgress(offset + at + step.capacity(), size);
            }
            offset += length;
            answer = ask(new BlockMessage(BlockMessage.Kind.NEXT, size, checksum.value(), ""));
        }
        if (offset < size || answer.kind() != BlockMessage.Kind.DONE || answer.checksum() != checksum.value()) {
            throw new IOException("the store at " + store + " did not confirm the file");
        }
        return new Result(size, checksum.value());
    }

    /** rds4j repeats a read that a broken link interrupted, but never a write. These writes are idempotent, so the client does. */
    private static void copy(RemoteBuffer window, int at, ByteBuffer step, boolean fetching) throws RdsException {
        if (fetching) {
            window.read(at, step.duplicate());
            return;
        }
        for (int tries = 1; ; tries++) {
            try {
                window.write(at, step.duplicate());
                return;
            } catch (RdmaException failure) {
                if (failure.outcome() != RdmaOutcome.DROPPED || tries == MAX_TRIES) {
                    throw failure;
                }
            }
        }
    }

    private BlockMessage ask(BlockMessage request) throws IOException {
        cookie = null;
        engaged = true;
        socket.sendmsg(new OutgoingMessage(request.toBytes()).to(store).with(new ControlMessage.ReceiptRequest(0)));
        ByteBuffer bytes = ByteBuffer.allocate(BlockMessage.MAX_BYTES);
        IncomingMessage incoming = new IncomingMessage(bytes);
        do {
            socket.recvmsg(incoming);
            for (ControlMessage.Incoming control : incoming.controls()) {
                if (control instanceof ControlMessage.RdmaDest dest) {
                    cookie = dest.cookie();
                } else if (control instanceof ControlMessage.Receipt receipt
                        && !receipt.outcome().isSuccess()) {
                    throw new IOException(
                            receipt.outcome() == Delivery.NO_SUCH_PORT
                                    ? "no store has the port of " + store
                                    : "the store at " + store + " went away");
                }
            }
        } while (incoming.isNotification());
        BlockMessage answer = BlockMessage.parse(bytes.flip());
        engaged = answer.kind() == BlockMessage.Kind.WINDOW;
        if (answer.kind() == BlockMessage.Kind.ERROR) {
            throw new IOException("the store says: " + answer.text());
        }
        return answer;
    }

    /** Tells the store to free an open window now, without waiting for its timeout. */
    private void abandon() throws RdsException {
        if (engaged && socket.isOpen()) {
            engaged = false;
            socket.trySend(BlockMessage.error("the client gave up").toBytes(), store);
        }
    }
}
