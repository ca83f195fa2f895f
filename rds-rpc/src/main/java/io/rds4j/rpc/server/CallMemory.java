package io.rds4j.rpc.server;

import io.rds4j.rpc.chunk.RemoteMemory;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.support.BufferPool;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Semaphore;

/** One call's RDMA, and the memory that its arguments are fetched into. */
final class CallMemory implements RemoteMemory {
    private static final int UNIT_BYTES = 4096;

    /** The memory that a server's calls share. Thread-safe. */
    static final class Budget {
        private final BufferPool pool = new BufferPool();
        private final Semaphore units;

        Budget(int maxMessageBytes) {
            units = new Semaphore((int) (BufferPool.budgetFor(maxMessageBytes) / UNIT_BYTES), true);
        }
    }

    private final Budget budget;
    private final Inbound inbound;
    private int unitsNeeded;
    private boolean reserved;
    private boolean failed;

    CallMemory(Budget budget, Inbound inbound) {
        this.budget = budget;
        this.inbound = inbound;
    }

    void expect(int messageBytes) {
        unitsNeeded = messageBytes / UNIT_BYTES + 1;
    }

    /** It reserves for the whole call at once, so that no call holds some while it waits for more. */
    @Override
    public ByteBuffer allocate(int length) throws IOException {
        if (!reserved) {
            try {
                budget.units.acquire(unitsNeeded);
            } catch (InterruptedException closing) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the wait for memory was interrupted");
            }
            reserved = true;
        }
        return budget.pool.take(length);
    }

    /** An operation that was given up may yet touch its buffer, so that is left to the collector. */
    @Override
    public void free(ByteBuffer buffer) {
        if (!failed) {
            budget.pool.release(buffer);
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

    private void transfer(List<Transfer> transfers, boolean read) throws IOException {
        try {
            inbound.transfer(transfers, read);
        } catch (IOException failure) {
            failed = true;
            throw failure;
        }
    }

    /** Returns whether a transfer has failed, which is the client's doing and not the handler's. */
    boolean hasFailed() {
        return failed;
    }

    void close() {
        if (reserved) {
            reserved = false;
            budget.units.release(unitsNeeded);
        }
    }
}
