package io.rds4j.rpc.server;

import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.rpc.support.BorrowedBuffers;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * One reply's wait for direct memory. That may be held by calls which in turn wait for this reply's slot, at this server or at a peer
 * in the same plight. So the JVM's clients hold back meanwhile, and the server sends its waiting calls back.
 */
final class DirectMemoryWait implements AutoCloseable {
    /** How long it lasts when no call will free any. */
    private static final long SHORTAGE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final int RETRIES_PER_SENDING_BACK = 10;

    private final CallDispatcher dispatcher;
    private final long heldBytes;
    private long deadline;
    private int retries;

    /** {@code heldBytes} is the direct memory of the call's own arguments. */
    DirectMemoryWait(CallDispatcher dispatcher, long heldBytes) {
        this.dispatcher = dispatcher;
        this.heldBytes = heldBytes;
        deadline = dispatcher.scheduler.now() + Math.max(SHORTAGE_NANOS, dispatcher.transferNanos);
        BorrowedBuffers.countWaitingReplies(1, heldBytes);
    }

    boolean mayGoOn(long neededBytes) {
        long now = dispatcher.scheduler.now();
        if (BorrowedBuffers.isAllHeldByWaitingReplies() && deadline - now > SHORTAGE_NANOS) {
            deadline = now + SHORTAGE_NANOS;
            DirectMemory.onDiscarded();
        }
        return deadline - now > 0 && neededBytes < DirectMemory.limit() && dispatcher.scheduler.hasThreads();
    }

    void pause() {
        if (++retries % RETRIES_PER_SENDING_BACK == 0) {
            dispatcher.handlers.calls().forEach(ServerCall::sendBackIfWaiting);
        }
        LockSupport.parkNanos(RETRY_NANOS);
    }

    @Override
    public void close() {
        BorrowedBuffers.countWaitingReplies(-1, heldBytes);
    }
}
