package io.rds4j.rpc.client;

import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.core.buffer.FairShare;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.support.MemoryLimits;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/** The direct memory that a client's calls borrow for their chunks. It is allocated under the lock, and may be freed without it. */
final class StagingMemory {
    /** There is no memory for the call now. */
    static final class Exhausted extends IOException {
        private static final long serialVersionUID = 1;

        /** Whether other calls hold memory, which they free when they end. */
        final boolean heldByCalls;

        Exhausted(long bytes, boolean heldByCalls) {
            super("there is no room for its " + bytes + " bytes of chunks in the JVM's " + DirectMemory.limit()
                    + " bytes of direct memory; raise -XX:MaxDirectMemorySize");
            this.heldByCalls = heldByCalls;
        }
    }

    /** Half of the budget, so that the arguments fit too. */
    private final int largestOffer;

    private final long budgetBytes;
    private final AtomicLong lentBytes = new AtomicLong();

    StagingMemory(int maxMessageBytes) {
        budgetBytes = MemoryLimits.forClient(maxMessageBytes);
        largestOffer = (int) Math.min(maxMessageBytes, budgetBytes / 2);
    }

    /**
     * The memory that one queue's calls hold. It is limited, since calls to a dead server keep theirs until their
     * deadlines.
     */
    final class Share {
        private final AtomicLong heldBytes = new AtomicLong();

        int largestOffer() {
            return largestOffer;
        }

        /**
         * Lends a buffer to a call. So that any call fits, a queue's only call may exceed the share, and a client's only
         * call may exceed the budget.
         */
        ByteBuffer allocate(int length, BorrowedBuffers own) throws Exhausted {
            long ownBytes = own.bytes();
            long held = heldBytes.get();
            long lent = lentBytes.get();
            if (lent > ownBytes && !FairShare.allows(held == ownBytes ? 0 : held, length, budgetBytes - lent)) {
                throw new Exhausted(ownBytes + length, true);
            }
            ByteBuffer buffer = own.tryTake(length);
            if (buffer == null) {
                throw new Exhausted(ownBytes + length, BorrowedBuffers.bytesOfAllCalls() > ownBytes);
            }
            count(buffer.capacity());
            return buffer;
        }

        void freeAll(BorrowedBuffers own) {
            long bytes = own.bytes();
            own.releaseAll();
            count(-bytes);
        }

        private void count(long bytes) {
            heldBytes.addAndGet(bytes);
            lentBytes.addAndGet(bytes);
        }
    }
}
