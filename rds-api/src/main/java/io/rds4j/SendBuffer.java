package io.rds4j;

import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;

/**
 * A datagram that is written in place, in the node's memory. See {@link RdsSocket#claim}. Each {@code put} appends, and
 * the datagram is what has been appended. Numbers are big-endian. A {@code put} past the capacity throws {@link
 * BufferOverflowException} and writes nothing.
 *
 * <p>It works only on the thread that claimed it, until it is committed or closed. Otherwise each method that writes or
 * commits throws {@link IllegalStateException}.
 */
public interface SendBuffer extends AutoCloseable {
    /** Returns how many bytes have been appended. */
    int length();

    /** Returns how many more bytes fit. */
    int remaining();

    /** Appends one byte. */
    SendBuffer put(byte value);

    /** Appends two bytes. */
    SendBuffer putShort(short value);

    /** Appends four bytes. */
    SendBuffer putInt(int value);

    /** Appends eight bytes. */
    SendBuffer putLong(long value);

    /** Appends part of an array. */
    SendBuffer put(byte[] source, int offset, int length);

    /** Appends a buffer's remaining bytes, and moves its position to its limit. */
    SendBuffer put(ByteBuffer source);

    /** Appends part of a received datagram. */
    SendBuffer put(DatagramView source, int index, int length);

    /**
     * Overwrites four bytes, such as a length that was not known at first.
     *
     * @throws IndexOutOfBoundsException unless all four have been appended
     */
    SendBuffer setInt(int index, int value);

    /**
     * Queues the datagram as {@link RdsSocket#send} does, with the same waits and errors. It takes its place in the order
     * now. If nothing was queued, the buffer is as it was, and may be committed again.
     */
    void commit(RdsAddress destination) throws RdsException;

    /** Queues the datagram if there is room now. It never waits. After a refusal it may be committed again. */
    SendStatus tryCommit(RdsAddress destination) throws RdsException;

    /** Aborts the datagram and returns its memory. It does nothing after a commit or a close, or on another thread. */
    @Override
    void close();
}
