package io.rds4j.core.socket;

import io.rds4j.DatagramView;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.SendBuffer;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.buffer.ChunkSource;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.receive.BorrowedDatagram;
import io.rds4j.core.wire.Header;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A private chunk, which a send log takes over or copies at the commit. It can only be appended to, so the old bytes of a
 * reused chunk are never sent.
 */
final class ClaimedBuffer implements SendBuffer {
    /** A chunk needs a write to itself. Below this size, that costs more than the copy which it saves. */
    private static final int LEAST_HANDED_OVER_BYTES = 64 << 10;

    private static final Payload<ClaimedBuffer> FORM = new Payload<>() {
        @Override
        public long length(ClaimedBuffer source) {
            return source.length;
        }

        @Override
        public @Nullable Chunk tryHandOver(ClaimedBuffer source, ChunkSource chunks) {
            Chunk filled = source.chunk;
            if (source.length < LEAST_HANDED_OVER_BYTES
                    || filled.capacity() != ChunkPool.nextSize(null, Header.BYTES + source.length)) {
                return null;
            }
            source.chunk = chunks.take(filled.capacity());
            consume(source);
            return filled;
        }

        @Override
        public void moveTo(ClaimedBuffer source, int length, ByteBuffer target, int at) {
            target.put(at, source.chunk.bytes, Header.BYTES, length);
            consume(source);
        }

        @Override
        public void consume(ClaimedBuffer source) {
            source.close();
        }
    };

    private final Sender sender;
    private final ChunkSource chunks;
    private final int capacity;
    private Chunk chunk;
    private int length;
    private @Nullable Thread writer = Thread.currentThread();

    ClaimedBuffer(Sender sender, ChunkSource chunks, int capacity) {
        this.sender = sender;
        this.chunks = chunks;
        this.capacity = capacity;
        chunk = chunks.take(Header.BYTES + capacity);
    }

    @Override
    public int length() {
        return length;
    }

    @Override
    public int remaining() {
        return capacity - length;
    }

    @Override
    public SendBuffer put(byte value) {
        chunk.bytes.put(end(Byte.BYTES), value);
        return grow(Byte.BYTES);
    }

    @Override
    public SendBuffer putShort(short value) {
        chunk.bytes.putShort(end(Short.BYTES), value);
        return grow(Short.BYTES);
    }

    @Override
    public SendBuffer putInt(int value) {
        chunk.bytes.putInt(end(Integer.BYTES), value);
        return grow(Integer.BYTES);
    }

    @Override
    public SendBuffer putLong(long value) {
        chunk.bytes.putLong(end(Long.BYTES), value);
        return grow(Long.BYTES);
    }

    @Override
    public SendBuffer put(byte[] source, int offset, int count) {
        chunk.bytes.put(end(count), source, offset, count);
        return grow(count);
    }

    @Override
    public SendBuffer put(ByteBuffer source) {
        int count = source.remaining();
        Payload.SINGLE.moveTo(source, count, chunk.bytes, end(count));
        return grow(count);
    }

    @Override
    public SendBuffer put(DatagramView source, int index, int count) {
        if (!(source instanceof BorrowedDatagram borrowed)) {
            throw new IllegalArgumentException("the view does not come from RdsSocket.poll");
        }
        borrowed.copy(index, chunk.bytes, end(count), count);
        return grow(count);
    }

    @Override
    public SendBuffer setInt(int index, int value) {
        checkWriter();
        chunk.bytes.putInt(Header.BYTES + Objects.checkFromIndexSize(index, Integer.BYTES, length), value);
        return this;
    }

    @Override
    public void commit(RdsAddress destination) throws RdsException {
        checkWriter();
        sender.send(FORM, this, destination);
    }

    @Override
    public SendStatus tryCommit(RdsAddress destination) throws RdsException {
        checkWriter();
        return sender.trySend(FORM, this, destination);
    }

    @Override
    public void close() {
        if (Thread.currentThread().equals(writer)) {
            writer = null;
            chunks.release(chunk);
        }
    }

    /** Returns where the next bytes go, if so many fit. */
    private int end(int count) {
        checkWriter();
        if (count > remaining()) {
            throw new BufferOverflowException();
        }
        return Header.BYTES + length;
    }

    private SendBuffer grow(int count) {
        length += count;
        return this;
    }

    private void checkWriter() {
        if (!Thread.currentThread().equals(writer)) {
            throw new IllegalStateException(
                    "a send buffer works only on the thread that claimed it, until it is committed or closed");
        }
    }
}
