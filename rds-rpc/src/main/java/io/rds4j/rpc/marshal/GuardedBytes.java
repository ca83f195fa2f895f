package io.rds4j.rpc.marshal;

import io.rds4j.rpc.xdr.PooledBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/** Bytes that can expire. Each access holds the monitor, so none is in progress once {@link #expire} has returned. */
final class GuardedBytes implements PooledBytes {
    private final int length;
    private final boolean borrowed;
    private @Nullable ByteBuffer bytes;

    private GuardedBytes(ByteBuffer bytes, boolean borrowed) {
        this.bytes = bytes.slice().asReadOnlyBuffer();
        this.borrowed = borrowed;
        length = bytes.remaining();
    }

    static GuardedBytes lasting(ByteBuffer bytes) {
        return new GuardedBytes(bytes, false);
    }

    static GuardedBytes borrowed(ByteBuffer bytes) {
        return new GuardedBytes(bytes, true);
    }

    @Override
    public int length() {
        return length;
    }

    @Override
    public synchronized byte get(int index) {
        return live().get(index);
    }

    @Override
    public synchronized int getInt(int index) {
        return live().getInt(index);
    }

    @Override
    public synchronized long getLong(int index) {
        return live().getLong(index);
    }

    @Override
    public synchronized int copyTo(int index, ByteBuffer into) {
        int count = Math.min(length - index, into.remaining());
        into.put(live().slice(index, count));
        return count;
    }

    @Override
    public synchronized void writeTo(WritableByteChannel channel) throws IOException {
        for (ByteBuffer rest = live().duplicate(); rest.hasRemaining(); ) {
            channel.write(rest);
        }
    }

    /** Returns the bytes for a message. Borrowed ones are copied, since the message may outlive their call. */
    synchronized ByteBuffer toSend() {
        return borrowed ? ByteBuffer.allocate(length).put(0, live(), 0, length) : live();
    }

    synchronized void expire() {
        bytes = null;
    }

    private ByteBuffer live() {
        if (bytes == null) {
            throw new IllegalStateException(
                    "pooled bytes were used after their call ended; to keep an argument, use Xdr.bulk");
        }
        return bytes;
    }
}
