package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.marshal.RemoteMemory;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.support.ResultLatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** One call's RDMA, and the memory that its pooled arguments are fetched into. */
final class CallMemory implements RemoteMemory {
    private final ReplyChannel channel;

    private final BorrowedBuffers buffers = new BorrowedBuffers();

    private boolean failed;

    CallMemory(ReplyChannel channel) {
        this.channel = channel;
    }

    /** Falls back to the heap when direct memory is short, so that a wait for it never holds a handler slot. */
    @Override
    public ByteBuffer allocatePooled(int length) throws IOException {
        if (failed) {
            throw new IOException("an earlier transfer of the call failed");
        }
        ByteBuffer pooled = buffers.tryTake(length);
        return pooled == null ? ByteBuffer.allocate(length) : pooled;
    }

    /** A failed transfer may still write to the buffers, so they then stay until {@link #freeWhenSettled}. */
    @Override
    public void freePooled() {
        if (!failed) {
            buffers.releaseAll();
        }
    }

    @Override
    public void read(List<Transfer> transfers) throws IOException {
        transfer(transfers, true);
    }

    @Override
    public void write(List<Transfer> transfers) throws IOException {
        transfer(transfers, false);
    }

    @Override
    public void awaitSettled() {
        ResultLatch<Boolean> settled = new ResultLatch<>();
        channel.whenSettled(() -> settled.set(true));
        settled.await(Deadlines.FOREVER);
    }

    private void transfer(List<Transfer> transfers, boolean read) throws IOException {
        try {
            channel.transfer(transfers, read);
        } catch (IOException | RuntimeException | Error failure) {
            failed = true;
            throw failure;
        }
    }

    /** Returns whether a transfer has failed. That is blamed on the client, and not on the handler. */
    boolean hasFailed() {
        return failed;
    }

    /** Frees the buffers of an ended call that {@linkplain #hasFailed failed}, once no transfer can touch them. */
    void freeWhenSettled(Runnable then) {
        channel.whenSettled(() -> {
            buffers.releaseAll();
            then.run();
        });
    }
}
