package io.rds4j;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A peer's {@link Region}, for the common operations. They send no datagram, and so do not use up a use-once region; for
 * that, and for scatter lists, fences and masks, see {@link ControlMessage.Operation}. Any thread may use it.
 *
 * <p><b>Buffers.</b> A read or write covers the buffer's remaining bytes, which may be none, and moves its position to the limit
 * when it is queued. The bytes belong to the operation until its call returns or throws, or it completes its future. A failure
 * first puts the position back, so that the call can be made again, unless the caller has moved the position or the limit
 * meanwhile. A failed read may have changed any of the bytes.
 *
 * <p><b>Repeats.</b> A read that is {@linkplain RdmaOutcome#DROPPED dropped} starts again from its first byte, on the next link and
 * ahead of the operations that wait. That goes on until its timeout has passed since the call, or with no timeout up to 100 times.
 * It ends as dropped if the owner closes, restarts or is forgotten. A write or an atomic is never repeated.
 *
 * <p><b>Waiting.</b> The timeout is that of {@link #withTimeout}, or else the socket's send timeout. Each call waits for send
 * capacity, as a send does. A blocking call then waits for the outcome, all within the timeout, and throws {@link RdmaException}
 * unless it is success. A timeout, an interrupt or a close gives the operation up, and throws {@link RdsTimeoutException},
 * {@link RdsInterruptedException} or {@link RdsClosedException}.
 *
 * <p><b>Giving up</b> cancels an operation that has not begun. Of a read over TCP, the rest is discarded as it comes. Any other read
 * or write gets 100 ms more, and is then ended by breaking its link, which drops the other operations in flight there and loses no
 * datagram. If it succeeds in that time after a timeout, so does its call. An atomic that has begun runs on:
 * {@link RdsSocket#drain} waits for it, and {@link RdsSocket#sendSummary} shows it even after a close.
 *
 * <p><b>Futures</b> complete as those of {@link RdsSocket#sendWithReceipt} do, and count against the same limit. They fail with
 * {@link RdmaException} itself, not a wrapper of it, even if the socket closes. Only {@link #withTimeout} gives a future a
 * deadline, at which it fails with {@link RdsTimeoutException}. The send timeout bounds only its wait for capacity and the
 * repeats of a read. Cancelling a future does not stop its operation or free its buffer, but a read is then not repeated.
 *
 * <p><b>Bad operations</b>, and calls on a closed socket, throw as for {@link RdsSocket#sendmsg}, and return no future.
 */
public interface RemoteBuffer {
    /**
     * Returns a handle on the same region whose every operation has a deadline, this long after its call, in place of the socket's
     * send timeout. If it is zero or negative, no operation begins. An asynchronous call then reports every timeout by its future,
     * even that of its wait for capacity.
     */
    RemoteBuffer withTimeout(Duration timeout);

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
