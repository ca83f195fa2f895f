package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.chunk.RemoteMemory;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.support.BufferPool;
import io.rds4j.rpc.support.Outcome;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One call's RDMA, and the memory that its pooled arguments are fetched into. */
final class CallMemory implements RemoteMemory {
    private final BufferPool pool;
    private final Inbound inbound;

    /** Once a transfer has failed, the buffers that it may yet touch. */
    private @Nullable List<ByteBuffer> withheld;

    CallMemory(BufferPool pool, Inbound inbound) {
        this.pool = pool;
        this.inbound = inbound;
    }

    @Override
    public ByteBuffer allocate(int length) throws IOException {
        if (withheld != null) {
            throw new IOException("an earlier transfer of the call failed");
        }
        return pool.take(length);
    }

    @Override
    public void free(ByteBuffer buffer) {
        if (withheld == null) {
            pool.release(buffer);
        } else {
            withheld.add(buffer);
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
        Outcome<Boolean> settled = new Outcome<>();
        inbound.whenSettled(() -> settled.set(true));
        settled.await(Deadlines.FOREVER);
    }

    private void transfer(List<Transfer> transfers, boolean read) throws IOException {
        try {
            inbound.transfer(transfers, read);
        } catch (IOException | RuntimeException failure) {
            if (withheld == null) {
                withheld = new ArrayList<>();
            }
            throw failure;
        }
    }

    /** Returns whether a transfer has failed, which is the client's doing and not the handler's. */
    boolean hasFailed() {
        return withheld != null;
    }

    /** Returns the buffers of an ended call that {@linkplain #hasFailed failed}, once nothing can touch them. */
    void freeWhenSettled(Runnable then) {
        inbound.whenSettled(() -> {
            Objects.requireNonNull(withheld).forEach(pool::release);
            then.run();
        });
    }
}
