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
    /** There is no memory for the call now. It is thrown at each retry, so it has no stack trace. */
    static final class Exhausted extends IOException {
        private static final long serialVersionUID = 1;

        /** Whether other calls hold memory, which they free when they end. */
        final boolean heldByCalls;

        Exhausted(boolean heldByCalls) {
            super("there is no room for its chunks in the JVM's " + DirectMemory.limit()
                    + " bytes of direct memory; raise -XX:MaxDirectMemorySize");
            this.heldByCalls = heldByCalls;
        }

        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    }

    /** Half of the budget, so that the arguments fit too. */
    final int largestOffer;

    private final long budgetBytes;
    private final AtomicLong lentBytes = new AtomicLong();

    StagingMemory(int maxMessageBytes) {
        budgetBytes = MemoryLimits.forClient(maxMessageBytes);
        largestOffer = (int) Math.min(maxMessageBytes, budgetBytes / 2);
    }

    /** The memory that one queue's calls hold. */
    final class Share {
        private final AtomicLong heldBytes = new AtomicLong();

        boolean isUsed() {
            return heldBytes.get() > 0;
        }

        /**
         * Lends a buffer to a call. A queue's first call may take all that is free, and a client's only call may exceed the budget, so
         * that any call fits. Later ones leave a quarter, for the first calls to other servers.
         */
        ByteBuffer allocate(int length, BorrowedBuffers own) throws Exhausted {
            long ownBytes = own.bytes();
            long held = heldBytes.get();
            long lent = lentBytes.get();
            long free = budgetBytes - lent;
            if (BorrowedBuffers.isReservedForReplies()) {
                throw new Exhausted(true);
            }
            if (lent > ownBytes
                    && !(held == ownBytes
                            ? length <= free
                            : FairShare.allows(held, length, free) && free - length >= budgetBytes / 4)) {
                throw new Exhausted(true);
            }
            ByteBuffer buffer = own.tryTake(length);
            if (buffer == null) {
                throw new Exhausted(BorrowedBuffers.bytesOfAllCalls() > ownBytes);
            }
            count(own.bytes() - ownBytes);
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
