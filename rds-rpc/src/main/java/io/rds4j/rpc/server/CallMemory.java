package io.rds4j.rpc.server;

import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.marshal.Blocks;
import io.rds4j.rpc.marshal.LocalMemory;
import io.rds4j.rpc.marshal.RemoteMemory;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.rpc.support.ResultLatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call's RDMA, the memory that its pooled arguments are fetched into, and the copy of its reply's chunks. */
final class CallMemory implements RemoteMemory {
    /** Ends a step of a call that has to wait. The step is taken again later. */
    static final class Suspended extends RuntimeException {
        private static final long serialVersionUID = 1;

        @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack trace, cause or suppressed exceptions.
        static final Suspended INSTANCE = new Suspended();

        private Suspended() {
            super(null, null, false, false);
        }
    }

    /** The JVM has no direct memory for a reply that is to be fetched. */
    static final class NoDirectMemory extends IOException {
        private static final long serialVersionUID = 1;
    }

    private final ServerCall call;
    private final ReplyChannel channel;

    // Each is made when it is first needed.
    private @Nullable BorrowedBuffers pooled;
    private @Nullable BorrowedBuffers staged;
    private List<LocalMemory.Exposure> exposures = List.of();

    private List<Transfer> due = List.of();
    private long stagedBytes;
    private boolean decoding;
    private volatile boolean failed;

    CallMemory(ServerCall call, ReplyChannel channel) {
        this.call = call;
        this.channel = channel;
    }

    /** Falls back to the heap when direct memory is short, so that it never waits and leaves room for the reply. */
    @Override
    public ByteBuffer allocatePooled(int length) {
        pooled = pooled == null ? new BorrowedBuffers() : pooled;
        boolean ample = BorrowedBuffers.bytesOfAllCalls() + length <= DirectMemory.limit() / 4;
        ByteBuffer direct = ample ? pooled.tryTake(length) : null;
        return direct == null ? ByteBuffer.allocate(length) : direct;
    }

    @Override
    public void freePooled() {
        if (pooled != null) {
            pooled.releaseAll();
        }
    }

    long pooledBytes() {
        return pooled == null ? 0 : pooled.bytes();
    }

    void setDecoding(boolean now) {
        decoding = now;
    }

    @Override
    public boolean suspends() {
        return decoding;
    }

    @Override
    public RuntimeException suspend(List<Transfer> transfers) {
        due = transfers;
        return Suspended.INSTANCE;
    }

    boolean hasTransfersDue() {
        return !due.isEmpty();
    }

    /** Starts the transfers that decoding or encoding has asked for. */
    void startTransfers(boolean read, Consumer<@Nullable IOException> onEnded) {
        List<Transfer> transfers = due;
        due = List.of();
        channel.transfer(transfers, read, onEnded);
    }

    @Override
    public void read(List<Transfer> transfers) throws IOException {
        ResultLatch<Optional<IOException>> outcome = new ResultLatch<>();
        HandlerThread.Served waiting = HandlerThread.served();
        channel.transfer(
                transfers, true, failure -> outcome.set(failure == null ? Optional.empty() : Optional.of(failure)));
        Optional<IOException> failure;
        try {
            if (waiting != null) {
                waiting.onBlocked(true);
            }
        } finally {
            failure = Objects.requireNonNull(outcome.await(Deadlines.FOREVER));
            if (waiting != null) {
                waiting.onBlocked(false);
            }
        }
        if (failure.isPresent()) {
            failed = true;
            throw new IOException(failure.get().getMessage(), failure.get());
        }
    }

    /** Returns whether a handler's read has failed. That is blamed on the client, and not on the handler. */
    boolean hasFailed() {
        return failed;
    }

    /** The result is copied, so that the handler's thread need not wait for the client. */
    @Override
    public void write(List<Transfer> transfers) throws IOException {
        reserve(transfers.stream()
                .mapToLong(transfer -> transfer.local().remaining())
                .sum());
        List<Transfer> copies = new ArrayList<>();
        for (Transfer transfer : transfers) {
            int at = 0;
            for (ByteBuffer block : Blocks.copyOf(transfer.local(), this::allocateForWrite)) {
                copies.add(new Transfer(transfer.remote().slice(at, block.limit()), block));
                at += block.limit();
            }
        }
        due = copies;
    }

    private ByteBuffer allocateForWrite(int length) {
        ByteBuffer direct = tryStage(length);
        return direct == null ? ByteBuffer.allocate(length) : direct;
    }

    @Override
    public boolean offersReplies() {
        return channel.offersReplies();
    }

    @Override
    public List<List<Segment>> offer(List<ByteBuffer> parts) throws IOException {
        reserve(parts.stream().mapToLong(ByteBuffer::remaining).sum());
        exposures = new ArrayList<>();
        List<List<Segment>> all = new ArrayList<>();
        for (ByteBuffer part : parts) {
            List<Segment> segments = new ArrayList<>();
            for (ByteBuffer block : Blocks.copyOf(part, this::allocateForOffer)) {
                exposures.add(channel.expose(block));
                segments.addAll(exposures.get(exposures.size() - 1).segments());
            }
            all.add(segments);
        }
        return all;
    }

    private ByteBuffer allocateForOffer(int length) throws NoDirectMemory {
        ByteBuffer direct = tryStage(length);
        if (direct == null) {
            throw new NoDirectMemory();
        }
        return direct;
    }

    private @Nullable ByteBuffer tryStage(int length) {
        staged = staged == null ? new BorrowedBuffers() : staged;
        return staged.tryTake(length);
    }

    private void reserve(long bytes) {
        stagedBytes += bytes;
        call.growReply(stagedBytes);
    }

    boolean hasOffer() {
        return !exposures.isEmpty();
    }

    long stagedBytes() {
        return stagedBytes;
    }

    /** Frees the copy of the reply, which no transfer may be using. It allocates nothing. */
    void freeReply() {
        while (!exposures.isEmpty()) {
            try {
                exposures.remove(exposures.size() - 1).revoker().run();
            } catch (OutOfMemoryError full) {
                // A region revokes access before it allocates, so the handle is already invalid.
            }
        }
        if (staged != null) {
            staged.releaseAll();
        }
        due = List.of();
        stagedBytes = 0;
    }
}
