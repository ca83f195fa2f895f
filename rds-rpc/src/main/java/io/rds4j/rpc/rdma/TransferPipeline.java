package io.rds4j.rpc.rdma;

import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.core.rdma.Arenas;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.rpc.chunk.Transfer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The READs and WRITEs of one connection, in order. A large direct buffer is registered in place, a part at a time.
 * Anything else, and whatever the device will not pin, is copied through the connection's own blocks.
 */
final class TransferPipeline {
    /** The most requests posted. Where the connection has agreed on fewer READs, the queue pair holds back the rest. */
    static final int DEPTH = 4;

    private static final int BLOCK_BYTES = 64 << 10;

    static final int MEMORY_BYTES = DEPTH * BLOCK_BYTES;

    private static final int MAX_PINNED_BYTES = 1 << 20;

    private static final class Job {
        final List<Transfer> pieces;
        final boolean read;
        final Consumer<Boolean> onEnded;
        int piece;
        int bytesPosted;

        Job(List<Transfer> pieces, boolean read, Consumer<Boolean> onEnded) {
            this.pieces = pieces;
            this.read = read;
            this.onEnded = onEnded;
        }
    }

    /** A posted request. It has a region of its own, or else uses the block at an offset. */
    private record Request(
            Job job, ByteBuffer local, @Nullable MemoryRegion pinned, int blockOffset, boolean last) {}

    private record Blocks(ByteBuffer memory, MemoryRegion region) {}

    private final ProtectionDomain domain;
    private final QueuePair queuePair;
    private final SendList list = new SendList();
    private final ArrayDeque<Job> jobs = new ArrayDeque<>();
    private final ArrayDeque<Request> posted = new ArrayDeque<>();
    private @Nullable Blocks blocks;
    private int nextBlock;

    TransferPipeline(ProtectionDomain domain, QueuePair queuePair) {
        this.domain = domain;
        this.queuePair = queuePair;
    }

    void add(List<Transfer> pieces, boolean read, Consumer<Boolean> onEnded) throws IOException {
        jobs.add(new Job(pieces, read, onEnded));
        flush();
    }

    private void flush() throws IOException {
        while (posted.size() < DEPTH && !jobs.isEmpty()) {
            postNext(jobs.element());
        }
    }

    private void postNext(Job job) throws IOException {
        Transfer piece = job.pieces.get(job.piece);
        int left = piece.local().remaining() - job.bytesPosted;
        long address = piece.remote().offset() + job.bytesPosted;
        ByteBuffer local =
                piece.local().slice(piece.local().position() + job.bytesPosted, Math.min(left, MAX_PINNED_BYTES));
        MemoryRegion pinned = pin(local, job.read);
        MemoryRegion region = pinned;
        int offset = 0;
        if (region == null) {
            local.limit(Math.min(left, BLOCK_BYTES));
            region = blocks().region;
            offset = nextBlock * BLOCK_BYTES;
            nextBlock = (nextBlock + 1) % DEPTH;
            if (!job.read) {
                blocks().memory.put(offset, local, 0, local.limit());
            }
        }
        job.bytesPosted += local.limit();
        if (local.limit() == left) {
            job.piece++;
            job.bytesPosted = 0;
        }
        boolean last = job.piece == job.pieces.size();
        posted.add(new Request(job, local, pinned, offset, last));
        if (last) {
            jobs.remove();
        }
        int handle = piece.remote().handle();
        list.clear();
        if (job.read) {
            list.addRead(VerbsConnection.RDMA_ID, region, offset, local.limit(), address, handle, SendList.SIGNALLED);
        } else {
            list.addWrite(VerbsConnection.RDMA_ID, region, offset, local.limit(), address, handle, SendList.SIGNALLED);
        }
        queuePair.post(list);
    }

    private @Nullable MemoryRegion pin(ByteBuffer local, boolean written) {
        if (!local.isDirect() || local.capacity() < domain.leastBytesWorthRegistering()) {
            return null;
        }
        try {
            Arenas.checkLasting(local);
            return domain.register(local, written ? MemoryRegion.LOCAL_WRITE : 0);
        } catch (IOException copiedInstead) {
            return null;
        }
    }

    private Blocks blocks() throws IOException {
        if (blocks == null) {
            ByteBuffer memory = DirectMemory.allocate(MEMORY_BYTES);
            blocks = new Blocks(memory, domain.register(memory));
        }
        return blocks;
    }

    /** Handles the successful completion of the oldest request. */
    void onCompleted() throws IOException {
        Request request = posted.remove();
        if (request.pinned != null) {
            request.pinned.close();
        } else if (request.job.read) {
            request.local.put(0, Objects.requireNonNull(blocks).memory, request.blockOffset, request.local.limit());
        }
        if (request.last) {
            request.job.onEnded.accept(true);
        }
        flush();
    }

    /** Fails the unfinished jobs. The queue pair must have been destroyed. */
    void close() {
        if (blocks != null) {
            blocks.region.close();
        }
        for (Request request; (request = posted.poll()) != null; ) {
            if (request.pinned != null) {
                request.pinned.close();
            }
            if (request.last) {
                request.job.onEnded.accept(false);
            }
        }
        for (Job job; (job = jobs.poll()) != null; ) {
            job.onEnded.accept(false);
        }
    }
}
