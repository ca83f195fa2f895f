package io.rds4j;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * A received datagram that is read where it lies, in the socket's memory. See {@link RdsSocket#poll}.
 *
 * <p>A view works only on its handler's thread, until the handler returns. Otherwise each method that reads the payload
 * throws {@link IllegalStateException}. A read outside the datagram throws {@link IndexOutOfBoundsException}. Numbers are
 * big-endian.
 */
public interface DatagramView {
    /** Receives datagrams, on the polling thread. It may block, and may use or close the socket. */
    @FunctionalInterface
    interface Handler {
        /** Handles one datagram. */
        void onDatagram(DatagramView datagram) throws IOException;
    }

    /** Returns the sender, which is also where to reply. */
    RdsAddress source();

    /** Returns the cookie that the sender attached, if it did. */
    Optional<RdmaCookie> cookie();

    /** Returns the payload's length in bytes. */
    int length();

    /** Returns the byte at an index. */
    byte get(int index);

    /** Returns the two bytes at an index. */
    short getShort(int index);

    /** Returns the four bytes at an index. */
    int getInt(int index);

    /** Returns the eight bytes at an index. */
    long getLong(int index);

    /** Copies {@code length} bytes from an index into an array. */
    void get(int index, byte[] into, int offset, int length);

    /** Copies {@code length} bytes from an index to a buffer's position, and advances that. */
    void get(int index, ByteBuffer into, int length);
}
