package io.rds4j.core.receive;

import io.rds4j.DatagramView;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.core.buffer.Chunk;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One datagram in an inbox's chunk. An instance is never reused, no buffer of the chunk leaves it, and only one thread can read
 * it. So nothing can be read through it once its chunk holds other datagrams.
 */
public final class BorrowedDatagram implements DatagramView {
    final Chunk chunk;
    private final int at;
    private final int length;
    private final RdsAddress source;
    private final @Nullable RdmaCookie cookie;
    private @Nullable Thread reader = Thread.currentThread();

    BorrowedDatagram(Chunk chunk, int at, int length, RdsAddress source, @Nullable RdmaCookie cookie) {
        this.chunk = chunk;
        this.at = at;
        this.length = length;
        this.source = source;
        this.cookie = cookie;
    }

    void revoke() {
        reader = null;
    }

    @Override
    public RdsAddress source() {
        return source;
    }

    @Override
    public Optional<RdmaCookie> cookie() {
        return Optional.ofNullable(cookie);
    }

    @Override
    public int length() {
        return length;
    }

    @Override
    public byte get(int index) {
        return chunk.bytes.get(locate(index, Byte.BYTES));
    }

    @Override
    public short getShort(int index) {
        return chunk.bytes.getShort(locate(index, Short.BYTES));
    }

    @Override
    public int getInt(int index) {
        return chunk.bytes.getInt(locate(index, Integer.BYTES));
    }

    @Override
    public long getLong(int index) {
        return chunk.bytes.getLong(locate(index, Long.BYTES));
    }

    @Override
    public void get(int index, byte[] into, int offset, int count) {
        chunk.bytes.get(locate(index, count), into, offset, count);
    }

    @Override
    public void get(int index, ByteBuffer into, int count) {
        copy(index, into, into.position(), count);
        into.position(into.position() + count);
    }

    /** Copies part of it to an index of a buffer. */
    public void copy(int index, ByteBuffer into, int to, int count) {
        into.put(to, chunk.bytes, locate(index, count), count);
    }

    @Override
    public String toString() {
        return length + " bytes from " + source;
    }

    private int locate(int index, int count) {
        if (!Thread.currentThread().equals(reader)) {
            throw new IllegalStateException("a datagram's view works only on its handler's thread, until that returns");
        }
        return at + Objects.checkFromIndexSize(index, count, length);
    }
}
