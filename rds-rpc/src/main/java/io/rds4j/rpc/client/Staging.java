package io.rds4j.rpc.client;

import io.rds4j.rpc.chunk.LocalMemory;
import io.rds4j.rpc.support.BufferPool;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/** The direct memory that a client's calls borrow for their chunks. It is freed without the lock. */
final class Staging implements LocalMemory {
    /** The call must wait until others have ended. */
    static final class Exhausted extends IOException {
        private static final long serialVersionUID = 1;
    }

    private final BufferPool pool = new BufferPool();
    private final AtomicLong borrowedBytes = new AtomicLong();
    private final ClientCarrier carrier;
    private final long limitBytes;

    Staging(ClientCarrier carrier, int maxMessageBytes) {
        this.carrier = carrier;
        limitBytes = BufferPool.budgetFor(maxMessageBytes);
    }

    @Override
    public ByteBuffer allocate(int length) throws IOException {
        if (borrowedBytes.get() + length > limitBytes) {
            throw new Exhausted();
        }
        ByteBuffer buffer = pool.take(length);
        borrowedBytes.addAndGet(buffer.capacity());
        return buffer;
    }

    @Override
    public void free(ByteBuffer buffer) {
        borrowedBytes.addAndGet(-buffer.capacity());
        pool.release(buffer);
    }

    @Override
    public Exposure expose(ByteBuffer buffer, boolean writable) throws IOException {
        return carrier.expose(buffer, writable);
    }
}
