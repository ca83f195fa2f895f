package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.chunk.RemoteMemory;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.support.BufferPool;
import io.rds4j.rpc.support.ResultLatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** One call's RDMA, and the memory that its pooled arguments are fetched into. */
final class CallMemory implements RemoteMemory {
    private final ReplyChannel channel;

    /** Pooled buffers that a failed transfer may yet touch. */
    private final List<ByteBuffer> withheld = new ArrayList<>();

    private boolean failed;

    CallMemory(ReplyChannel channel) {
        this.channel = channel;
    }

    /** The heap serves when direct memory is short, so that no handler's place is held by a wait. */
    @Override
    public ByteBuffer allocate(int length) throws IOException {
        if (failed) {
            throw new IOException("an earlier transfer of the call failed");
        }
        ByteBuffer pooled = BufferPool.tryTake(length, false);
        return pooled == null ? ByteBuffer.allocate(length) : pooled;
    }

    @Override
    public void free(ByteBuffer buffer) {
        if (buffer.isDirect() && failed) {
            withheld.add(buffer);
        } else if (buffer.isDirect()) {
            BufferPool.release(buffer);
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

    /** Returns whether a transfer has failed, which is the client's doing and not the handler's. */
    boolean hasFailed() {
        return failed;
    }

    /** Returns the buffers of an ended call that {@linkplain #hasFailed failed}, once nothing can touch them. */
    void freeWhenSettled(Runnable then) {
        channel.whenSettled(() -> {
            withheld.forEach(BufferPool::release);
            then.run();
        });
    }
}
