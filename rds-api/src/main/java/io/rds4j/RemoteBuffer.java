package io.rds4j;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * A peer's {@link Region}, for the common operations. They send no datagram, and so do not use up a use-once region; for
 * that, and for scatter lists, fences and masks, see {@link ControlMessage.Operation}. Any thread may use it.
 *
 * <p><b>Buffers.</b> A read or write covers the buffer's remaining bytes, and moves its position to the limit when it is
 * queued. The bytes belong to the operation until it has ended.
 *
 * <p><b>Waiting.</b> Each call waits for send capacity, as a send does. A blocking call then waits for the outcome, all
 * within the socket's send timeout, and throws {@link RdmaException} unless it is success. A timeout, an interrupt or a
 * close cancels an operation that has not begun. A read or write that has begun gets 100 ms more, and is then ended by
 * breaking its link, which {@linkplain RdmaOutcome#DROPPED drops} the other operations in flight there and loses no
 * datagram. So the buffer is the caller's again however a blocking call ends. An atomic that has begun runs on:
 * {@link RdsSocket#drain} waits for it, and {@link RdsSocket#sendSummary} shows it even after a close.
 *
 * <p><b>Futures</b> complete as those of {@link RdsSocket#sendWithReceipt} do, and count against the same limit. They fail
 * with {@link RdmaException}. Cancelling one does not stop its operation.
 *
 * <p><b>Bad operations</b> throw as for {@link RdsSocket#sendmsg}.
 */
public interface RemoteBuffer {
    /** Fills a buffer from an offset in the region. */
    void read(long offset, ByteBuffer into) throws RdsException;

    /** Stores a buffer at an offset in the region. */
    void write(long offset, ByteBuffer from) throws RdsException;

    /** Adds to the word at an offset, and returns its old value. */
    long fetchAndAdd(long offset, long addend) throws RdsException;

    /** Replaces the word at an offset if it has the expected value, and returns its old value either way. */
    long compareAndSwap(long offset, long expected, long value) throws RdsException;

    /** Queues a {@link #read}. */
    CompletableFuture<Void> readAsync(long offset, ByteBuffer into) throws RdsException;

    /** Queues a {@link #write}. */
    CompletableFuture<Void> writeAsync(long offset, ByteBuffer from) throws RdsException;

    /** Queues a {@link #fetchAndAdd}. */
    CompletableFuture<Long> fetchAndAddAsync(long offset, long addend) throws RdsException;

    /** Queues a {@link #compareAndSwap}. */
    CompletableFuture<Long> compareAndSwapAsync(long offset, long expected, long value) throws RdsException;
}
