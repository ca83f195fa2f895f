package io.rds4j.rpc.client;

import io.rds4j.rpc.support.BufferPool;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/** The direct memory that a client's calls borrow for their chunks. It is lent under the lock, and freed without it. */
final class Staging {
    /** The call must wait until others have ended. */
    static final class Exhausted extends IOException {
        private static final long serialVersionUID = 1;
    }

    private final BufferPool pool = new BufferPool();
    private final AtomicLong freeBytes;

    Staging(int maxMessageBytes) {
        freeBytes = new AtomicLong(BufferPool.budgetFor(maxMessageBytes));
    }

    /** What one lane's calls hold. It is limited, since those to a dead server keep it until their deadlines. */
    final class Share {
        private final AtomicLong heldBytes = new AtomicLong();

        /** Lends to a call that already holds some bytes. A lane's only call may pass the share, so that any call fits. */
        ByteBuffer allocate(int length, long ownBytes) throws IOException {
            long held = heldBytes.get();
            if (!BufferPool.mayLend(length, held == ownBytes ? 0 : held, freeBytes.get())) {
                throw new Exhausted();
            }
            ByteBuffer buffer = pool.take(length);
            count(buffer.capacity());
            return buffer;
        }

        void free(ByteBuffer buffer) {
            pool.release(buffer);
            count(-buffer.capacity());
        }

        private void count(int bytes) {
            heldBytes.addAndGet(bytes);
            freeBytes.addAndGet(-bytes);
        }
    }
}
